"""The projector, its transpose and SIRT, beside ASTRA's CPU versions with the same weights.

Both sides are timed on data already in memory. ASTRA is timed on one slice, and is credited with
perfect use of every core. SIRT is a whole solve of a few iterations, with its row and column sums.
The cone-beam rows have no peer, since ASTRA has those projectors only for CUDA.
"""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import astra
import numpy as np
from measure import BIN, CORES, median_seconds, relative_error
from numpy.typing import NDArray

# Views, slices and columns.
CASES = [(256, 32, 512), (256, 1, 512), (181, 37, 333), (181, 1, 333)]
ITERATIONS = 5

Image = NDArray[np.float32]


def own_times(
    folder: Path, volume: Image, geometry: dict[str, Any], iterations: int
) -> dict[str, float]:
    np.save(folder / "volume.npy", volume)
    (folder / "scan.json").write_text(json.dumps(geometry))
    command = [str(word) for word in (BIN / "bench_ct_iterative", folder, iterations)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return {name: float(figure) for name, figure in map(str.split, lines)}


def astra_results(image: Image, views: int) -> dict[str, tuple[float, Image]]:
    """Seconds and result by task. ASTRA's 2-D images have their largest y first."""
    size = len(image)
    grid = astra.create_vol_geom(size, size)
    beam = astra.create_proj_geom("parallel", 1.0, size, np.arange(views) * np.pi / views)
    projector = astra.create_projector("linear", beam, grid)
    sinogram, pixels = np.zeros((views, size), np.float32), image[::-1].copy()
    links = astra.data2d.link("-sino", beam, sinogram), astra.data2d.link("-vol", grid, pixels)

    def seconds_of(name: str, volume_key: str, iterations: int = 1) -> float:
        settings = {"ProjectorId": projector, "ProjectionDataId": links[0], volume_key: links[1]}
        algorithm = astra.algorithm.create(astra.astra_dict(name) | settings)
        runs = 3 if iterations == 1 else 1
        return median_seconds(lambda: astra.algorithm.run(algorithm, iterations), runs)

    results = {"forward": (seconds_of("FP", "VolumeDataId"), sinogram.copy())}
    results["transpose"] = seconds_of("BP", "ReconstructionDataId"), pixels[::-1].copy()
    pixels[:] = 0
    results["sirt"] = seconds_of("SIRT", "ReconstructionDataId", ITERATIONS), pixels[::-1].copy()
    return results


def compare(folder: Path, views: int, slices: int, size: int) -> None:
    volume = np.random.default_rng(1).random((slices, size, size), np.float32)
    geometry = {
        "beam": "parallel",
        "detector": {"size": [size, slices]},
        "angles": {"start": 0, "step": 180 / views, "count": views},
    }
    own = own_times(folder, volume, geometry, ITERATIONS)
    for task, (seconds, expected) in astra_results(volume[-1], views).items():
        result = np.load(folder / f"{task}.npy")
        error = relative_error(result[:, -1] if task == "forward" else result[-1], expected)
        passes = 2 * ITERATIONS if task == "sirt" else 1
        peer = seconds * slices / CORES
        print(
            f"{views:5} x {slices:3} x {size:4} {task:>9} {1e3 * own[task]:8.1f}"
            f" {1e-9 * passes * views * volume.size / own[task]:6.1f} {1e3 * peer:9.1f}"
            f" {peer / own[task]:6.1f} {error:10.1e} {own['peak_bytes'] / 2**20:8.0f}"
        )


def time_cone(folder: Path, views: int, size: int, roll: float) -> None:
    angles = np.arange(views) * 2 * np.pi / views
    along = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    up = np.array([0.0, 0.0, 1.0])
    source = 3 * size * np.cross(along, up)
    vectors = np.hstack([source, -source, 2 * (along + roll * up), 2 * (up - roll * along)])
    geometry = {"beam": "cone", "detector": {"size": [size, size]}, "views": vectors.tolist()}
    volume = np.random.default_rng(1).random((size,) * 3, np.float32)
    own = own_times(folder, volume, geometry, 0)
    for task in ("forward", "transpose"):
        print(
            f"{views:5} x {size:3} x {size:4} {task:>9} {1e3 * own[task]:8.1f}"
            f" {1e-9 * views * volume.size / own[task]:6.1f}   {'tilted ' if roll else ''}cone"
        )


def main() -> None:
    print("views, slices, width     task   own ms   GUPS  ASTRA ms  ratio difference  peak MB")
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            compare(Path(folder), *case)
        time_cone(Path(folder), 64, 192, 0)
        time_cone(Path(folder), 16, 192, 0.02)


if __name__ == "__main__":
    main()
