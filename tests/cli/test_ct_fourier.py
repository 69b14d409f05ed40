"""`reconcl ct recon --method fourier`."""

import numpy as np
from program import ProgramTest, relative_error
from test_ct_recon import KNOWN, RECON, blob_scan

FOURIER = ("--method", "fourier")


class CtFourier(ProgramTest):
    def setUp(self):
        super().setUp()
        integrals, self.exact = blob_scan()
        self.save("scan.npy", integrals.astype(np.float32))

    def test_finds_the_axis_and_gives_the_exact_image(self):
        report = self.report_of(*RECON, "scan.npy", "out.npy", "--angles", "0:180", *FOURIER)
        self.assertEqual((report["method"], report["scan"]), ("fourier", "half turn"))
        self.assertLess(relative_error(self.load("out.npy"), self.exact), 0.01)

    def test_a_filtered_part_matches_the_direct_method(self):
        part = ("--filter", "hann", "--roi", "41:80,20:55", "--slices", "1:")
        self.succeeds(*RECON, "scan.npy", "direct.npy", *KNOWN, *part)
        self.succeeds(*RECON, "scan.npy", "out.npy", *KNOWN, *part, *FOURIER)
        self.assertLess(relative_error(self.load("out.npy"), self.load("direct.npy")), 1e-3)
