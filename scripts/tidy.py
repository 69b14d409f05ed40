#!/usr/bin/env python3
"""Runs clang-tidy on the project's C and C++ files, several at a time.

Nearly all of clang-tidy's time goes to the standard library's headers, so files that are compiled
alike and define different names are read as one translation unit. A file that then gets a message
is checked again alone, and only that verdict counts.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import nanobind

ROOT = Path(__file__).resolve().parent.parent
LARGEST_BATCH = 24

# What a line in the first column defines: a type, an alias, or a function or variable.
DEFINITION = re.compile(
    r"^(?:template <.*> )?(?:(?:class|struct|enum class) (\w+)(?!\w|::)|using (\w+) =|"
    r"(?!namespace|using)[\w\[][^=({;\n]*[ *&](\w+)(?: =|[({;]))",
    re.MULTILINE,
)


@dataclass
class Batch:
    flags: tuple[str, ...]
    files: list[Path] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


def compile_flags(build: Path) -> dict[Path, tuple[str, ...]]:
    """Of each source file, the flags that decide how it parses."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        file = Path(entry["file"]).resolve()
        if file.suffix in (".c", ".cpp") and not file.is_relative_to(build):
            flags[file] = tuple(w for w in words if w.startswith(("-D", "-I", "-isystem", "-std")))

    # Other builds compile these, and need no more than the program does.
    program = flags[ROOT / "src/cli/main.cpp"]
    python = (f"-isystem{nanobind.include_dir()}", f"-isystem{sysconfig.get_path('include')}")
    for pattern, own in (("src/python/*.cpp", python), ("tests/consumer/*/*.cpp", ())):
        flags |= dict.fromkeys(ROOT.glob(pattern), program + own)
    return flags


def make_batches(flags: dict[Path, tuple[str, ...]]) -> list[Batch]:
    batches: list[Batch] = []
    for file in sorted(flags):
        text = file.read_text()
        # Neither C nor a file whose macros would reach those after it can share a unit.
        if file.suffix == ".c" or "\n#define" in text:
            batches.append(Batch(flags[file], [file], {"#define"}))
            continue
        names = {"".join(match) for match in DEFINITION.findall(text)} - {"main"}
        for batch in batches:
            fits = batch.flags == flags[file] and len(batch.files) < LARGEST_BATCH
            if fits and batch.names.isdisjoint({*names, "#define"}):
                break
        else:
            batch = Batch(flags[file])
            batches.append(batch)
        batch.files.append(file)
        batch.names |= names
    return sorted(batches, key=lambda batch: -len(batch.files))


def findings(files: list[Path], flags: tuple[str, ...]) -> list[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        for number, file in enumerate(files):
            unit.write(f'#define main main{number}\n#include "{file}"\n#undef main\n')
        unit.flush()
        source = files[0] if len(files) == 1 else unit.name
        command = ["clang-tidy-19", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(source)]
        done = subprocess.run([*command, "--", *flags], capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return []
    if len(files) == 1:
        return [done.stdout or done.stderr]
    blamed = set(re.findall(r"^(\S+):\d+:\d+: error:", done.stdout, re.MULTILINE))
    parts = [[file] for file in files if str(file) in blamed]
    if parts:
        parts.append([file for file in files if str(file) not in blamed])
    else:
        parts = [files[: len(files) // 2], files[len(files) // 2 :]]
        if done.stdout and "clang-diagnostic-error" not in done.stdout:
            return [done.stdout]  # The findings are in headers.
    return [text for part in parts if part for text in findings(part, flags)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("files", type=Path, nargs="*", help="by default, all that the build has")
    arguments = parser.parse_args()
    flags = compile_flags(arguments.build.resolve())
    if arguments.files:
        chosen = {file.resolve() for file in arguments.files}
        for file in sorted(chosen - flags.keys()):
            print(f"{file} is not part of this build, and is left out")
        flags = {file: flags[file] for file in chosen & flags.keys()}

    batches = make_batches(flags)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(lambda batch: findings(batch.files, batch.flags), batches)
        messages = sorted({text for result in results for text in result})
    print(*messages, sep="\n", end="")
    print(f"clang-tidy: {len(flags)} files in {len(batches)} batches, {len(messages)} reports")
    return 1 if messages else 0


if __name__ == "__main__":
    sys.exit(main())
