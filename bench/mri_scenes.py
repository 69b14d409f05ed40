"""Simulated MRI scans for the benchmarks. Arrays are in C order: (coil, z, y, x)."""

import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from measure import BIN
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, int, int]


def save(path: Path, array: Array) -> Path:
    array.astype(np.complex64).tofile(path.with_suffix(".cfl"))
    sizes = " ".join(map(str, array.shape[::-1]))
    path.with_suffix(".hdr").write_text(f"# Dimensions\n{sizes}\n")
    return path.with_suffix(".cfl")


def load(path: Path) -> Array:
    """Without the axes of size 1."""
    sizes = path.with_suffix(".hdr").read_text().splitlines()[1].split()
    values = np.fromfile(path.with_suffix(".cfl"), np.complex64)
    return values.reshape([int(size) for size in sizes[::-1]]).squeeze()


def run(*words: object) -> None:
    subprocess.run(list(map(str, words)), check=True, stdout=subprocess.DEVNULL)


def coordinates(shape: Shape) -> list[Array]:
    """z, y and x, from -1 to 1."""
    axes = [((np.arange(n) - n // 2) / (n / 2)).astype(np.float32) for n in shape]
    return list(np.meshgrid(*axes, indexing="ij", sparse=True))


def head(shape: Shape, texture: float = 0.0) -> Array:
    """A bright shell around ellipses, with a smooth phase. Texture makes it less sparse."""
    random = np.random.default_rng(3)
    z, y, x = coordinates(shape)
    radius = np.sqrt((x / 0.72) ** 2 + (y / 0.9) ** 2 + (z / 0.8) ** 2)
    image = np.where(radius < 0.93, 0.35, 0.0) + (abs(radius - 0.965) < 0.035)
    for _ in range(14):
        cx, cy, cz = random.uniform(-0.4, 0.4, 3) * (1, 1, shape[0] > 1)
        a, b = random.uniform(0.03, 0.25, 2)
        inside = ((x - cx) / a) ** 2 + ((y - cy) / b) ** 2 + ((z - cz) / (a + b)) ** 2 < 1
        image += random.uniform(-0.15, 0.25) * inside
    if texture:
        spectrum = random.standard_normal(shape) / (x**2 + y**2 + z**2 + 0.003) ** 0.7
        field = np.fft.ifftn(np.fft.ifftshift(spectrum)).real
        image *= 1 + texture * np.tanh(1.5 * field / field.std())
    return np.asarray(image * np.exp(1j * (0.8 * x + y * y)), np.complex64)


def coil_maps(shape: Shape, coils: int) -> Array:
    """Loops around the object, with unit norm over the coils."""
    z, y, x = coordinates(shape)
    maps = np.empty((coils, *shape), np.complex64)
    for coil in range(coils):
        offset = x + 1j * y - complex(1.5 * np.exp(2j * np.pi * coil / coils))
        height = z - 0.7 * (-1) ** coil * (shape[0] > 1)
        maps[coil] = offset * np.exp(1j * height * z) / (abs(offset) ** 2 + height**2) ** 1.5
    return np.asarray(maps / np.linalg.norm(maps, axis=0))


def with_noise(samples: Array, deviation: float) -> Array:
    pairs = np.random.default_rng(5).standard_normal((*samples.shape, 2), np.float32)
    return np.asarray(samples + deviation / 2**0.5 * pairs.view(np.complex64)[..., 0])


def cartesian_kspace(coil_images: Array) -> Array:
    return np.stack(
        [np.fft.fftshift(np.fft.fftn(np.fft.ifftshift(one), norm="ortho")) for one in coil_images]
    )


def random_mask(shape: Shape, acceleration: float, center: int = 24) -> Array:
    """Denser toward a full centre. Pass size 1 for the readout."""
    axes = coordinates(shape)
    score = np.random.default_rng(7).random(shape) * (0.1 + sum(axis**2 for axis in axes))
    score[tuple(slice(max(n - center, 0) // 2, (n + center) // 2) for n in shape)] = 0
    return np.asarray(score <= np.quantile(score, 1 / acceleration))


def regular_mask(lines: int, acceleration: int, center: int = 24) -> Array:
    line = np.arange(lines)[:, None] - lines // 2
    return np.asarray((line % acceleration == 0) | (abs(line + 0.5) < center / 2))


def radial(size: int, spokes: int) -> Array:
    """(spokes, 2 size, 3), by the golden angle."""
    angles = np.arange(spokes)[:, None] * np.pi * (5**0.5 - 1) / 2
    points = (np.arange(2 * size) - size + 0.5) / 2 * np.exp(1j * angles)
    return np.stack([points.real, points.imag, 0 * points.real], axis=-1)


def samples_on(trajectory: Path, coil_images: Array) -> Array:
    """(coil, readout, sample, 1)"""
    images, samples = trajectory.with_stem("coil_images"), trajectory.with_stem("samples")
    run(
        BIN / "reconcl",
        "mri",
        "nufft",
        save(images, coil_images),
        samples,
        "--trajectory",
        trajectory,
    )
    values = load(samples)
    return values.reshape(len(coil_images), *values.shape[-2:], 1)
