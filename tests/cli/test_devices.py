"""`reconcl check`, `tune` and `bench`."""

import json
import shutil
from pathlib import Path

from program import ProgramTest

KERNELS = Path(__file__).resolve().parents[2] / "cl"


class DevicesTest(ProgramTest):
    def read(self, name):
        return (self.folder / name).read_text()

    def test_check_passes_and_notices_a_wrong_kernel(self):
        self.assertIn("3 of 3 passed", self.succeeds("check", "--family", "peak"))
        shutil.copytree(KERNELS, self.folder / "cl")
        source = self.read("cl/diagnostics/peak.cl").replace("-values[i]", "values[i]")
        (self.folder / "cl/diagnostics/peak.cl").write_text(source)
        broken = {"RECONCL_KERNEL_DIR": "cl"}
        self.fails(3, "wrong answers", "check", "--family", "peak", env=broken)

    def test_check_does_not_doubt_its_own_scans(self):
        process = self.start("check", "--family", "project")
        _, errors = process.communicate()
        self.assertEqual((process.returncode, errors), (0, ""))

    def test_bench_writes_files_that_merge(self):
        self.succeeds("bench", "--device", 0, "--family", "peak", "--json", "a.json")
        (first,) = json.loads(self.read("a.json"))["benchmarks"]
        self.assertGreater(first["peak_flops_per_second"], 0)
        self.assertEqual([result["passed"] for result in first["results"]], [True] * 3)

        (self.folder / "b.json").write_text(self.read("a.json").replace(first["device"], "<b>"))
        self.succeeds(
            "bench", "--merge", "a.json", "b.json", "--json", "c.json", "--html", "c.html"
        )
        merged = json.loads(self.read("c.json"))["benchmarks"]
        self.assertEqual(merged, [first, first | {"device": "<b>"}])
        self.assertIn("&#60;b&#62;", self.read("c.html"))
        self.fails(2, "would overwrite", "bench", "--merge", "b.json", "a.json", "--json", "a.json")
        self.fails(2, "c.html is damaged", "bench", "--merge", "c.html", "--json", "a.json")

    def test_tune_writes_where_it_is_told_and_spares_a_newer_file(self):
        words = ("tune", "--family", "fft", "--seconds", 0.1)
        self.assertIn("site.json", self.succeeds(*words, env={"RECONCL_TUNING_FILE": "site.json"}))
        site = json.loads(self.read("site.json"))
        self.assertEqual((site["format_version"], len(site["devices"])), (1, 1))
        (self.folder / "site.json").write_text(json.dumps(site | {"format_version": 2}))
        self.fails(2, "format version 2", *words, "--tuning-file", "site.json")

    def test_bad_arguments(self):
        self.fails(2, "unknown kernel family", "check", "--family", "nothing")
        self.fails(2, "must be positive", "tune", "--seconds", 0)
        self.fails(2, "missing.json", "bench", "--merge", "missing.json")
        self.fails(2, "measures nothing", "bench", "--merge", "a.json", "--device", "cpu")
