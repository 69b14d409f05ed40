"""MRI. The arrays of `reconstruct` and `maps` have BART's dimensions in NumPy's order:

    Cartesian k-space    (coil, z, y, x), or (coil, y, x) for one slice
    other k-space        (coil, readout, sample, 1), or (coil, readout, sample)
    trajectory           (readout, sample, 3): x, y and z in cycles per field of view
    maps                 (coil, z, y, x) or (set, coil, z, y, x), or (coil, y, x)
    image                (z, y, x) or (y, x)

Counting from 0 at the last axis, contrasts are axis 5, frames axis 10 and slices axis 13.
Cartesian k-space has its centre at N // 2, and zeros where nothing was sampled.
"""

from typing import Any, overload

from numpy.typing import ArrayLike

from . import _core
from ._array import Array, Either, Values, as_input, as_output, operand, result_shape
from ._context import Context, Plan, context_or_default
from ._operator import Operator
from ._transforms import as_maps, as_points
from ._values import (
    COMPLEX,
    REAL,
    Host,
    Path,
    Progress,
    Report,
    Shape,
    ShapeLike,
    as_report,
    as_shape,
    is_path,
    packed,
)

__all__ = ["Reconstructor", "cartesian_encoding", "maps", "reconstruct"]


def _coil_images(values: ArrayLike | None, name: str) -> Host | None:
    if values is None:
        return None
    array = packed(values, name, COMPLEX)
    return array[:, None] if array.ndim == 3 else array


def _acquisition(kspace: Any, trajectory: ArrayLike | None, layout: str | None) -> dict[str, Any]:
    points = None if trajectory is None else packed(trajectory, "trajectory", COMPLEX)
    if is_path(kspace):
        return {"path": kspace, "trajectory": points, "layout": layout}
    if layout is not None:
        raise ValueError("layout is for a file: transpose an array instead")
    data = packed(kspace, "kspace", COMPLEX)
    if points is None:
        if data.ndim < 2:
            raise ValueError(f"kspace must have two axes or more, not the shape {data.shape}")
        return {"kspace": _coil_images(data, "kspace")}
    if data.shape[-1] != 1:
        # Points (sample, 3) are a single readout.
        data = data[..., None, :, None] if points.ndim == 2 else data[..., None]
    return {"kspace": data, "trajectory": points}


def reconstruct(
    kspace: ArrayLike | Path,
    trajectory: ArrayLike | None = None,
    method: str | None = "wavelet",
    *,
    layout: str | None = None,
    shape: ShapeLike | None = None,
    maps: ArrayLike | None = None,
    sets: int | None = None,
    iterations: int | None = None,
    lambda_: float | None = None,
    time_weight: float | None = None,
    density_power: float | None = None,
    coils: int | None = None,
    noise: ArrayLike | None = None,
    calibration: ArrayLike | None = None,
    calibration_size: int = 24,
    crop: float | None = None,
    memory: int | None = None,
    report: Report | None = None,
    progress: Progress | None = None,
    context: Context | None = None,
) -> Host:
    """Reconstructs complex images, in the data's units, from raw multi-coil k-space.

    Args:
        kspace: An array as this module describes, or a file, which may be ISMRMRD.
        trajectory: None for Cartesian data.
        method: "gridding", "sense", "wavelet" or "tv". None chooses by the sampling.
        layout: The axes of a file of k-space, slowest first, such as "slice,coil,y,x".
        shape: The matrix (y, x) or (z, y, x) of a trajectory. Of Cartesian data, the central part
            to keep.
        maps: Coil maps. By default ESPIRiT finds them.
        sets: Of maps. Two unfold an object that is larger than the field of view.
        iterations: By default 30 for "sense", and otherwise 60.
        lambda_: The penalty's weight at any scale of the data. By default it follows the noise.
        time_weight: For "tv": the cost of change in time over that in space, by default 3.
        density_power: The power of the density weights, from 0 to 1.
        coils: Compress to this many. By default at most 16, unless maps are given.
        noise: Samples (coil, sample) without signal, with which the coils are whitened.
        calibration: Separate Cartesian calibration lines, laid out as `kspace` is.
        calibration_size: The widest centre of k-space to find maps from.
        crop: The eigenvalue below which maps are zero.
        memory: A bound in bytes on device memory.
        report: A dict that receives what was found or defaulted, such as "lambda".
        progress: Called as progress(stage, fraction). Returning False raises `Cancelled`.
    """
    report = as_report(report)
    acquisition = _acquisition(kspace, trajectory, layout)
    if noise is not None:
        noise = packed(noise, "noise", COMPLEX)
        data = acquisition.get("kspace")
        count = len(noise) if data is None else (1, 1, 1, *data.shape)[-4]
        if noise.ndim != 2 or len(noise) != count:
            raise ValueError(f"noise must be (coil, sample) for {count} coils, not {noise.shape}")
    image, fields = _core.mri_reconstruct(
        context_or_default(context)._handle,
        **acquisition,
        method=method,
        shape=None if shape is None else as_shape(shape),
        maps=_coil_images(maps, "maps"),
        sets=sets,
        iterations=iterations,
        lambda_=lambda_,
        time_weight=time_weight,
        density_power=density_power,
        coils=coils,
        noise=noise,
        calibration=_coil_images(calibration, "calibration"),
        calibration_size=calibration_size,
        crop=crop,
        memory=memory,
        progress=progress,
    )
    report.update(fields)
    return image


