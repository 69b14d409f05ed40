"""RTK's FDK on the CPU, for ct_cone.py: rtk_fdk.py SCAN.npy GEOMETRY.json VOLUME.npy.

It prints the seconds of the reconstruction alone.
"""

import json
import sys
import time
from pathlib import Path

import itk
import numpy as np


def main() -> None:
    scan, settings = np.load(sys.argv[1]), json.loads(Path(sys.argv[2]).read_text())
    pitch, size = settings["detector"]["pitch"], settings["volume"]["size"][0]
    projections = itk.image_from_array(scan)
    projections.SetSpacing([pitch, pitch, 1])
    projections.SetOrigin([-(scan.shape[2] - 1) / 2 * pitch, -(scan.shape[1] - 1) / 2 * pitch, 0])
    empty = itk.image_from_array(np.zeros((size,) * 3, np.float32))
    empty.SetOrigin([-(size - 1) / 2] * 3)

    geometry = itk.RTK.ThreeDCircularProjectionGeometry.New()
    for view in range(len(scan)):
        degrees = view * settings["angles"]["step"]
        geometry.AddProjection(settings["source_to_axis"], settings["source_to_detector"], degrees)
    fdk = itk.RTK.FDKConeBeamReconstructionFilter[itk.Image[itk.F, 3]].New()
    fdk.SetInput(0, empty)
    fdk.SetInput(1, projections)
    fdk.SetGeometry(geometry)

    start = time.perf_counter()
    fdk.Update()
    print(time.perf_counter() - start)
    # RTK turns about its y axis, and its z points at the first source.
    np.save(sys.argv[3], itk.array_from_image(fdk.GetOutput()).transpose(1, 0, 2)[:, ::-1])


if __name__ == "__main__":
    main()
