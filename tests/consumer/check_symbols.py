#!/usr/bin/env python3
"""Checks what installed shared libraries export and link, against their headers.

The static libraries of the same sources tell what was compiled, and so what could be missing.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

CORE_LINKS = re.compile(
    r"(ld-linux.*|lib(c|m|dl|pthread|gcc_s|stdc\+\+|fmt|OpenCL|clblast))\.so[.\d]*"
)
FORMATS = re.compile(r"lib(hdf5|tiff|png|stb|ismrmrd|nifti|znz|jpeg|deflate)\S*")
ABOUT = re.compile(r"^(typeinfo name|typeinfo|vtable|VTT) for |^(non-)?virtual thunk to ")
# In the first column of a header: a class with a body, or a function without one.
CLASS = re.compile(r"^(?:class|struct) (\w+)[^;{\n]*\{", re.MULTILINE)
FUNCTION = re.compile(r"^(?!using|typedef)[\w\[][^;{}(=]*?(\w+)\([^;]*;", re.MULTILINE)


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def symbols(library, *options, kinds=r"\w"):
    listing = output("nm", "--demangle", "--defined-only", *options, library)
    return set(re.findall(rf"^\w+ {kinds} (.*)", listing, re.MULTILINE))


def scopes(symbol):
    """["reconcl", "Fft", "run"] from "void reconcl::Fft<float>::run(int)"."""
    name = re.sub(r"\[abi:\w+\]|(?<=operator)\W.*", "", ABOUT.sub("", symbol))
    while re.search("<[^<>]*>", name):
        name = re.sub("<[^<>]*>", "", name)
    return name.partition("(")[0].split()[-1].replace("~", "").split("::")


class Headers:
    def __init__(self, folder):
        self.words, self.namespaces, self.hidden, self.unmarked = set(), set(), set(), set()
        for file in folder.rglob("*.h*"):
            code = re.sub(r"//[^\n]*|/\*.*?\*/|^#[^\n]*", "", file.read_text(), flags=re.S | re.M)
            spaces = re.findall(r"^namespace ([\w:]+)", code, re.M)
            functions = [match[1] for match in FUNCTION.finditer(code) if "_API" not in match[0]]
            self.words.update(re.findall(r"\w+", code))
            self.namespaces.update("::".join(spaces).split("::"))
            self.hidden.update(re.findall(r"RECONCL_HIDDEN (\w+)", code))
            prefix = f"{spaces[0]}::" if spaces else ""
            self.unmarked.update(prefix + name for name in [*CLASS.findall(code), *functions])

    def names(self, symbol):
        return [name for name in scopes(symbol) if name not in self.namespaces] or [""]

    def is_public(self, symbol):
        names = self.names(symbol)
        ours = scopes(symbol)[0].startswith("reconcl")
        return ours and self.words.issuperset(names) and self.hidden.isdisjoint(names[1:])

    def lacks_mark(self, symbol):
        path = scopes(symbol)
        return not self.unmarked.isdisjoint({"::".join(path), "::".join(path[:-1])})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the prefix of a shared installation")
    parser.add_argument("static", type=Path, help="the prefix of a static one")
    prefixes = parser.parse_args()
    headers = Headers(prefixes.shared / "include")

    faults = []
    for name in ["libreconcl", "libreconcl_io"]:
        exported = symbols(next(prefixes.shared.rglob(f"{name}.so")), "-D")
        compiled = symbols(next(prefixes.static.rglob(f"{name}.a")), kinds="T")
        print(f"{name} exports {len(exported)} symbols, and hides {len(compiled - exported)}")
        faults += [f"{name} exports {s}" for s in exported if not headers.is_public(s)]
        faults += [f"{name} hides {s}" for s in compiled - exported if headers.lacks_mark(s)]

    core = next(prefixes.shared.rglob("libreconcl.so"))
    needed = re.findall(r"NEEDED +(\S+)", output("objdump", "-p", core))
    print("libreconcl links", *needed)
    faults += [f"the core links {file}" for file in needed if not CORE_LINKS.fullmatch(file)]
    faults += [f"the core loads {name}" for name in FORMATS.findall(output("ldd", core))]
    print(*sorted(faults), f"{len(faults)} faults", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