def maps(
    kspace: ArrayLike | Path,
    trajectory: ArrayLike | None = None,
    *,
    layout: str | None = None,
    shape: ShapeLike | None = None,
    sets: int = 1,
    calibration: ArrayLike | None = None,
    calibration_size: int = 24,
    crop: float | None = None,
    report: Report | None = None,
    progress: Progress | None = None,
    context: Context | None = None,
) -> Host:
    """Coil maps (coil, z, y, x) by ESPIRiT. The arguments are those of `reconstruct`."""
    report = as_report(report)
    found, fields = _core.mri_maps(
        context_or_default(context)._handle,
        **_acquisition(kspace, trajectory, layout),
        shape=None if shape is None else as_shape(shape),
        sets=sets,
        calibration=_coil_images(calibration, "calibration"),
        calibration_size=calibration_size,
        crop=crop,
        progress=progress,
    )
    report.update(fields)
    return found.reshape((1,) * (4 - found.ndim) + found.shape)


def _masked(mask: ArrayLike, shape: Shape) -> dict[str, Any]:
    """The sampling of a mask that broadcasts to `shape`, perhaps after an axis of frames."""
    array = packed(packed(mask, "mask") != 0, "mask", REAL)
    frames, *sizes = (1,) * (len(shape) + 1 - array.ndim) + array.shape
    if len(sizes) != len(shape) or any(m not in (1, n) for m, n in zip(sizes, shape, strict=True)):
        raise ValueError(f"a mask of {array.shape} does not broadcast to an image of {shape}")
    return {"shape": shape, "frames": frames, "mask": array, "mask_shape": sizes}


def _plan_maps(maps: Values, shape: Shape) -> Either:
    """(sets, coils, *shape). Maps of one slice may keep their z axis."""
    array = as_input(maps, "maps", COMPLEX)
    if len(shape) == 2 and len(array.shape) > 3 and array.shape[-3] == 1:
        array = array.reshape(array.shape[:-3] + array.shape[-2:])
    return as_maps(array, shape)


def cartesian_encoding(
    shape: ShapeLike, maps: Values, mask: ArrayLike = 1, *, context: Context | None = None
) -> Operator:
    """Maps, the centred FFT and a mask, from (frames, sets, *shape) to (frames, coils, *shape).

    The arguments are those of `Reconstructor`. Off the grid, use a `Nufft` with maps.
    """
    image = as_shape(shape)
    given = _plan_maps(maps, image)
    context = context_or_default(context)
    sets, coils = given.shape[:2]
    handle = _core.mri_encoding(
        context._handle, operand(given), sets, coils, **_masked(mask, image)
    )
    return Operator(context, (COMPLEX,), lambda _: handle)


class Reconstructor(Plan):
    """A plan for data set after data set with the same maps and sampling.

    Args:
        shape: Of the image, (y, x) or (z, y, x).
        maps: (coils, *shape) or (sets, coils, *shape).
        method, iterations, lambda_, time_weight, density_power, memory: As in `reconstruct`.
        mask: Of Cartesian data: true where there is a sample. It broadcasts to `shape`, and may
            have a first axis of frames. It is fastest with size 1 along the readout.
        points: In place of a mask, as `Nufft` takes them: column i belongs to axis i of `shape`.
    """

    kspace_shape: Shape
    image_shape: Shape

    def __init__(
        self,
        shape: ShapeLike,
        maps: Values,
        method: str | None = "wavelet",
        *,
        mask: ArrayLike | None = None,
        points: ArrayLike | None = None,
        iterations: int | None = None,
        lambda_: float | None = None,
        time_weight: float | None = None,
        density_power: float | None = None,
        memory: int | None = None,
        context: Context | None = None,
    ) -> None:
        image = as_shape(shape)
        if mask is not None and points is None:
            sampling, samples = _masked(mask, image), image
        elif points is not None and mask is None:
            positions = as_points(points, image)
            frames = len(positions) if positions.ndim == 3 else 1
            sampling = {"shape": image, "frames": frames, "points": positions}
            samples = positions.shape[-2:-1]
        else:
            raise ValueError("give either a mask or points")
        given = _plan_maps(maps, image)
        sets, coils = given.shape[:2]
        self.kspace_shape = (sampling["frames"], coils, *samples)
        self.image_shape = (sampling["frames"], sets, *image)
        self.context = context_or_default(context)
        self._handle = _core.mri_plan(
            self.context._handle,
            operand(given),
            sets,
            coils,
            **sampling,
            method=method,
            iterations=iterations,
            lambda_=lambda_,
            time_weight=time_weight,
            density_power=density_power,
            memory=memory,
        )

    @overload
    def run(
        self,
        kspace: Array,
        out: Array | None = None,
        *,
        report: Report | None = None,
        progress: Progress | None = None,
    ) -> Array: ...
    @overload
    def run(
        self,
        kspace: ArrayLike,
        out: Host | None = None,
        *,
        report: Report | None = None,
        progress: Progress | None = None,
    ) -> Host: ...
    def run(
        self,
        kspace: Values,
        out: Either | None = None,
        *,
        report: Report | None = None,
        progress: Progress | None = None,
    ) -> Either:
        """From (frames, coils, *samples) to (frames, sets, *shape), or without axes of size 1."""
        report = as_report(report)
        given = as_input(kspace, "kspace", COMPLEX, self.kspace_shape)
        shape = result_shape(given, self.kspace_shape, self.image_shape)
        images = as_output(out, shape, COMPLEX, given)
        fields = _core.mri_run(self._handle, operand(given), operand(images), progress=progress)
        report.update(fields)
        return images
