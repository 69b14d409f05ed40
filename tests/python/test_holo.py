import numpy as np
import pytest
import reconcl
from reconcl import holo
from support import blob, complex_, error

SHAPE, WAVELENGTH, PITCH = (48, 64), 532e-9, (3e-6, 4e-6)
OBJECT = 1 - 0.8 * blob(SHAPE, 2, -3, 1.5)


def propagated(field, distance):
    fy, fx = map(np.fft.fftfreq, SHAPE, PITCH)
    axial = np.sqrt(WAVELENGTH**-2 - fy[:, None] ** 2 - fx**2)
    return np.fft.ifft2(np.fft.fft2(field) * np.exp(2j * np.pi * distance * axial))


@pytest.fixture(scope="module")
def propagator():
    return holo.Propagator(SHAPE, wavelength=WAVELENGTH, pitch=PITCH, periodic=True)


def test_planes_are_the_angular_spectrum(propagator):
    field, distances = complex_(*SHAPE), [1e-3, -4e-4]
    expected = np.array([propagated(field.astype(complex), z) for z in distances])
    assert error(propagator.propagate(field, distances), expected) < 1e-4
    assert error(propagator.propagate(field, 1e-3), expected[0]) < 1e-4
    assert error(propagator.propagate(field, [1e-3], output="amplitude"), abs(expected[:1])) < 1e-4
    assert error(propagator.operator(distances) @ field, expected) < 1e-4
    assert propagator.output_pitch(1e-3) == PITCH


def test_autofocus_finds_the_object(propagator):
    field = propagated(OBJECT, 6e-4)
    assert propagator.autofocus(field, (-1e-3, -1e-4)).distance == pytest.approx(-6e-4, abs=2e-5)
    report = {}
    options = {"search": (-1e-3, -1e-4), "periodic": True, "output": "amplitude", "report": report}
    assert error(holo.reconstruct(field, WAVELENGTH, PITCH, **options), OBJECT) < 0.01
    assert report["focus"].distance == report["distances"][0]
    with pytest.warns(reconcl.DataWarning, match="edge"):
        propagator.autofocus(field, (-5e-4, -4e-4))


def test_recorded_holograms():
    field = propagated(OBJECT, 6e-4)
    steps = np.abs(field + np.exp(2j * np.pi * np.arange(4) / 4)[:, None, None]) ** 2
    options = {"periodic": True, "output": "amplitude"}
    image = holo.reconstruct(steps, WAVELENGTH, PITCH, -6e-4, phase_steps=4, **options)
    assert error(image, OBJECT) < 1e-3

    counts = np.round(1e4 * np.abs(field) ** 2).astype(np.uint16)
    images = holo.reconstruct([counts] * 3, WAVELENGTH, PITCH, [0, -6e-4], **options)
    expected = [np.abs(propagated(counts / counts.mean(), z)) for z in (0, -6e-4)]
    assert error(images, np.array([expected] * 3)) < 1e-3


def test_an_off_axis_hologram_gives_its_phase():
    phase, (y, x) = 5 * blob((96, 128), 3, -4, 12), np.indices((96, 128))
    hologram = 2 + 2 * np.cos(phase - 2 * np.pi * (0.125 * y + 0.3125 * x))
    report, options = {}, {"output": "phase", "periodic": True}
    found = holo.reconstruct(
        hologram, WAVELENGTH, PITCH, 0, off_axis=True, report=report, **options
    )
    assert report["carriers"][0] == pytest.approx((-0.125, -0.3125), abs=2e-3)
    assert found.max() - found.min() == pytest.approx(5, abs=0.5)
    given = holo.reconstruct(hologram, WAVELENGTH, PITCH, 0, carrier=(-0.125, -0.3125), **options)
    assert error(given, phase) < 0.02
    assert error(holo.unwrap(np.exp(1j * phase)), phase) < 1e-4


def test_bad_arguments_are_named(propagator):
    for call, exception, words in [
        (lambda: holo.Propagator(SHAPE, -1, PITCH), ValueError, "wavelength"),
        (lambda: holo.Propagator(SHAPE, None, PITCH), TypeError, "wavelength"),
        (lambda: holo.Propagator((3, 4, 5), WAVELENGTH, PITCH), ValueError, "3 x 4 x 5"),
        (lambda: propagator.propagate(OBJECT.T, 0), ValueError, "field"),
        (lambda: propagator.propagate(OBJECT, []), ValueError, "distances"),
        (lambda: propagator.propagate(OBJECT, np.nan), ValueError, "distance"),
        (lambda: holo.reconstruct(OBJECT, WAVELENGTH, PITCH, "20mm"), TypeError, "distance"),
    ]:
        with pytest.raises(exception, match=words):
            call()


def test_lengths_in_mixed_units_are_doubted():
    with pytest.warns(reconcl.DataWarning, match="metres"):
        holo.Propagator((16, 16), wavelength=532, pitch=3.45, periodic=True)
