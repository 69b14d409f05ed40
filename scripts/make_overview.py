"""Draws the README's picture from three public scans, each reconstructed by one command.

Usage: make_overview.py DATA, the folder that RECONCL_TEST_DATA names.
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parent.parent
SIDE, GAP = 300, 6


class Panel(NamedTuple):
    title: str
    scan: str
    options: str
    share_shown: float  # Of the shorter side, about the middle.


PANELS = {
    "ct": Panel("CT", "tooth/tooth.h5", "--slices 0:1 --rings", 0.65),
    "mri": Panel("MRI", "siemens-phantom/ksp.cfl", "", 1),
    "holo": Panel(
        "Holography",
        "holograms/usaf_off_axis.tif",
        "--wavelength 633nm --pitch 6.9um --distance auto --off-axis",
        0.8,
    ),
}


def draw(group: str, panel: Panel, data: Path) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "image.npy"
        command = [ROOT / "build/bin/reconcl", group, "recon", data / panel.scan, output]
        subprocess.run([*map(str, command), *panel.options.split()], check=True)
        image = np.load(output).squeeze()
    image = np.abs(image) if np.iscomplexobj(image) else image
    side = int(panel.share_shown * min(image.shape))
    top, left = ((size - side) // 2 for size in image.shape)
    image = image[top : top + side, left : left + side]
    grey = np.clip(image / np.percentile(image, 99.5), 0, 1) * 255
    picture = Image.fromarray(grey.astype(np.uint8)).resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    font = ImageFont.truetype("DejaVuSans.ttf", 15)
    ImageDraw.Draw(picture).text((7, 5), panel.title, 255, font, stroke_width=2, stroke_fill=0)
    return picture


def main() -> None:
    sheet = Image.new("L", (len(PANELS) * (SIDE + GAP) - GAP, SIDE), 255)
    for place, (group, panel) in enumerate(PANELS.items()):
        sheet.paste(draw(group, panel, Path(sys.argv[1])), (place * (SIDE + GAP), 0))
    sheet.save(ROOT / "docs/overview.png", optimize=True)


if __name__ == "__main__":
    main()
