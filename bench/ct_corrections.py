"""What each correction of `reconcl ct recon` costs beside the filter and back-projection."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from measure import BIN

VIEWS, ROWS, COLUMNS = 900, 64, 1024
OPTICS = "--energy 25keV --distance 50mm --pixel-size 2um"
CASES = [
    "",
    "--rings",
    "--outliers",
    "--beam-hardening 1,0.1,0.01",
    f"--paganin 200 {OPTICS}",
    "--bin 2",
]


def stage_seconds(folder: Path, options: str) -> dict[str, float]:
    words = f"ct recon scan.npy volume.npy --angles 0:180 --center 511.5 --white 30000 {options}"
    command = [str(BIN / "reconcl"), *words.split(), "--report", "report.json"]
    subprocess.run(command, cwd=folder, check=True)
    seconds: dict[str, float] = json.loads((folder / "report.json").read_text())["seconds"]
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shape = (VIEWS, ROWS, COLUMNS)
        np.save(folder / "scan.npy", np.random.default_rng(1).integers(9000, 10000, shape, "u2"))
        print("| Options | Read | Correct | Reconstruct | Whole command |\n|---|---|---|---|---|")
        for options in CASES:
            runs = [stage_seconds(folder, options) for _ in range(3)]
            stages = ("read", "correct", "reconstruct", "total")
            medians = (np.median([run[stage] for run in runs]) for stage in stages)
            print(f"| {options or 'none'} |", *(f"{time:.2f} s |" for time in medians), flush=True)


if __name__ == "__main__":
    main()
