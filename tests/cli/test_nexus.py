"""NeXus scans, written with h5py as beamlines lay them out."""

import json

import h5py
import numpy as np
import phantom_scans as phantom
from program import ProgramTest, relative_error

RECON = ("ct", "recon")
VIEWS, ROWS, COLUMNS = 60, 4, 48
ANGLES = np.arange(VIEWS) * 3.0
VIEW, FLAT, DARK, INVALID, ALIGNMENT = 0, 1, 2, 3, -1
PLAIN = [DARK] * 2 + [FLAT] * 3 + [VIEW] * VIEWS
DETECTOR = "entry/instrument/detector"


def acquire(keys, drift=0.0, integrals=None):
    """Frames and angles. The beam changes by `drift` of itself, and unused frames are loud."""
    keys = np.array(keys)
    integrals = phantom.parallel(ANGLES, ROWS, COLUMNS, 0.2) if integrals is None else integrals
    done = np.cumsum(keys == VIEW) - (keys == VIEW) / 2
    beam = 4e4 * (1 + drift * done / VIEWS)[:, None, None] * np.ones(integrals.shape[1:])
    beam[keys == VIEW] *= np.exp(-integrals)
    beam[keys == DARK] = 0
    beam[(keys == INVALID) | (keys == ALIGNMENT)] = 999
    angles = np.full(len(keys), np.nan)
    angles[keys == VIEW] = ANGLES
    return np.round(beam + 500).astype(np.uint16), angles


def put(file, path, value, **attributes):
    file.pop(path, None)
    file[path] = value
    if attributes:
        file[path].attrs.update(attributes)


def classify(file, **classes):
    for path, name in classes.items():
        file.require_group(path.replace("__", "/")).attrs["NX_class"] = name


