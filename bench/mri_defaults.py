"""The error of `reconcl mri recon` with its own lambda, over that at the best lambda of a sweep.

Name methods on the command line to run only those.
"""

import json
import sys
import tempfile
from functools import cache
from pathlib import Path

import mri_scenes as scenes
from measure import BIN, relative_error
from mri_scenes import Array

SIZE = 128
SHAPE = (1, SIZE, SIZE)
MASKS = {
    "every 2nd line": scenes.regular_mask(SIZE, 2, 16),
    "every 4th line": scenes.regular_mask(SIZE, 4, 16),
    "every 3rd line": scenes.regular_mask(SIZE, 3, 16),
    "1/2 of the lines": scenes.random_mask((1, SIZE, 1), 2, 16),
    "1/3 of the lines": scenes.random_mask((1, SIZE, 1), 3, 16),
    "1/3 of the points": scenes.random_mask(SHAPE, 3, 16),
    "1/4 of the points": scenes.random_mask(SHAPE, 4, 16),
    "1/6 of the points": scenes.random_mask(SHAPE, 6, 16),
}
# The sampling, coils, noise and texture.
CASES = [
    ("every 2nd line", 4, 0.01, 0.3),
    ("every 4th line", 8, 0.003, 0.0),
    ("every 4th line", 8, 0.03, 0.3),
    ("1/3 of the lines", 8, 0.01, 0.0),
    ("1/3 of the lines", 2, 0.03, 0.3),
    ("1/3 of the points", 1, 0.03, 0.0),
    ("1/3 of the points", 1, 0.003, 0.3),
    ("1/3 of the points", 16, 0.1, 0.3),
    ("1/3 of the points", 8, 0.0, 0.0),
    ("1/6 of the points", 8, 0.01, 0.3),
    ("1/6 of the points", 4, 0.05, 0.0),
    ("32 spokes", 8, 0.02, 0.3),
    ("64 spokes", 4, 0.1, 0.0),
    ("48 spokes", 1, 0.01, 0.0),
    # The default's constants were fitted on the cases above, and not on these.
    ("every 3rd line", 6, 0.02, 0.15),
    ("every 3rd line", 12, 0.005, 0.0),
    ("1/2 of the lines", 3, 0.06, 0.15),
    ("1/4 of the points", 12, 0.015, 0.5),
    ("1/4 of the points", 5, 0.002, 0.0),
    ("24 spokes", 12, 0.005, 0.15),
    ("80 spokes", 6, 0.04, 0.5),
]


def prepare(folder: Path, truth: Array, sampling: str, coils: int, noise: float) -> list[object]:
    """Writes a scan, and returns the command that reconstructs it."""
    maps = scenes.coil_maps(SHAPE, coils)
    words: list[object] = ["--maps", scenes.save(folder / "maps", maps)]
    if sampling in MASKS:
        kspace = scenes.with_noise(scenes.cartesian_kspace(maps * truth), noise) * MASKS[sampling]
    else:
        spokes = scenes.save(folder / "spokes", scenes.radial(SIZE, int(sampling.split()[0])))
        kspace = scenes.with_noise(scenes.samples_on(spokes, maps * truth), noise)
        words += ["--trajectory", spokes]
    files = scenes.save(folder / "kspace", kspace), folder / "image.cfl"
    return [BIN / "reconcl", "mri", "recon", *files, *words]


def compare(folder: Path, truth: Array, command: list[object]) -> str:
    def error(*words: object) -> float:
        scenes.run(*command, *words)
        return relative_error(scenes.load(folder / "image"), truth.squeeze())

    own = error("--report", folder / "report.json")
    found = json.loads((folder / "report.json").read_text())["lambda"]
    at_octave = cache(lambda octave: error("--lambda", found * 2.0**octave))
    best, step = 0, 1 if at_octave(1) < at_octave(0) else -1
    while at_octave(best + step) < 0.997 * at_octave(best):
        best += step
    return (
        f"{found:7.4f} {own:7.4f} {found * 2.0**best:7.4f} {at_octave(best):7.4f}"
        f" {own / at_octave(best):6.2f}"
    )


def main() -> None:
    print("method   sampling          coils  noise  lambda   error    best   error  ratio")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for sampling, coils, noise, texture in CASES:
            truth = scenes.head(SHAPE, texture)
            command = prepare(folder, truth, sampling, coils, noise)
            for method in sys.argv[1:] or ("sense", "wavelet", "tv"):
                line = compare(folder, truth, [*command, "--method", method])
                print(f"{method:8} {sampling:18} {coils:4} {noise:6.3f} {line}", flush=True)


if __name__ == "__main__":
    main()
