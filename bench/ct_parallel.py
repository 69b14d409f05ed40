"""`reconcl ct recon` on parallel-beam files, beside ASTRA's CPU FBP.

ReconCL is timed as a whole command: start-up, reading, reconstruction and writing. ASTRA is timed
on one slice already in memory, and is credited with perfect use of every core.
"""

import tempfile
from pathlib import Path

import astra
import numpy as np
from measure import BIN, CORES, first_run_seconds, median_seconds, relative_error, time_command
from numpy.typing import NDArray

# Views, slices and columns.
CASES = [(768, 128, 768), (768, 1, 768), (901, 37, 613)]
# Gaussians (x, y, sigma) as fractions of the width.
BLOBS = [(0.0, 0.0, 0.1), (0.2, -0.1, 0.02), (-0.15, 0.25, 0.01)]


def scene(
    angles: NDArray[np.float64], size: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A sinogram and its exact image."""
    u = np.arange(size) - (size - 1) / 2
    sinogram = np.zeros((len(angles), size), np.float32)
    image = np.zeros((size, size), np.float32)
    for x, y, sigma in np.array(BLOBS) * size:
        distance = u - (x * np.cos(angles) + y * np.sin(angles))[:, None]
        sinogram += np.sqrt(2 * np.pi) * sigma * np.exp(-0.5 * (distance / sigma) ** 2)
        image += np.exp(-0.5 * ((u - x) ** 2 + (u[:, None] - y) ** 2) / sigma**2)
    return sinogram, image


def astra_fbp(sinogram: NDArray[np.float32], angles: NDArray[np.float64]) -> NDArray[np.float32]:
    size = sinogram.shape[1]
    volume = astra.create_vol_geom(size, size)
    beam = astra.create_proj_geom("parallel", 1.0, size, angles)
    image = np.zeros((size, size), np.float32)
    settings = astra.astra_dict("FBP")
    settings["ProjectorId"] = astra.create_projector("linear", beam, volume)
    settings["ProjectionDataId"] = astra.data2d.link("-sino", beam, sinogram)
    settings["ReconstructionDataId"] = astra.data2d.link("-vol", volume, image)
    astra.algorithm.run(astra.algorithm.create(settings))
    return image[::-1]


def compare(folder: Path, views: int, slices: int, size: int) -> None:
    angles = np.arange(views) * np.pi / views
    sinogram, exact = scene(angles, size)
    u = np.arange(size) - (size - 1) / 2
    inside = np.hypot(u, u[:, None]) < 0.48 * size

    scan, output = folder / "scan.npy", folder / "volume.npy"
    np.save(scan, np.repeat(sinogram[:, None], slices, axis=1))
    command = (BIN / "reconcl", "ct", "recon", scan, output, "--angles", "0:180")
    first = first_run_seconds(folder, *command)
    own = time_command(*command)
    own_error = relative_error(np.load(output, mmap_mode="r")[-1][inside], exact[inside])

    images = []
    per_slice = median_seconds(lambda: images.append(astra_fbp(sinogram, angles)), runs=3)
    peer = per_slice * slices / CORES
    print(
        f"{views:5} x {slices:3} x {size:4} {own.seconds:8.3f} {peer:8.2f}"
        f" {peer / own.seconds:6.1f} {own_error:8.1e}"
        f" {relative_error(images[0][inside], exact[inside]):8.1e}"
        f" {first:8.1f} {own.peak_megabytes:8.0f}"
    )


def main() -> None:
    print("views, slices, width  own s  ASTRA s  ratio  own err ASTRA err first s  peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            compare(Path(folder), *case)


if __name__ == "__main__":
    main()