class Nexus(ProgramTest):
    def edit(self, name="scan.nx"):
        return h5py.File(self.folder / name, "a")

    def save_nxtomo(self, keys=PLAIN, **options):
        frames, angles = acquire(keys, **options)
        with h5py.File(self.folder / "scan.nx", "w") as file:
            classify(file, entry="NXentry", entry__sample="NXsample", entry__data="NXdata")
            classify(file, entry__instrument__detector="NXdetector")
            file["entry/definition"] = "NXtomo"
            file.create_dataset(f"{DETECTOR}/data", data=frames, compression="gzip")
            file[f"{DETECTOR}/image_key"] = np.maximum(keys, 0)
            if ALIGNMENT in keys:
                file[f"{DETECTOR}/image_key_control"] = keys
            put(file, f"{DETECTOR}/x_pixel_size", 200.0, units="micron")
            put(file, f"{DETECTOR}/y_pixel_size", 2e-4, unit="m")
            put(file, "entry/sample/rotation_angle", np.radians(angles), units="rad")
            file["entry/data/data"] = h5py.SoftLink(f"/{DETECTOR}/data")
            file["entry/data/image_key"] = file[f"{DETECTOR}/image_key"]
            file["entry/data/loop"] = h5py.SoftLink("/entry")
            file["latest"] = h5py.SoftLink("/entry")
        return frames, angles

    def info(self, *words):
        return json.loads(self.succeeds("info", *words, "--json"))

    def error_of(self, name, *words, scale=1):
        self.succeeds(*RECON, name, "out.npy", "--center", 23.5, *words)
        volume = self.load("out.npy")
        return relative_error(volume, scale * phantom.volume(volume.shape, 0.2))

    def test_keys_sort_the_frames(self):
        keys = [*PLAIN[:25], INVALID, INVALID, *PLAIN[25:], ALIGNMENT, FLAT, FLAT, DARK]
        self.save_nxtomo(keys)
        self.assertLess(self.error_of("scan.nx"), 0.03)
        facts = self.info("scan.nx")
        counts = [facts.get(name) for name in ("flats", "end_flats", "darks", "end_darks")]
        self.assertEqual((counts, facts["unit"], facts["warnings"]), ([3, 2, 2, 1], "mm", []))
        self.assertAlmostEqual(facts["angles"]["last"], 177, 12)
        self.fails(2, "are in mm", "info", "scan.nx", "--unit", "um")
        (self.folder / "g.json").write_text('{"volume": {"size": [9, 9]}}')
        for unit, pitch in (("mm", 0.2), ("um", 1)):
            facts = self.info("scan.nx", "--geometry", "g.json", "--unit", unit)
            np.testing.assert_allclose(facts["detector"]["pitch"], pitch)
        self.save("flat.npy", np.ones((5, ROWS, COLUMNS)))
        facts = self.info("scan.nx", "--flats", "flat.npy", "--end-darks", "scan.nx")
        self.assertEqual((facts["flats"], facts.get("end_flats"), facts["end_darks"]), (5, None, 3))
        self.fails(2, "needs flats", "info", "scan.nx", "--white", 9, "--end-flats", "flat.npy")

    def test_flats_at_the_ends_or_amid_the_views_follow_a_drifting_beam(self):
        third = [VIEW] * (VIEWS // 3)
        for keys in (
            [*PLAIN, FLAT],
            [DARK, FLAT, *third, FLAT, FLAT, *third, FLAT, *third],
            [*third, FLAT, *third, *third, FLAT, DARK],
        ):
            self.save_nxtomo(keys, drift=-0.3)
            self.assertLess(self.error_of("scan.nx"), 0.03, keys)
        self.save_nxtomo(PLAIN, drift=-0.3)
        self.assertGreater(self.error_of("scan.nx"), 0.3)

    def test_a_near_source_makes_a_cone_and_a_far_one_does_not(self):
        pixels = phantom.panel(phantom.grid(COLUMNS, 0.6), 90, phantom.grid(24, 0.6))
        poses = [phantom.turn((0, 0, 1), -2 * angle) for angle in ANGLES]
        _, angles = self.save_nxtomo(
            integrals=phantom.integrals(np.zeros(3), pixels, poses, (0, 30, 0))
        )
        with self.edit() as file:
            classify(file, entry__instrument__source="NXsource")
            put(file, "entry/sample/rotation_angle", 2 * angles)
            put(file, "entry/instrument/source/distance", -3.0, units="cm")
            put(file, f"{DETECTOR}/distance", 60.0, units="mm")
            put(file, f"{DETECTOR}/x_pixel_size", 0.6, units="mm")
            del file[f"{DETECTOR}/y_pixel_size"]
        self.assertLess(self.error_of("scan.nx"), 0.04)
        with self.edit() as file:
            put(file, "entry/instrument/source/distance", -60.0, units="m")
        facts = self.info("scan.nx")
        self.assertEqual(facts["beam"], "parallel")
        self.assertAlmostEqual(facts["volume"]["voxel"][0], 0.6 / 1.001)
        with self.edit() as file:
            put(file, f"{DETECTOR}/x_pixel_size", 0.6)
        facts = self.info("scan.nx")
        self.assertEqual((facts["unit"], facts["detector"]["pitch"]), ("unknown", [1, 1]))
        self.assertIn("x_pixel_size is left out", facts["warnings"][0])

    def test_links_and_virtual_datasets_name_what_is_missing(self):
        frames, _ = self.save_nxtomo()
        command = (*RECON, "master.h5", "o.npy")

        def map_frames(*parts):
            layout = h5py.VirtualLayout(frames.shape, frames.dtype)
            for name, part in parts:
                layout[part] = h5py.VirtualSource(name, "frames", frames[part].shape)
            with self.edit("detector.h5") as file:
                file.pop("all", None)
                file.create_virtual_dataset("all", layout)

        parts = (("a.h5", slice(0, 30)), ("b.h5", slice(30, None)))
        for name, part in parts:
            with self.edit(name) as file:
                file["frames"] = frames[part]
        with self.edit() as file:
            put(file, f"{DETECTOR}/data", h5py.ExternalLink("detector.h5", "/all"))
        with self.edit("master.h5") as file:
            file["entry0000"] = h5py.ExternalLink("scan.nx", "/entry")
        self.fails(2, "detector.h5, which is missing", *command)
        map_frames(parts[0])
        self.fails(2, "frame 30 is missing", *command)
        map_frames(*parts)
        self.assertLess(self.error_of("master.h5"), 0.03)
        self.fails(2, "would overwrite", *RECON, "master.h5", "b.h5")
        with self.edit("b.h5") as file:
            file.move("frames", "other")
        self.fails(2, "b.h5:frames, which is not in the file", *command)
        for name in ("b.h5", "scan.nx"):
            (self.folder / name).unlink()
            self.fails(2, f"{name}, which is missing", *command)

    def test_a_choice_is_left_to_the_flags(self):
        frames, angles = acquire(PLAIN)
        with self.edit("own.nxs") as file:
            classify(file, entry="NXentry", entry__pco="NXdata", entry__andor="NXdata")
            file["entry/pco/data"], file["entry/andor/data"] = frames, frames[:, :2]
            file["entry/scan/imagekey"] = PLAIN
            file["entry/motors/ss1_theta"], file["entry/motors/ss2_rot"] = angles, -angles
            file["entry/motors/ss1_theta_set"] = angles + 1
        command = (*RECON, "own.nxs", "o.npy")
        self.fails(2, "/entry/andor/data, /entry/pco/data; choose one (--data-path)", *command)
        data = ("--data-path", "entry/pco/data")
        self.fails(2, "2 datasets could be its angles", *command, *data)
        self.fails(2, "/entry/x: it is not in the file", *command, "--data-path", "/entry/x")
        self.fails(2, "is a group", *command, "--data-path", "/entry")
        for angle in (("--angles-path", "/entry/motors/ss1_theta"), ("--angles", "0:180")):
            self.assertLess(self.error_of("own.nxs", *data, *angle, scale=0.2), 0.03)

    def test_flats_and_darks_in_datasets_of_their_own(self):
        frames, _ = acquire(PLAIN)
        with self.edit() as file:
            for name, part in (
                ("dark_field", frames[:2]),
                ("bright_field", frames[2:5]),
                ("sample", frames[5:]),
            ):
                classify(file, **{f"entry__instrument__{name}": "NXdetector"})
                file[f"entry/instrument/{name}/data"] = part
            file["entry/sample/rotation_angle"] = ANGLES
        self.assertLess(self.error_of("scan.nx", scale=0.2), 0.03)
        with self.edit("plain.h5") as file:
            file["d"], file["f"], file["p"], file["t"] = frames[:2], frames[2:5], frames[5:], ANGLES
        flags = ("--data-path", "p", "--flats-path", "f", "--darks-path", "d", "--angles-path", "t")
        self.assertLess(self.error_of("plain.h5", *flags, scale=0.2), 0.03)

    def test_bad_keys_and_angles_are_named(self):
        for cause, path, value in [
            ("frame 64 has the key 7", f"{DETECTOR}/image_key", [*PLAIN[:-1], 7]),
            ("64 keys for 65 frames", f"{DETECTOR}/image_key", PLAIN[1:]),
            ("no frame as a projection", f"{DETECTOR}/image_key", [FLAT] * 65),
            ("frame 5 is nan", "entry/sample/rotation_angle", np.full(65, np.nan)),
            (
                "m.h5, which is missing",
                "entry/sample/rotation_angle",
                h5py.ExternalLink("m.h5", "t"),
            ),
        ]:
            self.save_nxtomo()
            with self.edit() as file:
                put(file, path, value)
            self.fails(2, cause, *RECON, "scan.nx", "o.npy")
        with self.edit() as file:
            del file[f"{DETECTOR}/image_key"]
            keys = h5py.VirtualLayout((10**11,), "i1")
            keys[:65] = h5py.VirtualSource(".", "entry/data/image_key", (65,))
            file.create_virtual_dataset(f"{DETECTOR}/image_key", keys)
        self.fails(2, "past the limit", *RECON, "scan.nx", "o.npy")

    def test_the_sample_from_diamond(self):
        path = self.measured_data("nexus/k11-18014.nxs")
        facts = self.info(path)
        self.assertEqual(facts["shape"], [3001, 22, 26])
        self.assertEqual(
            {facts[name] for name in ("flats", "darks", "end_flats", "end_darks")}, {50}
        )
        with h5py.File(path) as file:
            angles = file["entry/imaging/gts_theta_value"][:]
        self.assertEqual(
            facts["angles"], {"count": 3001, "first": angles[100], "last": angles[3100]}
        )
        self.assertEqual(self.info(path, "--data-path", "/entry/imaging/data")["flats"], 50)
        self.succeeds(*RECON, path, "out.npy", "--center", 12.5)
        self.assertTrue(np.isfinite(self.load("out.npy")).all())
