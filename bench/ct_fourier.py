"""`reconcl ct recon --method fourier` beside `--method fbp`: the plans, then whole commands.

The scene is the head of Shepp and Logan with Toft's contrast, from its exact line integrals.
Differences are relative 2-norms over every pixel of a slice, edges included.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import BIN, first_run_seconds, relative_error, time_command
from numpy.typing import NDArray

# Views, slices and columns.
CASES = [(1500, 32, 2048), (1500, 1, 2048), (901, 37, 613), (3000, 8, 4096)]
# Attenuation, the two radii, x, y and degrees, in a circle of radius one.
HEAD = [
    (1.0, 0.69, 0.92, 0.0, 0.0, 0),
    (-0.8, 0.6624, 0.874, 0.0, -0.0184, 0),
    (-0.2, 0.11, 0.31, 0.22, 0.0, -18),
    (-0.2, 0.16, 0.41, -0.22, 0.0, 18),
    (0.1, 0.21, 0.25, 0.0, 0.35, 0),
    (0.1, 0.046, 0.046, 0.0, 0.1, 0),
    (0.1, 0.046, 0.046, 0.0, -0.1, 0),
    (0.1, 0.046, 0.023, -0.08, -0.605, 0),
    (0.1, 0.023, 0.023, 0.0, -0.606, 0),
    (0.1, 0.023, 0.046, 0.06, -0.605, 0),
]


def scene(views: int, size: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """A sinogram and its exact image."""
    angles = np.arange(views)[:, None] * np.pi / views
    u = (np.arange(size) - (size - 1) / 2) / (size / 2)
    sinogram = np.zeros((views, size), np.float32)
    image = np.zeros((size, size), np.float32)
    for value, a, b, x, y, degrees in HEAD:
        turn = np.radians(degrees)
        shadow = (a * np.cos(angles - turn)) ** 2 + (b * np.sin(angles - turn)) ** 2
        distance = u - x * np.cos(angles) - y * np.sin(angles)
        sinogram += value * size * a * b * np.sqrt(np.maximum(shadow - distance**2, 0)) / shadow
        own = (u - x + 1j * (u[:, None] - y)) * np.exp(-1j * turn)
        image += value * ((own.real / a) ** 2 + (own.imag / b) ** 2 <= 1)
    return sinogram, image


def compare(folder: Path, views: int, slices: int, size: int) -> None:
    sinogram, exact = scene(views, size)
    scan, output = folder / "scan.npy", folder / "volume.npy"
    np.save(scan, np.repeat(sinogram[:, None], slices, axis=1))
    words = (BIN / "reconcl", "ct", "recon", scan, output, "--angles", "0:180")
    runs, images = {}, {}
    for method in ("fbp", "fourier"):
        command = (*words, "--center", (size - 1) / 2, "--method", method)
        runs[method] = time_command(*command)
        images[method] = np.array(np.load(output, mmap_mode="r")[-1])
    own, direct = runs["fourier"], runs["fbp"]
    print(
        f"{views:5} x {slices:3} x {size:4} {own.seconds:9.3f} {direct.seconds:9.3f}"
        f" {direct.seconds / own.seconds:6.1f}"
        f" {relative_error(images['fourier'], images['fbp']):10.2%}"
        f" {relative_error(images['fourier'], exact):8.2%}"
        f" {relative_error(images['fbp'], exact):8.2%}"
        f" {own.peak_megabytes:6.0f} {direct.peak_megabytes:6.0f}"
        f" {first_run_seconds(folder, *command):7.1f}",
        flush=True,
    )


def main() -> None:
    """Arguments, if any, are the views, slices and columns of one case."""
    subprocess.run([BIN / "bench_ct_fourier", *sys.argv[1:]], check=True)
    print(
        "views, slices, width Fourier s  direct s  ratio difference error, direct's   MB, direct's"
        " first s"
    )
    cases = [tuple(map(int, sys.argv[1:]))] if len(sys.argv) > 1 else CASES
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            compare(Path(folder), *case)


if __name__ == "__main__":
    main()
