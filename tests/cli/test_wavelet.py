"""Compares `reconcl wavelet` with PyWavelets."""

import itertools
import warnings
from typing import Any

import numpy as np
import pywt
from numpy.typing import NDArray
from program import ProgramTest

COMMAND = ("wavelet", "in.npy", "out.npy")
MODES = ["periodization", "symmetric", "zero"]
NAMES = ["haar", "bior4.4", *(f"db{n}" for n in range(1, 11)), *(f"sym{n}" for n in range(2, 11))]


def noise(shape: tuple[int, ...], is_complex: bool = False) -> NDArray[Any]:
    real, imaginary = np.random.default_rng(1).standard_normal((2, *shape))
    values: NDArray[Any] = real + 1j * imaginary if is_complex else real
    return values


class WaveletCommand(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        warnings.filterwarnings("ignore", "Level value")

    def output(self, values: NDArray[Any], *options: str) -> NDArray[Any]:
        self.save("in.npy", values)
        self.succeeds(*COMMAND, *options)
        output: NDArray[Any] = self.load("out.npy")
        return output

    def assert_close(self, actual: NDArray[Any], expected: NDArray[Any]) -> None:
        self.assertEqual(actual.shape, expected.shape)
        self.assertLess(np.abs(actual - expected).max(), 1e-5)

    def compare(
        self,
        signal: NDArray[Any],
        name: str,
        mode: str,
        levels: int | None = None,
        axes: tuple[int, ...] | None = None,
    ) -> None:
        options = ["--wavelet", name, "--mode", mode]
        if levels is not None:
            options += ["--levels", str(levels)]
        if axes is not None:
            options += ["--axes", ",".join("xyzt"[signal.ndim - 1 - axis] for axis in axes)]
        with self.subTest(shape=signal.shape, options=options):
            bands = pywt.wavedecn(signal, name, mode, levels, axes)
            expected, places = pywt.coeffs_to_array(bands, axes=axes)
            self.assert_close(self.output(signal, *options), expected)

            # Coefficients that no signal has tell this inverse from the other left inverses.
            coefficients = noise(expected.shape, np.iscomplexobj(signal))
            returned = pywt.waverecn(pywt.array_to_coeffs(coefficients, places), name, mode, axes)
            size = ",".join(map(str, reversed(signal.shape)))
            self.assert_close(
                self.output(coefficients, *options, "--inverse", "--size", size),
                returned[tuple(map(slice, signal.shape))],
            )

    def test_every_name(self) -> None:
        for name, mode in zip(NAMES, itertools.cycle(MODES)):
            self.compare(noise((203,)), name, mode)

    def test_odd_images_and_those_shorter_than_the_filter(self) -> None:
        for mode in MODES:
            self.compare(noise((75, 101)), "bior4.4", mode)
            self.compare(noise((3, 5)), "bior4.4", mode, levels=2)
            self.compare(noise((3, 41, 30), is_complex=True), "db4", mode, axes=(1, 2))

    def test_volumes(self) -> None:
        for mode in MODES:
            self.compare(noise((13, 26, 35)), "db2", mode)
        self.compare(noise((6, 7, 5, 9)), "db2", "symmetric", levels=2, axes=(0, 1, 3))

    def test_adjoint_is_the_transpose_of_pywavelets(self) -> None:
        for mode in MODES:
            rows = [pywt.coeffs_to_array(pywt.wavedecn(row, "db2", mode))[0] for row in np.eye(27)]
            coefficients = noise(rows[0].shape)
            adjoint = self.output(coefficients, "--mode", mode, "--adjoint", "--size", "27")
            self.assert_close(adjoint, np.array(rows) @ coefficients)

    def test_size_may_name_axes_that_a_cfl_file_drops(self) -> None:
        signal = noise((1, 24, 40), is_complex=True)
        options = ("--wavelet", "db4", "--axes", "x,y")
        self.save("in.npy", signal)
        self.succeeds("wavelet", "in.npy", "bands.cfl", *options)
        self.succeeds("wavelet", "bands.cfl", "out.npy", *options, "--inverse", "--size", "40,24,1")
        self.assert_close(self.load("out.npy"), signal[0])

    def test_report_and_warning_for_a_short_axis(self) -> None:
        self.save("in.npy", noise((1, 30, 30)))
        report = self.report_of(*COMMAND)
        self.assertIn("too short", report["warnings"][0])
        self.assertEqual([report[key] for key in ("wavelet", "levels")], ["db2", 0])

    def test_bad_requests_name_the_cause_and_leave_no_output(self) -> None:
        self.save("in.npy", noise((24, 40)))
        for words, options in {
            "unknown wavelet 'db11'": "--wavelet db11",
            "unknown wavelet mode": "--mode reflect",
            "limit of 32": "--levels 99999",
            "has no axis z": "--axes z",
            "--size X": "--inverse",
            "x comes first": "--inverse --size 24,40",
            "only for --inverse": "--size 40,24",
            "needs --memory 1M": "--memory 1K --wavelet bior4.4",
        }.items():
            with self.subTest(options):
                self.fails(2, words, *COMMAND, *options.split())
