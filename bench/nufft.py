"""The NUFFT beside ducc0 and FINUFFT, in float32 on the same cores.

Every library plans once and runs on data in memory. Each peer is timed at several settings, and
its fastest counts for each direction. Planning is timed with warm caches and FFTW wisdom.
Errors are against float64 direct sums at sampled outputs.
Name cases to run only those; "memory" is the large transform, as a whole command.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ducc0
import finufft
import numpy as np
from measure import BIN, CORES, median_seconds, relative_error, time_command
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
TOLERANCE = 1e-4
CHECKED = 48
DIRECTIONS = ("forward", "adjoint")


def radial(spokes: int, samples: int, shape: Shape) -> Array:
    """Golden-angle spokes in a plane, or a spherical Fibonacci lattice of them."""
    index = np.arange(spokes)
    golden = (np.sqrt(5) - 1) / 2
    if len(shape) == 2:
        ends = np.stack([np.sin(np.pi * golden * index), np.cos(np.pi * golden * index)], -1)
    else:
        z = (index + 0.5) / spokes
        ring = np.sqrt(1 - z * z) * np.exp(2j * np.pi * golden * index)
        ends = np.stack([z, ring.imag, ring.real], -1)
    along = np.arange(samples)[:, None] / samples - 0.5
    return np.asarray(ends[:, None] * along * shape, np.float32).reshape(-1, len(shape))


def spiral(arms: int, samples: int, shape: Shape) -> Array:
    along = np.sqrt(np.arange(samples) / samples)
    turns = along * shape[0] / (2 * arms) + np.arange(arms)[:, None] / arms
    k = (along / 2 * np.exp(2j * np.pi * turns)).ravel()
    return np.asarray(np.stack([k.imag, k.real], -1) * shape, np.float32)


# The trajectory, its readouts and samples, the image and the coils.
CASES: dict[str, tuple[Callable[[int, int, Shape], Array], int, int, Shape, int]] = {
    "radial-8": (radial, 402, 512, (256, 256), 8),
    "radial-1": (radial, 402, 512, (256, 256), 1),
    "spiral-8": (spiral, 48, 4000, (320, 320), 8),
    "untuned-12": (radial, 311, 446, (223, 190), 12),
    "radial-3d-8": (radial, 7813, 256, (128, 128, 128), 8),
    "radial-3d-1": (radial, 7813, 256, (128, 128, 128), 1),
}


def random_complex(*shape: int) -> Array:
    pairs = np.random.default_rng(shape).standard_normal((*shape, 2), np.float32)
    return pairs.view(np.complex64)[..., 0]


class Problem:
    """Random data, and some of the last coil's exact outputs."""

    def __init__(self, points: Array, shape: Shape, coils: int) -> None:
        self.points, self.shape, self.coils = points, shape, coils
        self.inputs = {
            "forward": random_complex(coils, *shape),
            "adjoint": random_complex(coils, len(points)),
        }
        self.radians = 2 * np.pi * points.astype(np.float64) / shape
        self.scale = 1 / np.sqrt(np.prod(shape))
        self.checked = {
            "forward": np.random.default_rng(0).integers(len(points), size=CHECKED),
            "adjoint": np.random.default_rng(0).integers(np.prod(shape), size=CHECKED),
        }
        self.exact: dict[str, Array] = {}

    def exact_output(self, direction: str, index: int) -> complex:
        if direction == "adjoint":
            voxel = np.subtract(np.unravel_index(index, self.shape), np.array(self.shape) // 2)
            return complex(np.exp(1j * (self.radians @ voxel)) @ self.inputs["adjoint"][-1])
        value = self.inputs["forward"][-1]
        for size, k in zip(self.shape[::-1], self.radians[index, ::-1], strict=True):
            value = value @ np.exp(-1j * k * (np.arange(size) - size // 2))
        return complex(value)

    def error(self, direction: str, unscaled: Array) -> float:
        checked = self.checked[direction]
        if direction not in self.exact:
            self.exact[direction] = np.array([self.exact_output(direction, i) for i in checked])
        last_coil = unscaled.reshape(self.coils, -1)[-1]
        return relative_error(last_coil[checked], self.exact[direction])


@dataclass(frozen=True)
class Result:
    seconds: float
    plan_seconds: float
    error: float


Transform = Callable[[Array, Array], object]
Planner = Callable[[], Transform]


def ducc_plans(problem: Problem, direction: str) -> Iterator[Planner]:
    points = problem.radians.astype(np.float32)

    def plan(least: float, most: float) -> Transform:
        made = ducc0.nufft.plan(
            nu2u=direction == "adjoint",
            coord=points,
            grid_shape=problem.shape,
            epsilon=TOLERANCE,
            nthreads=CORES,
            sigma_min=least,
            sigma_max=most,
        )
        if direction == "forward":
            return lambda data, out: made.u2nu(forward=True, grid=data, out=out)
        return lambda data, out: made.nu2u(forward=False, points=data, out=out)

    for oversampling in [(1.19, 2.51), (1.19, 1.5), (1.8, 2.51)]:
        yield partial(plan, *oversampling)


def finufft_plans(problem: Problem, direction: str) -> Iterator[Planner]:
    points = np.ascontiguousarray(problem.radians.T, np.float32)

    def plan(oversampling: float) -> Transform:
        kind, sign = (2, -1) if direction == "forward" else (1, 1)
        made = finufft.Plan(
            kind,
            problem.shape,
            problem.coils,
            TOLERANCE,
            sign,
            "complex64",
            nthreads=CORES,
            upsampfac=oversampling,
            fftw=0,  # FFTW_MEASURE
        )
        made.setpts(*points)
        return lambda data, out: made.execute(data, out)

    for oversampling in (1.25, 1.5, 2.0):
        yield partial(plan, oversampling)


def fastest(problem: Problem, direction: str, planners: Iterator[Planner], runs: int) -> Result:
    other = problem.inputs["adjoint" if direction == "forward" else "forward"]
    output = np.zeros_like(other)
    trials = []
    for planner in planners:
        try:
            work = partial(planner(), problem.inputs[direction], output)
        except RuntimeError:  # The tolerance is out of reach at this oversampling.
            continue
        work()
        error = problem.error(direction, output)
        if error <= 2 * TOLERANCE:
            trials.append((median_seconds(work, runs // 3), error, planner, work))
    _, error, planner, work = min(trials, key=lambda trial: trial[0])
    return Result(median_seconds(work, runs), median_seconds(planner, 3), error)


def compare(folder: Path, name: str) -> None:
    trajectory, readouts, samples, shape, coils = CASES[name]
    problem = Problem(trajectory(readouts, samples, shape), shape, coils)
    runs = 3 if len(shape) == 3 else 15
    np.save(folder / "points.npy", problem.points)
    np.save(folder / "images.npy", problem.inputs["forward"])
    np.save(folder / "samples.npy", problem.inputs["adjoint"])
    command = [str(word) for word in (BIN / "bench_nufft", folder, TOLERANCE, runs)]
    times = json.loads(subprocess.check_output(command))

    for direction in DIRECTIONS:
        error = problem.error(direction, np.load(folder / f"{direction}.npy") / problem.scale)
        assert error <= TOLERANCE, f"{name} {direction}: error {error}"
        own = Result(times[direction], times["plan"], error)
        peers = [
            fastest(problem, direction, plans(problem, direction), runs)
            for plans in (ducc_plans, finufft_plans)
        ]
        ratio = min(peer.seconds for peer in peers) / own.seconds
        columns = "".join(
            f" | {1e3 * r.seconds:7.2f} {1e3 * r.plan_seconds:6.1f} {r.error:7.1e}"
            for r in (own, *peers)
        )
        print(f"{name:12} {direction} {ratio:5.2f}{columns} | {times['bytes'] / 1e6:5.0f}")


def large_transform(folder: Path) -> None:
    shape, readouts, samples = (256, 256, 256), 19532, 512
    problem = Problem(radial(readouts, samples, shape), shape, 8)
    np.save(folder / "trajectory.npy", problem.points[:, ::-1].reshape(readouts, samples, 3))
    source, output = folder / "input.npy", folder / "output.npy"
    for direction in DIRECTIONS:
        data = problem.inputs[direction]
        np.save(source, data if direction == "forward" else data.reshape(8, readouts, samples, 1))
        flags = ("--adjoint", "--size", "256,256,256") if direction == "adjoint" else ()
        command = (BIN / "reconcl", "mri", "nufft", source, output, *flags)
        run = time_command(*command, "--trajectory", folder / "trajectory.npy", runs=1)
        error = problem.error(direction, np.load(output) / problem.scale)
        print(
            f"256^3, 8 coils, 10M points, {direction}: {run.seconds:.1f} s with the files,"
            f" peak {run.peak_megabytes:.0f} MB, error {error:.1e}"
        )


def main() -> None:
    titles = "".join(
        f" | {name:>7} {'plan':>6} {'error':>7}" for name in ("own", "ducc0", "FINUFFT")
    )
    print(f"{'times in ms':20} ratio{titles} | own MB")
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or [*CASES, "memory"]:
            if name == "memory":
                large_transform(Path(folder))
            else:
                compare(Path(folder), name)


if __name__ == "__main__":
    main()
