"""Holography. Images are (y, x), lengths are in metres, and pairs such as a pitch are (y, x)."""

import math
from typing import Any, Literal, NamedTuple, TypeAlias, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._array import Array, Either, Values, as_input, as_output, operand
from ._context import Context, Plan, context_or_default
from ._errors import warn
from ._operator import Operator
from ._values import (
    COMPLEX,
    REAL,
    Host,
    Progress,
    Region,
    Report,
    ShapeLike,
    as_report,
    as_shape,
    doubles,
    host_output,
    numbers,
    packed,
    region_options,
)

__all__ = ["Focus", "Propagator", "reconstruct", "unwrap"]

Pitch: TypeAlias = float | tuple[float, float]


class Focus(NamedTuple):
    """The sharpest distance, and the sweep that found it, whose score is largest in focus."""

    distance: float
    metric: str
    at_edge: bool
    distances: list[float]
    scores: list[float]


def _focus(fields: tuple[Any, ...]) -> Focus:
    focus = Focus(*fields)
    if focus.at_edge:
        warn(
            f"the sharpest plane, {focus.distance:.4g} m, is at the edge of the search interval: "
            "widen it, or try the other sign"
        )
    return focus


def _optics(wavelength: ArrayLike, pitch: Pitch, index: float) -> dict[str, Any]:
    pitches = doubles(pitch, "pitch")
    if len(pitches) > 2:
        raise ValueError(f"pitch must be one length or (y, x), not {len(pitches)} lengths")
    return {
        "wavelength": doubles(wavelength, "wavelength"),
        "pitch": (pitches[0], pitches[-1]),
        "index": index,
    }


class Propagator(Plan):
    """Carries a scalar field (y, x) to parallel planes, and drops evanescent waves.

    Going z metres multiplies the spectrum by exp(2 pi i z sqrt((n / wavelength)^2 - fx^2 - fy^2)).

    Args:
        wavelength: In vacuum.
        pitch: Of the pixels in object space: one length, or (y, x).
        periodic: Gives the bare FFT product. Otherwise the field is zero outside the image.
        index: The medium's refractive index n.
        method: "asm", "fresnel-transfer" or "fresnel-fft", which changes the pitch.
        aperture: A numerical aperture beyond which waves are dropped.
        relative_phase: Leaves out the phase of a plane wave along the axis.
    """

    def __init__(
        self,
        shape: ShapeLike,
        wavelength: float,
        pitch: Pitch,
        periodic: bool = False,
        *,
        index: float = 1,
        method: str = "asm",
        aperture: float | None = None,
        relative_phase: bool = False,
        context: Context | None = None,
    ) -> None:
        if np.ndim(wavelength) > 0:
            raise TypeError("a propagator has one wavelength")
        self.shape = as_shape(shape)
        self.context = context_or_default(context)
        self._handle = _core.holo_propagator(
            self.context._handle,
            self.shape,
            **_optics(wavelength, pitch, index),
            periodic=periodic,
            method=method,
            aperture=aperture,
            relative_phase=bool(relative_phase),
        )

    @overload
    def propagate(
        self,
        field: Array,
        distances: ArrayLike,
        out: Array | None = None,
        *,
        output: str = "complex",
        progress: Progress | None = None,
    ) -> Array: ...
    @overload
    def propagate(
        self,
        field: ArrayLike,
        distances: ArrayLike,
        out: Host | None = None,
        *,
        output: str = "complex",
        progress: Progress | None = None,
    ) -> Host: ...
    def propagate(
        self,
        field: Values,
        distances: ArrayLike,
        out: Either | None = None,
        *,
        output: str = "complex",
        progress: Progress | None = None,
    ) -> Either:
        """The planes (distance, y, x), or (y, x) for a bare number. One FFT serves all of them.

        `output` is "complex", "amplitude", "intensity" or "phase".
        """
        given = as_input(field, "field", COMPLEX, self.shape)
        listed = doubles(distances, "distances")
        shape = (len(listed), *self.shape) if np.ndim(distances) else self.shape
        planes = as_output(out, shape, COMPLEX if str(output).lower() == "complex" else REAL, given)
        _core.holo_propagate(
            self._handle,
            operand(given),
            operand(planes),
            distances=listed,
            output=output,
            progress=progress,
        )
        return planes

    def autofocus(
        self,
        field: Values,
        search: tuple[float, float],
        *,
        metric: str = "auto",
        region: Region | None = None,
        steps: int = 64,
        progress: Progress | None = None,
    ) -> Focus:
        """Finds the sharpest plane of a field between two distances.

        `metric` is "auto", "edges", "amplitude" or "phase", and judges ((y0, y1), (x0, x1)).
        """
        fields = _core.holo_autofocus(
            self._handle,
            operand(as_input(field, "field", COMPLEX, self.shape)),
            **region_options(region),
            search=search,
            metric=metric,
            steps=steps,
            progress=progress,
        )
        return _focus(fields)

    def output_pitch(self, distance: float) -> tuple[float, float]:
        """The pitch (y, x) of a plane."""
        return _core.holo_output_pitch(self._handle, distance=distance)

    def operator(self, distances: ArrayLike) -> Operator:
        """Propagation to planes (distance, y, x), as an operator for the solvers."""
        handle = _core.holo_propagation(self._handle, doubles(distances, "distances"))
        return Operator(self.context, (COMPLEX,), lambda _: handle)


