"""Reconstructs a noisy scan of 60 views in two ways, and plots both.

python examples/plot_ct.py [PICTURE.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import reconcl

geometry = {"detector": {"size": [256, 1], "pitch": 0.01}, "angles": np.arange(0, 180, 3)}
line_integrals = reconcl.ct.project_phantom(geometry)[:, 0]
counts = np.random.default_rng(1).poisson(50_000 * np.exp(-line_integrals))

images = {
    "Filtered back-projection": reconcl.ct.reconstruct(counts, geometry, white=50_000),
    "Total variation": reconcl.ct.reconstruct(counts, geometry, method="tv", white=50_000),
}

figure, panels = plt.subplots(1, 2, figsize=(9, 4.2), layout="constrained")
for panel, (title, image) in zip(panels, images.items(), strict=True):
    shown = panel.imshow(image, cmap="gray", vmin=0, vmax=0.5, origin="lower")
    panel.set_title(title)
figure.colorbar(shown, ax=panels, label="attenuation")
if len(sys.argv) > 1:
    figure.savefig(sys.argv[1])
else:
    plt.show()
