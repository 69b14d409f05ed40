"""Times the FFT beside SciPy at round, prime and lopsided sizes, and checks the results.

Both work in single precision on data that are already in their memory, and SciPy gets every core.
"""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.fft
from measure import BIN, CORES, median_seconds, random_field, relative_error


class Case(NamedTuple):
    shape: tuple[int, ...]
    rank: int  # The last axes are transformed, and the others are a batch.


CASES = (
    "2560x2560 1024x4096:1 1024x1024 1023x1217 1021x1031 641x367 16x251x263:2 97x101x83 "
    "100000x7:1 3x100000 100000x3 4096 4099 65536 65537 1048576 1000003"
)


def parse_case(text: str) -> Case:
    sizes, _, rank = text.partition(":")
    shape = tuple(map(int, sizes.split("x")))
    return Case(shape, int(rank or len(shape)))


def compare(cases: list[Case], folder: Path) -> None:
    for number, case in enumerate(cases):
        np.save(folder / f"{number}.npy", random_field(case.shape))
    ranks = [str(case.rank) for case in cases]
    times = subprocess.check_output([BIN / "bench_fft", folder, *ranks], text=True).split()

    print("             shape rank   own ms SciPy ms  ratio  own err SciPy err")
    for number, (case, own) in enumerate(zip(cases, map(float, times), strict=True)):
        signal = random_field(case.shape)
        transform = partial(scipy.fft.fftn, axes=range(-case.rank, 0), workers=CORES)
        exact = transform(signal.astype(complex))
        spectra = np.load(folder / f"{number}.npy"), transform(signal)
        errors = [relative_error(spectrum, exact) for spectrum in spectra]
        if not max(errors) < 2e-6:
            raise SystemExit(f"{case}: the errors are {errors}")
        signal.fill(0)
        peer = median_seconds(partial(transform, signal, overwrite_x=True))
        print(
            f"{' x '.join(map(str, case.shape)):>18} {case.rank:4} {1e3 * own:8.3f}"
            f" {1e3 * peer:8.3f} {peer / own:6.1f} {errors[0]:8.1e} {errors[1]:9.1e}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES.split(), help="SIZExSIZE[:RANK]")
    with tempfile.TemporaryDirectory() as folder:
        compare([parse_case(text) for text in parser.parse_args().cases], Path(folder))


if __name__ == "__main__":
    main()
