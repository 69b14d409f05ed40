"""Seeded data and float64 references."""

import subprocess
import sys
import textwrap

import numpy as np

GEOMETRY = {"detector": {"size": [49, 3]}, "angles": {"step": 2.5, "count": 72}}


def real(*shape):
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def complex_(*shape):
    return real(*shape, 2).view(np.complex64)[..., 0]


def error(actual, expected):
    assert np.shape(actual) == np.shape(expected)
    return np.linalg.norm(np.asarray(actual) - expected) / np.linalg.norm(expected)


def fourier_matrix(points, shape):
    offsets = np.indices(shape).reshape(len(shape), -1).T - np.array(shape) // 2
    return np.exp(-2j * np.pi * (points / np.array(shape)) @ offsets.T) / np.sqrt(np.prod(shape))


def centered_fft(images):
    shifted = np.fft.ifftshift(images, (-2, -1))
    return np.fft.fftshift(np.fft.fft2(shifted, norm="ortho"), (-2, -1))


def blob(shape, y, x, sigma):
    """A Gaussian whose place is measured from the middle."""
    rows, columns = np.indices(shape) - (np.array(shape)[:, None, None] - 1) / 2
    return np.exp(-((rows - y) ** 2 + (columns - x) ** 2) / (2 * sigma**2))


def blob_sinogram(degrees, columns, y, x, sigma, center=None):
    t = np.radians(degrees)[:, None]
    middle = (columns - 1) / 2 if center is None else center
    offsets = np.arange(columns) - middle - x * np.cos(t) - y * np.sin(t)
    return np.sqrt(2 * np.pi) * sigma * np.exp(-(offsets**2) / (2 * sigma**2))


def run_script(text):
    """Runs a program in a new interpreter, which must end cleanly, and gives its output."""
    command = [sys.executable, "-c", "import numpy as np, reconcl\n" + textwrap.dedent(text)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()
