"""`reconcl ct recon` on cone-beam files, beside Plastimatch's `fdk` and RTK's FDK on the CPU.

All use every core. ReconCL and Plastimatch are timed as whole commands, on the same projections in
a format of their own. RTK is timed on data already in memory, without its import of ITK.
RTK_PYTHON names a Python that has `itk-rtk`.

Usage: ct_cone.py [CASE [PEER...]], where CASE counts from 0 and PEER is plastimatch or rtk.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from measure import BIN, first_run_seconds, relative_error, time_command
from numpy.typing import NDArray

# Gaussians (x, y, z, sigma) as fractions of the volume's width.
BLOBS = [(0.0, 0.0, 0.0, 0.1), (0.2, -0.1, 0.02, 0.02), (-0.15, 0.25, -0.01, 0.015)]


@dataclass(frozen=True)
class Case:
    """Voxels are one unit, and the detector just covers the volume at a magnification of 1.5."""

    views: int
    pixels: int
    voxels: int

    @property
    def to_axis(self) -> float:
        return 4.0 * self.voxels

    @property
    def to_detector(self) -> float:
        return 1.5 * self.to_axis

    @property
    def pitch(self) -> float:
        return 1.5 * self.voxels / self.pixels


CASES = [Case(360, 256, 256), Case(277, 411, 203)]


def centred(count: int) -> NDArray[np.float32]:
    return np.arange(count, dtype=np.float32) - (count - 1) / 2


def project(case: Case) -> NDArray[np.float32]:
    u = centred(case.pixels) * case.pitch
    v = u[:, None]
    squared_length = u**2 + v**2 + case.to_detector**2
    scan = np.zeros((case.views, case.pixels, case.pixels), np.float32)
    for view, turn in enumerate(np.exp(-2j * np.pi * np.arange(case.views) / case.views)):
        for x, y, z, sigma in (np.array(BLOBS) * case.voxels).tolist():
            seen = complex(complex(x, y) * turn) + 1j * case.to_axis
            along = seen.real * u + seen.imag * case.to_detector + z * v
            miss = abs(seen) ** 2 + z**2 - along.astype(float) ** 2 / squared_length.astype(float)
            scan[view] += np.sqrt(2 * np.pi) * sigma * np.exp(-0.5 * miss / sigma**2)
    return scan


def exact_slice(case: Case) -> NDArray[np.float32]:
    """The slice voxels // 2."""
    u = centred(case.voxels)
    image = np.zeros((case.voxels, case.voxels), np.float32)
    for x, y, z, sigma in np.array(BLOBS) * case.voxels:
        squared = (u - x) ** 2 + (u[:, None] - y) ** 2 + (u[case.voxels // 2] - z) ** 2
        image += np.exp(-0.5 * squared / sigma**2)
    return image


def error_of(image: NDArray[np.float32], case: Case) -> float:
    u = centred(case.voxels)
    inside = np.hypot(u, u[:, None]) < 0.45 * case.voxels
    return relative_error(image[inside], exact_slice(case)[inside])


def plastimatch(folder: Path, case: Case, scan: NDArray[np.float32]) -> tuple[float, float]:
    """The seconds and the error. Its output is in Hounsfield units, so a line is fitted to it."""
    views = folder / "views"
    views.mkdir()
    for view, frame in enumerate(scan):
        angle = 2 * np.pi * view / case.views
        along = np.array([np.cos(angle), np.sin(angle), 0])
        ahead = np.array([-np.sin(angle), np.cos(angle), 0])
        matrix = [
            [*along / case.pitch, 0],
            [0, 0, 1 / case.pitch, 0],
            [*ahead / case.to_detector, case.to_axis / case.to_detector],
        ]
        centre = [(case.pixels - 1) / 2] * 2
        lines = [centre, *matrix, [case.to_axis], [case.to_detector], [*-ahead]]
        text = "".join(" ".join(f"{value:.9e}" for value in line) + "\n" for line in lines)
        (views / f"{view:04}.txt").write_text(text)
        header = f"Pf\n{case.pixels} {case.pixels}\n-1\n".encode()
        (views / f"{view:04}.pfm").write_bytes(header + frame.tobytes())
    output, size = folder / "plastimatch.mha", " ".join([str(case.voxels)] * 3)
    seconds = time_command(
        "plastimatch", "fdk", "-I", views, "-O", output, "-r", size, "-z", size, runs=1
    ).seconds
    volume = np.frombuffer(output.read_bytes()[-4 * case.voxels**3 :], np.float32)
    image = volume.reshape((case.voxels,) * 3)[case.voxels // 2]
    middle = (slice(case.voxels // 5, -case.voxels // 5),) * 2
    gain, level = np.polyfit(image[middle].ravel(), exact_slice(case)[middle].ravel(), 1)
    return seconds, error_of(gain * image + level, case)


def rtk(folder: Path, case: Case, _: NDArray[np.float32]) -> tuple[float, float]:
    python = os.environ.get("RTK_PYTHON", sys.executable)
    script = Path(__file__).with_name("rtk_fdk.py")
    files = [folder / name for name in ("scan.npy", "geometry.json", "rtk.npy")]
    seconds = float(subprocess.check_output([python, script, *files]))
    return seconds, error_of(np.load(files[2], mmap_mode="r")[case.voxels // 2], case)


PEERS = {"plastimatch": plastimatch, "rtk": rtk}


def compare(folder: Path, case: Case, peers: list[str]) -> None:
    scan = project(case)
    np.save(folder / "scan.npy", scan)
    geometry = {
        "beam": "cone",
        "source_to_axis": case.to_axis,
        "source_to_detector": case.to_detector,
        "detector": {"pitch": case.pitch},
        "angles": {"step": 360 / case.views, "count": case.views},
        "volume": {"size": [case.voxels] * 3, "voxel": 1},
    }
    (folder / "geometry.json").write_text(json.dumps(geometry))
    output = folder / "volume.npy"
    command = (BIN / "reconcl", "ct", "recon", folder / "scan.npy", output)
    options = ("--geometry", folder / "geometry.json")
    first = first_run_seconds(folder, *command, *options)
    own = time_command(*command, *options, runs=5)
    error = error_of(np.load(output, mmap_mode="r")[case.voxels // 2], case)
    print(
        f"{case.views} views of {case.pixels}^2 to {case.voxels}^3\n"
        f"{'reconcl':>12} {own.seconds:7.3f} s, error {error:.1e},"
        f" first run {first:.1f} s, peak {own.peak_megabytes:.0f} MB"
    )
    for name in peers:
        seconds, error = PEERS[name](folder, case, scan)
        print(f"{name:>12} {seconds:7.3f} s, error {error:.1e}, ratio {seconds / own.seconds:.1f}")


def main() -> None:
    for case in [CASES[int(sys.argv[1])]] if len(sys.argv) > 1 else CASES:
        with tempfile.TemporaryDirectory() as folder:
            compare(Path(folder), case, sys.argv[2:] or list(PEERS))


if __name__ == "__main__":
    main()
