"""The Python package beside the peers, with NumPy arrays in and out, and beside C++.

The problems and the peers' settings are those of nufft.py, wavelet.py and holo.py. ReconCL is
timed twice: making a new result, and with `out=`. The NUFFT's peers write to an existing array.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import mri_recon
import nufft
import numpy as np
import pywt
import reconcl
from measure import BIN, median_seconds, random_field, relative_error, time_command

import holo


def compare(name: str, call: Callable[..., Any], peer: float, error: float, parts: int = 1) -> None:
    out = call()
    new, reused = (median_seconds(work, 9) / parts for work in (call, partial(call, out=out)))
    print(
        f"{name:28} {1e3 * new:8.2f} {1e3 * reused:8.2f} {1e3 * peer:8.2f}"
        f" {peer / new:6.1f} {peer / reused:6.1f} {error:8.1e}"
    )


def time_nufft(*names: str) -> None:
    for name in names:
        trajectory, readouts, samples, shape, coils = nufft.CASES[name]
        problem = nufft.Problem(trajectory(readouts, samples, shape), shape, coils)
        plan = reconcl.Nufft(problem.points, shape, batch=coils, tolerance=nufft.TOLERANCE)
        for direction in nufft.DIRECTIONS:
            call = partial(getattr(plan, direction), problem.inputs[direction])
            error = problem.error(direction, call() / problem.scale)
            assert error <= nufft.TOLERANCE
            runs = 3 if len(shape) == 3 else 15
            peer = min(
                nufft.fastest(problem, direction, plans(problem, direction), runs).seconds
                for plans in (nufft.ducc_plans, nufft.finufft_plans)
            )
            compare(f"NUFFT {name} {direction}", call, peer, error)


def time_wavelets() -> None:
    for shape, name in [((2048, 2048), "db4"), ((256, 256, 256), "db2")]:
        signal = np.random.default_rng(1).standard_normal(shape, np.float32)
        plan = reconcl.Wavelet(shape, name)
        decompose = partial(pywt.wavedecn, signal, name, "periodization")
        bands, coefficients = decompose(), plan.forward(signal)
        compose = partial(pywt.waverecn, bands, name, "periodization")
        pairs: list[tuple[partial[Any], partial[Any], Any]] = [
            (partial(plan.forward, signal), decompose, pywt.coeffs_to_array(bands)[0]),
            (partial(plan.inverse, coefficients), compose, signal),
        ]
        for call, peer, expected in pairs:
            error = relative_error(call(), expected)
            assert error < 1e-5
            title = f"{name} {shape[0]}^{len(shape)} {call.func.__name__}"
            compare(title, call, median_seconds(peer, 3), error)


def time_refocusing() -> None:
    """For each plane of a stack. SciPy has the field's spectrum already, and ReconCL does not."""
    field, planes = random_field((2048, 2048)), 8
    peer = holo.ScipyRefocuser(field)
    plan = reconcl.holo.Propagator(field.shape, holo.WAVELENGTH, holo.PITCH, periodic=True)
    call: partial[Any] = partial(plan.propagate, field, holo.DISTANCE + 1e-6 * np.arange(planes))
    error = relative_error(call()[0], peer.plane())
    assert error < 1e-3
    compare("refocusing 2048^2", call, median_seconds(peer.plane, 9), error, planes)


def beside_command(name: str, call: Callable[[], Any], output: Path, *words: object) -> None:
    """The command is what the pipelines' own benchmarks time beside their peers."""
    result = call()
    command = time_command(BIN / "reconcl", *words).seconds
    assert relative_error(result, np.load(output)) < 1e-5
    print(f"{name}: {median_seconds(call, 3):.2f} s, and {command:.2f} s as a command on files")


def time_ct() -> None:
    parallel = {"detector": {"size": [768, 128]}, "angles": {"step": 180 / 768, "count": 768}}
    cone = {"beam": "cone", "source_to_axis": 1000, "source_to_detector": 1500}
    cone |= {"detector": {"size": [256, 256]}, "angles": {"step": 1, "count": 360}}
    for name, geometry, shape in [
        ("FBP, 128 x 768^2", parallel, (768, 128, 768)),
        ("FDK, 256^3", cone, (360, 256, 256)),
    ]:
        scan = np.random.default_rng(1).random(shape, np.float32)
        with tempfile.TemporaryDirectory() as folder:
            data, volume, text = (Path(folder, file) for file in ("a.npy", "b.npy", "c.json"))
            np.save(data, scan)
            text.write_text(json.dumps(geometry))
            call = partial(reconcl.ct.reconstruct, scan, text)
            beside_command(name, call, volume, "ct", "recon", data, volume, "--geometry", text)


def time_mri() -> None:
    with tempfile.TemporaryDirectory() as folder:
        mri_recon.prepare(Path(folder), mri_recon.CASES["radial-wavelet"])
        files = [Path(folder, f"{name}.cfl") for name in ("kspace", "trajectory", "maps")]
        kspace, trajectory, maps = map(reconcl.io.read, files)
        call = partial(reconcl.mri.reconstruct, kspace, trajectory, maps=maps, iterations=100)
        image = Path(folder, "image.npy")
        flags = ["--trajectory", files[1], "--maps", files[2], "--iterations", 100]
        beside_command("radial l1-wavelet", call, image, "mri", "recon", files[0], image, *flags)


def time_small_calls() -> None:
    plan, image = reconcl.Wavelet((32, 32), levels=1), np.ones((32, 32), np.float32)
    on_device, result = reconcl.to_device(image), reconcl.Array(image.shape)

    def on_host() -> None:
        for _ in range(200):
            plan.forward(image)

    def queued() -> None:
        for _ in range(200):
            plan.forward(on_device, out=result)
            plan.context.finish()

    native = map(float, subprocess.check_output([BIN / "bench_small_calls"]).split())
    for place, work, seconds in zip(("host", "device"), (on_host, queued), native, strict=True):
        own = median_seconds(work, 15) / 200
        print(f"a small call on the {place}: {1e6 * own:.0f} us, and {1e6 * seconds:.0f} us in C++")


PARTS: dict[str, Callable[[], None]] = {
    "nufft": partial(time_nufft, "radial-8", "radial-1"),
    "nufft-3d": partial(time_nufft, "radial-3d-8", "radial-3d-1"),
    "wavelets": time_wavelets,
    "refocusing": time_refocusing,
    "ct": time_ct,
    "mri": time_mri,
    "small": time_small_calls,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    chosen = parser.parse_args().parts or PARTS
    print(f"{'':28} {'new ms':>8} {'out= ms':>8} {'peer ms':>8} {'ratios':>13} {'error':>8}")
    for name in chosen:
        PARTS[name]()


if __name__ == "__main__":
    main()
