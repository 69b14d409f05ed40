"""`reconcl mri maps` beside `bart ecalib`, as whole commands, on a simulated 3-D scan.

The error is the share of the noiseless coil images that the maps cannot explain. BART spends most
of its time in LAPACK, so give it OpenBLAS: Debian installs the slow reference version by default.
"""

import argparse
import tempfile
from pathlib import Path

import mri_scenes as scenes
from measure import BIN, first_run_seconds, relative_error, time_command


def unexplained(images: scenes.Array, path: Path) -> float:
    maps = scenes.load(path)
    return relative_error(maps * (maps.conj() * images).sum(axis=0), images)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=96)
    parser.add_argument("--coils", type=int, default=16)
    parser.add_argument("--no-bart", action="store_true", help="leave out the slow peer")
    parser.add_argument("--first-run", action="store_true", help="also time cold kernel caches")
    options = parser.parse_args()

    shape = (options.size, options.size, options.size)
    images = scenes.coil_maps(shape, options.coils) * scenes.head(shape)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        kspace, maps = folder / "kspace.cfl", folder / "maps.cfl"
        scenes.save(kspace, scenes.with_noise(scenes.cartesian_kspace(images), 0.01))
        command = (BIN / "reconcl", "mri", "maps", kspace, maps)
        if options.first_run:
            print(f"first run  {first_run_seconds(folder, *command):.1f} s")
        ours = time_command(*command)
        error = unexplained(images, maps)
        print(f"reconcl    {ours.seconds:.2f} s, {ours.peak_megabytes:.0f} MB, error {error:.5f}")
        if error > 0.02:
            raise SystemExit("the maps are wrong")
        if options.no_bart:
            return
        peer = time_command("bart", "ecalib", "-m1", folder / "kspace", folder / "bart", runs=1)
        error = unexplained(images, folder / "bart.cfl")
        print(f"bart       {peer.seconds:.2f} s, {peer.peak_megabytes:.0f} MB, error {error:.5f}")
        print(f"ratio      {peer.seconds / ours.seconds:.1f}")


if __name__ == "__main__":
    main()
