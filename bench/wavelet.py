"""Times the wavelet transform beside PyWavelets on random data, and checks the results.

Both work in single precision on data that are already in their memory. PyWavelets is timed for
wavedecn and waverecn alone, without the copy into one array.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pywt
from measure import BIN, median_seconds
from numpy.typing import NDArray


class Case(NamedTuple):
    shape: tuple[int, ...]
    wavelet: str
    mode: str = "periodization"
    is_complex: bool = False


CASES = [
    Case((2048, 2048), "db4"),
    Case((256, 256, 256), "db2"),
    Case((1531, 2203), "sym8", "symmetric"),
    Case((181, 217, 181), "db2", "zero"),
    Case((96, 130, 111), "db4", is_complex=True),
    Case((4_000_001,), "db4"),
    Case((256, 256), "db2", is_complex=True),
    Case((181, 217), "db4", is_complex=True),
]


def error_of(file: Path, expected: NDArray[Any]) -> float:
    return float(np.abs(np.load(file) - expected).max() / np.abs(expected).max())


def compare(case: Case, folder: Path, runs: int) -> None:
    random = np.random.default_rng(1)
    signal: NDArray[Any] = random.standard_normal(case.shape, dtype=np.float32)
    if case.is_complex:
        signal = signal + 1j * random.standard_normal(case.shape, dtype=np.float32)
    np.save(folder / "signal.npy", signal)
    program = BIN / "bench_wavelet"
    lines = subprocess.check_output([program, folder, case.wavelet, case.mode], text=True)
    own = {name: float(figure) for name, figure in map(str.split, lines.splitlines())}

    bands = pywt.wavedecn(signal, case.wavelet, case.mode)
    forward = median_seconds(lambda: pywt.wavedecn(signal, case.wavelet, case.mode), runs)
    inverse = median_seconds(lambda: pywt.waverecn(bands, case.wavelet, case.mode), runs)
    error = max(
        error_of(folder / "coefficients.npy", pywt.coeffs_to_array(bands)[0]),
        error_of(folder / "returned.npy", signal),
    )
    if not error < 1e-5:
        raise SystemExit(f"{case}: the error is {error:.1e}")

    print(" x ".join(map(str, case.shape)), signal.dtype, case.wavelet, case.mode)
    for name, peer in (("forward", forward), ("inverse", inverse)):
        print(
            f"  {name} {1e3 * own[name]:.2f} ms, PyWavelets {1e3 * peer:.2f} ms: "
            f"{peer / own[name]:.1f}x, {own['copy'] / own[name]:.0%} of the speed of a copy"
        )
    print(
        f"  adjoint {1e3 * own['adjoint']:.2f} ms, threshold {1e3 * own['threshold']:.2f} ms, "
        f"plan and first run {own['first_run']:.2f} s, peak {own['peak_bytes'] / 2**20:.0f} MB, "
        f"error {error:.0e}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of PyWavelets")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            compare(case, Path(folder), arguments.runs)


if __name__ == "__main__":
    main()