def _frames(values: ArrayLike, name: str, is_field: bool) -> Host:
    """A stack, in which a field's rows are pairs of floats."""
    array = (
        packed(values, name, COMPLEX).view(REAL) if is_field else numbers(values, name, real=True)
    )
    if array.ndim < 2:
        raise ValueError(f"{name} must be (y, x) or (frame, y, x), not {np.shape(values)}")
    return array.reshape(-1, *array.shape[-2:])


def _phase_steps(steps: int | ArrayLike | None, frames: int) -> list[float] | None:
    if isinstance(steps, int | np.integer):
        if not 0 < steps <= frames:
            raise ValueError(f"phase_steps is {steps}, but the input has {frames} frames")
        return [2 * math.pi * step / int(steps) for step in range(steps)]
    return None if steps is None else doubles(steps, "phase_steps")


def reconstruct(
    holograms: ArrayLike,
    wavelength: ArrayLike,
    pitch: Pitch,
    distance: ArrayLike | Literal["auto"] = "auto",
    *,
    background: ArrayLike | None = None,
    output: str = "complex",
    index: float = 1,
    method: str = "asm",
    periodic: bool = False,
    aperture: float | None = None,
    off_axis: bool = False,
    carrier: tuple[float, float] | None = None,
    opposite: bool = False,
    sideband: float | None = None,
    phase_steps: int | ArrayLike | None = None,
    iterations: int = 0,
    unwrap: bool = True,
    search: tuple[float, float] | None = None,
    metric: str = "auto",
    region: Region | None = None,
    memory: int | None = None,
    out: Host | None = None,
    report: Report | None = None,
    progress: Progress | None = None,
    context: Context | None = None,
) -> Host:
    """Reconstructs (hologram, distance, wavelength, y, x), less the first axes of size 1.

    Args:
        holograms: A frame, or frames in the order (hologram, phase step, wavelength). Complex
            ones are the field at the sensor.
        wavelength: In vacuum. Several take the frames in turn.
        pitch, index, periodic, aperture: As in `Propagator`.
        distance: One or several, by which the sensor's field is propagated. "auto" finds it.
        background: Holograms without the object, to divide by.
        output: "complex", "amplitude", "intensity" or "phase".
        method: As in `Propagator`, or "fresnel", which chooses by the distance.
        off_axis: Finds the carrier and keeps its sideband.
        carrier: Off axis, with this carrier (y, x) in cycles per pixel.
        opposite: Keeps the other sideband, which negates the phase and the distance.
        sideband: The radius that is kept, as a fraction of the carrier, by default 0.5.
        phase_steps: Phase shifting: a number of equal steps, or each frame's phase in radians.
        iterations: Rounds of twin-image removal, in line.
        unwrap: Whether a phase is unwrapped.
        search, metric, region: Of "auto", as in `Propagator.autofocus`.
        memory: A job that needs more bytes is refused.
        report: A dict that receives what was found, such as "distances" and "focus".
        progress: Called as progress(stage, fraction). Returning False raises `Cancelled`.
    """
    report = as_report(report)
    given = numbers(holograms, "holograms")
    off_axis = off_axis or carrier is not None
    if off_axis and phase_steps is not None:
        raise ValueError("a hologram is either off axis or has phase steps")
    if not off_axis and (opposite or sideband is not None):
        raise ValueError("opposite and sideband go with off_axis")
    is_field = given.dtype.kind == "c" and not (off_axis or iterations or phase_steps is not None)
    frames = _frames(given, "holograms", is_field)
    finds_focus = isinstance(distance, str) and distance == "auto"
    results: list[Host] = []

    def allocate(sizes: list[int], is_complex: bool) -> Host:
        shape = (*(size for size in sizes[:-2] if size != 1), *sizes[-2:])
        results.append(host_output(out, shape, COMPLEX if is_complex else REAL, given, background))
        return results[0]

    fields = _core.holo_reconstruct(
        context_or_default(context)._handle,
        allocate,
        **_optics(wavelength, pitch, index),
        **region_options(region),
        frames=frames,
        background=None if background is None else _frames(background, "background", is_field),
        is_field=is_field,
        distances=None if finds_focus else doubles(distance, "distance"),
        output=output,
        method=method,
        periodic=periodic,
        aperture=aperture,
        off_axis=off_axis,
        carrier=carrier,
        opposite=opposite,
        sideband=sideband,
        phase_steps=_phase_steps(phase_steps, len(frames)),
        iterations=iterations,
        unwrap=unwrap,
        search=search,
        metric=metric,
        memory=memory,
        progress=progress,
    )
    if "focus" in fields:
        fields["focus"] = _focus(fields["focus"])
    if fields["method"] == "fresnel-fft" != method.lower():
        y, x = fields["output_pitches"][0]
        warn(
            f"at this distance Fresnel is a single FFT, whose output pitch is ({y:.4g}, {x:.4g}) m;"
            " the method 'fresnel-transfer' keeps the input's"
        )
    report.update(fields)
    return results[0]


@overload
def unwrap(image: Array, *, iterations: int = 20, context: Context | None = None) -> Array: ...
@overload
def unwrap(image: ArrayLike, *, iterations: int = 20, context: Context | None = None) -> Host: ...
def unwrap(image: Values, *, iterations: int = 20, context: Context | None = None) -> Either:
    """The continuous phase in radians of a complex field (y, x), or of a wrapped real phase."""
    given = as_input(image, "image", None)
    if context is None and isinstance(given, Array):
        context = given.context
    phase = as_output(None, given.shape, REAL, given)
    _core.holo_unwrap(
        context_or_default(context)._handle,
        given.dtype.kind == "c",
        given.shape,
        operand(given),
        operand(phase),
        iterations=iterations,
    )
    return phase
