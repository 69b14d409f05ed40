"""Exact projections of Gaussian blobs in the laboratory, where the object turns."""

import numpy as np

# x, y, z, width and height. No mirror or turn maps the blobs onto each other.
BLOBS = [(2.2, -0.9, 0.8, 0.55, 0.25), (-1.0, 1.9, -1.1, 0.7, 0.15), (-0.8, -1.6, 0.1, 0.6, 0.2)]


def turn(axis, degrees):
    """The matrix of a right-handed turn."""
    cross = np.cross(np.eye(3), np.asarray(axis, float) / np.linalg.norm(axis))
    angle = np.radians(degrees)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


def integrals(source, pixels, poses, origin=(0, 0, 0)):
    """Along the lines from `source` to `pixels`, with the object turned by each of `poses`."""
    rays = pixels - source
    rays = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
    views = np.zeros((len(poses), *pixels.shape[:-1]))
    for view, pose in zip(views, poses, strict=True):
        for *place, width, height in BLOBS:
            offset = pose @ place + origin - source
            squared = (offset**2).sum(-1) - (rays * offset).sum(-1) ** 2
            view += height * np.sqrt(2 * np.pi) * width * np.exp(-squared / (2 * width**2))
    return views


def grid(count, step):
    return (np.arange(count) - (count - 1) / 2) * step


def panel(across, distance, up):
    return np.stack(np.broadcast_arrays(across, distance, up[:, None]), axis=-1).astype(float)


def volume(shape, voxel):
    z, y, x = np.meshgrid(*(grid(count, voxel) for count in shape), indexing="ij")
    return sum(
        height * np.exp(-((x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2) / (2 * width**2))
        for a, b, c, width, height in BLOBS
    )


def parallel(degrees, rows, columns, pitch, lean=np.eye(3)):  # noqa: B008
    pixels = panel(grid(columns, pitch), 1, grid(rows, pitch))
    return integrals(pixels - (0, 2, 0), pixels, [lean @ turn((0, 0, 1), -t) for t in degrees])
