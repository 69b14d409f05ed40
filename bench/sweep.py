"""Times every feature at sizes that nothing was tuned for, and ranks the gaps.

A gap is a case's time per element over that of its round neighbour. It is taken in Python, which
adds to the library's time only that of handing arrays over. The command's time, memory and longest
stage stand beside it. The package `reconcl` must be importable.
"""

import argparse
import contextlib
import json
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import reconcl
from measure import BIN, first_run_seconds, time_command
from sweep_jobs import FEATURES, Job


@dataclass
class Result:
    name: str
    elements: int
    seconds: float
    programs: int  # Those that the feature's earlier cases had not needed.
    gap: float = 1
    command_seconds: float = 0


def programs_loaded() -> int:
    totals = reconcl.default_context().statistics()
    return totals["programs_compiled"] + totals["programs_from_disk"]


def time_call(name: str, job: Job) -> Result:
    """The best of a few calls after the first, which may compile."""
    before = programs_loaded()
    job.call()
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.2:
        start = time.perf_counter()
        job.call()
        times.append(time.perf_counter() - start)
    return Result(name, job.elements, min(times), programs_loaded() - before)


def time_as_command(job: Job, result: Result, runs: int, cold: bool) -> str:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, content in job.files.items():
            Path(name).write_text(content) if isinstance(content, str) else np.save(name, content)
        words = (BIN / "reconcl", *job.words.split(), "--report", "report.json")
        run = time_command(*words, runs=runs)
        stages = json.loads(Path("report.json").read_text())["seconds"]
        longest = max(stages.keys() - {"total"}, key=stages.get)
        result.command_seconds = run.seconds
        text = f"{run.seconds:7.3f} {run.peak_megabytes:5.0f}  {longest} {stages[longest]:.3f}"
        return text + (f", cold {first_run_seconds(Path(folder), *words):.1f}" if cold else "")


def sweep(feature: str, options: argparse.Namespace) -> list[Result]:
    make_job, sizes = FEATURES[feature]
    results: dict[str, Result] = {}
    # Simulating a scan must not load programs into the context that is watched.
    with reconcl.Context() as simulating, reconcl.Context() as watched:
        for case, size in sizes.items():
            if options.case and case not in ["typical", *options.case]:
                continue
            reconcl.set_default_context(simulating)
            job = make_job(size)
            reconcl.set_default_context(watched)
            result = results[case] = time_call(f"{feature}, {case}", job)
            each = result.seconds / result.elements
            neighbour = results.get(size.neighbour or case, results["typical"])
            result.gap = each * neighbour.elements / neighbour.seconds
            line = f"{result.name:36} {result.seconds:8.4f} {each * 1e9:9.2f} {result.gap:6.2f}"
            line += f" {result.programs:8}"
            if not options.python_only:
                is_tiny = case == "tiny"
                line += time_as_command(job, result, 3 if is_tiny else 1, options.cold and is_tiny)
            print(line)
            if size.neighbour is None:
                result.programs = 0
    return list(results.values())


def rank(title: str, values: dict[str, float], bar: float) -> None:
    past = sum(value > bar for value in values.values())
    print(f"\n{title}: {past} of {len(values)} above {bar}")
    for name in sorted(values, key=values.__getitem__, reverse=True)[: max(past, 3)]:
        print(f"{values[name]:8.3g}  {name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog=" ".join(FEATURES))
    parser.add_argument("features", nargs="*", help="parts of the names below (default: all)")
    parser.add_argument("--case", action="append", help="such as prime, or '32 coils'")
    parser.add_argument("--cold", action="store_true", help="also time each first run")
    parser.add_argument("--python-only", action="store_true", help="run no commands")
    options = parser.parse_args()
    chosen = [name for name in FEATURES if any(part in name for part in options.features or [""])]
    if not chosen:
        parser.error(f"the features are {', '.join(FEATURES)}")
    warnings.simplefilter("ignore", reconcl.DataWarning)

    print(f"{'':36} Python, s ns/element   gap programs  command, s, MB, longest stage")
    results = [result for feature in chosen for result in sweep(feature, options)]
    tiny = [result for result in results if result.name.endswith("tiny")]
    rank("Time per element", {r.name: r.gap for r in results if r not in tiny}, 2)
    rank("Programs for a new size", {r.name: r.programs for r in results}, 0)
    if not options.python_only:
        rank("Warm start, s", {r.name: r.command_seconds for r in tiny}, 0.2)


if __name__ == "__main__":
    main()
