"""What the benchmark scripts share: the program, timers and the error measure."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

BIN = Path(os.environ.get("RECONCL_BIN", Path(__file__).resolve().parent.parent / "build" / "bin"))
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_megabytes: float


def median_seconds(work: Callable[[], object], runs: int = 5) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_command(*words: object, runs: int = 3, **environment: str) -> Run:
    """The median time and the largest resident memory of a whole command."""
    # A child's own peak would start from this process's, so GNU time stands between them.
    command = ["time", "--format=%M", *map(str, words)]
    peaks = []

    def once() -> None:
        done = subprocess.run(
            command, env=os.environ | environment, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise RuntimeError(f"{words[0]} failed: {done.stderr}")
        peaks.append(int(done.stderr.split()[-1]) / 1024)

    return Run(median_seconds(once, runs), max(peaks))


def first_run_seconds(folder: Path, *words: object) -> float:
    """The time of a command with empty kernel caches, which are made in `folder`."""
    cache = str(folder / f"cache-{time.monotonic_ns()}")
    return time_command(*words, runs=1, RECONCL_CACHE_DIR=cache, POCL_CACHE_DIR=cache).seconds


def random_field(shape: tuple[int, ...]) -> NDArray[np.complex64]:
    pairs = np.random.default_rng(1).standard_normal((*shape, 2), dtype=np.float32)
    return pairs.view(np.complex64)[..., 0]


def relative_error(actual: NDArray[Any], expected: NDArray[Any]) -> float:
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))
