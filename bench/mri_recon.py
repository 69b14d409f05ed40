"""`reconcl mri recon` beside `bart pics`: whole commands on the same files and coil maps.

Both take the same number of iterations. ReconCL finds its own lambda, and BART is given the best
of a coarse sweep. Name cases on the command line to run only those.
"""

import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mri_scenes as scenes
import numpy as np
from measure import BIN, first_run_seconds, relative_error, time_command
from mri_scenes import Array, Shape

NOISE = 0.02


def radial(folder: Path, coil_images: Array) -> Array:
    trajectory = scenes.save(folder / "trajectory", scenes.radial(coil_images.shape[-1], 96))
    return scenes.with_noise(scenes.samples_on(trajectory, coil_images), NOISE)


def cartesian(_: Path, coil_images: Array) -> Array:
    _, depth, height, _width = coil_images.shape
    mask = scenes.random_mask((depth, height, 1), 5 if depth > 1 else 3)
    return np.asarray(scenes.with_noise(scenes.cartesian_kspace(coil_images), NOISE) * mask)


@dataclass(frozen=True)
class Case:
    sample: Callable[[Path, Array], Array]
    shape: Shape
    coils: int
    method: str
    iterations: int
    bart_options: str


CASES = {
    "radial-wavelet": Case(radial, (1, 256, 256), 8, "wavelet", 100, "-e -l1 -r 0.0003"),
    "radial-sense": Case(radial, (1, 256, 256), 8, "sense", 30, "-l2 -r 0.01"),
    "cartesian-wavelet": Case(cartesian, (1, 320, 320), 16, "wavelet", 100, "-l1 -r 0.01"),
    "cartesian-3d": Case(cartesian, (64, 96, 96), 16, "wavelet", 30, "-l1 -r 0.01"),
}


def prepare(folder: Path, case: Case) -> Array:
    """Writes the k-space and the maps, and returns the object."""
    truth = scenes.head(case.shape, texture=0.3)
    maps = scenes.coil_maps(case.shape, case.coils)
    scenes.save(folder / "maps", maps)
    scenes.save(folder / "kspace", case.sample(folder, maps * truth))
    return truth.squeeze()


def error_of(path: Path, truth: Array) -> float:
    """After the best scaling, since BART does not keep the units of radial data."""
    image = scenes.load(path)
    return relative_error(image * np.vdot(image, truth) / np.vdot(image, image), truth)


def compare(folder: Path, name: str, case: Case) -> None:
    truth = prepare(folder, case)
    kspace, maps, trajectory = folder / "kspace", folder / "maps", folder / "trajectory"
    ours: list[object] = [BIN / "reconcl", "mri", "recon", f"{kspace}.cfl", folder / "ours.cfl"]
    ours += ["--maps", f"{maps}.cfl", "--method", case.method, "--iterations", case.iterations]
    theirs: list[object] = ["bart", "pics", "-S", "-i", case.iterations, *case.bart_options.split()]
    if case.sample is radial:
        ours += ["--trajectory", f"{trajectory}.cfl"]
        theirs += ["-t", trajectory]

    first = first_run_seconds(folder, *ours)
    own = time_command(*ours)
    peer = time_command(*theirs, kspace, maps, folder / "theirs", runs=1)
    print(
        f"{name:18} {own.seconds:6.2f} {peer.seconds:7.2f} {peer.seconds / own.seconds:6.1f}"
        f" {error_of(folder / 'ours', truth):8.4f} {error_of(folder / 'theirs', truth):9.4f}"
        f" {own.peak_megabytes:7.0f} {peer.peak_megabytes:8.0f} {first:8.1f}",
        flush=True,
    )


def main() -> None:
    print("case                own s  BART s  ratio  own err  BART err  own MB  BART MB  first s")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or CASES:
            compare(Path(folder), name, CASES[name])


if __name__ == "__main__":
    main()
