"""Times the jobs of a `reconcl bench --json` file in ASTRA, cuFINUFFT and CuPy, on the same GPU.

    python3 bench/gpu_peers.py bench.json

All data is on the device and all plans are made before the timing, as for ReconCL. Every peer needs
CuPy to hold its arrays. One that cannot be imported, or finds no GPU, is skipped; the exit status
is 77 if all are.
"""

import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from measure import median_seconds, relative_error

RANDOM = np.random.default_rng(1)


@dataclass(frozen=True)
class Prepared:
    run: Callable[[], object]
    error: float
    tolerance: float
    credit: float = 1  # The part of the peer's work that ReconCL's job also does.


def random_complexes(cupy: Any, *shape: int) -> Any:
    parts = RANDOM.standard_normal((*shape, 2), dtype=np.float32)
    return cupy.asarray(parts.view(np.complex64)[..., 0])


def cupy_fft(cupy: Any, job: str) -> Prepared:
    images = random_complexes(cupy, *sizes_in(job))
    exact = np.fft.fft2(cupy.asnumpy(images[-1]).astype(complex))
    error = relative_error(cupy.asnumpy(cupy.fft.fft2(images)[-1]), exact)
    return Prepared(lambda: cupy.fft.fft2(images), error, 5e-6)


def cupy_refocusing(cupy: Any, job: str) -> Prepared:
    """One plane from a kept spectrum, with the transfer function in one fused kernel."""
    rows, columns = sizes_in(job)
    squares = np.fft.fftfreq(rows)[:, None] ** 2 + np.fft.fftfreq(columns) ** 2
    wavelength, distance = 0.15, 100.0  # In pixels.
    phase = 2 * np.pi * (np.sqrt(wavelength**-2 - squares) - 1 / wavelength)
    spectrum, kz = random_complexes(cupy, rows, columns), cupy.asarray(phase.astype(np.float32))
    transfer = cupy.fuse(lambda values, angle, i_z: values * cupy.exp(angle * i_z))

    def run() -> Any:
        return cupy.fft.ifft2(transfer(spectrum, kz, np.complex64(1j * distance)), norm="forward")

    exact = np.fft.ifft2(cupy.asnumpy(spectrum) * np.exp(1j * distance * phase), norm="forward")
    return Prepared(run, relative_error(cupy.asnumpy(run()), exact), 1e-4)


def cufinufft_transform(cupy: Any, job: str) -> Prepared:
    import cufinufft

    *shape, count, coils = sizes_in(job)
    # They crowd toward the centre, as in ReconCL's job.
    points = RANDOM.uniform(-np.pi, np.pi, (len(shape), count)) * RANDOM.uniform(-1, 1, count)
    points = points.astype(np.float32)
    forward = job.startswith("forward")
    plan = cufinufft.Plan(2 if forward else 1, tuple(shape), coils, eps=1e-4, dtype="complex64")
    plan.setpts(*map(cupy.asarray, points))

    # One unit value makes the exact answer a plane wave.
    images = cupy.zeros((coils, *shape), np.complex64)
    samples = cupy.zeros((coils, count), np.complex64)
    if forward:
        source, result = images, samples
        source[(-1, *(size // 3 for size in shape))] = 1
        exact = np.exp(-1j * (np.array([size // 3 - size // 2 for size in shape]) @ points))
    else:
        source, result = samples, images
        source[-1, 0] = 1
        voxels = np.moveaxis(np.indices(shape), 0, -1) - np.array(shape) // 2
        exact = np.exp(1j * (voxels @ points[:, 0]))
    plan.execute(source, out=result)
    error = relative_error(cupy.asnumpy(result[-1]), exact)
    return Prepared(lambda: plan.execute(source, out=result), error, 1e-3)


def astra_backprojection(cupy: Any, job: str) -> Prepared:
    import astra

    if not astra.use_cuda() or not hasattr(astra.projector3d, "direct_BP"):
        raise ImportError("ASTRA finds no GPU, or lacks projector3d.direct_BP")
    views, slices, size = sizes_in(job)
    angles = np.arange(views) * np.pi / views
    beam = astra.create_proj_geom("parallel3d", 1.0, 1.0, slices, size, angles)
    projector = astra.create_projector("cuda3d", beam, astra.create_vol_geom(size, size, slices))
    projections = cupy.ones((slices, views, size), np.float32)
    volume = cupy.zeros((slices, size, size), np.float32)

    def run() -> None:
        astra.projector3d.direct_BP(projector, projections, out=volume)

    run()
    middle = cupy.asnumpy(volume[slices // 2, size // 4 : -size // 4, size // 4 : -size // 4])
    # ReconCL fills only the scanned circle.
    return Prepared(run, relative_error(middle, np.full_like(middle, views)), 1e-3, np.pi / 4)


# The peer, ReconCL's family, and the names of the jobs that the two share.
PEERS = [
    ("ASTRA", "backproject", r"parallel \d", astra_backprojection),
    ("cuFINUFFT", "gridding", r"(forward|adjoint) \d", cufinufft_transform),
    ("CuPy", "angular_spectrum", r"periodic \d", cupy_refocusing),
    ("CuPy", "fft", r"complex \d", cupy_fft),
]


def sizes_in(job: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", job)]


def open_gpu() -> Any:
    import cupy

    try:
        cupy.zeros(1)
    except RuntimeError as error:
        raise ImportError(f"CuPy finds no GPU ({error})") from error
    return cupy


def seconds_per_run(cupy: Any, job: Prepared, batch: int = 10) -> float:
    def run_batch() -> None:
        for _ in range(batch):
            job.run()
        cupy.cuda.runtime.deviceSynchronize()

    return median_seconds(run_batch) / batch * job.credit


def own_times(file: Path, family: str, pattern: str) -> dict[str, dict[str, float]]:
    """Seconds by job and back end."""
    times: dict[str, dict[str, float]] = {}
    for benchmark in json.loads(file.read_text())["benchmarks"]:
        for result in benchmark["results"]:
            if (
                result["family"] == family
                and result["passed"]
                and re.match(pattern, result["name"])
            ):
                label = f"{benchmark['backend']} on {benchmark['device']}"
                times.setdefault(result["name"], {})[label] = result["seconds"]
    return times


def compare(prepare: Callable[[Any, str], Prepared], job: str, own: dict[str, float]) -> str:
    cupy = open_gpu()
    prepared = prepare(cupy, job)
    if not prepared.error <= prepared.tolerance:
        raise RuntimeError(f"its error is {prepared.error:.1e}")
    seconds = seconds_per_run(cupy, prepared)
    ratios = "".join(f"\n    ReconCL, {name}: {seconds / own[name]:.2f} x as fast" for name in own)
    return f"{1e3 * seconds:.3g} ms, error {prepared.error:.1e}{ratios}"


def main(file: Path) -> int:
    compared = failed = 0
    for peer, family, pattern, prepare in PEERS:
        jobs = own_times(file, family, pattern)
        if not jobs:
            print(f"{peer}, {family}: skipped, as {file.name} has no such job")
        for job, own in jobs.items():
            try:
                outcome = compare(prepare, job, own)
                compared += 1
            except ImportError as error:
                outcome = f"skipped: {error}"
            except Exception as error:  # One peer's fault must not cost the others' figures.
                outcome = f"FAILED: {error!r}"
                failed += 1
            print(f"{peer}, {family}, {job}: {outcome}")
    return 1 if failed else 0 if compared else 77


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
