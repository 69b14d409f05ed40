"""CT, MRI and holography reconstruction on any OpenCL device.

Calls take NumPy arrays, or anything that converts to one, and give float32 or complex64 arrays.
A plan that is given an `Array` leaves its result on the device too.
"""

from . import _core, ct, holo, io, mri, operators, solvers
from ._array import Array, to_device, zeros
from ._context import Context, Device, default_context, devices, set_default_context
from ._errors import Cancelled, DataWarning, DeviceError
from ._operator import Operator
from ._transforms import Nufft, Wavelet, density_compensation, wavelet_names

__version__: str = _core.version

__all__ = [
    "Array",
    "Cancelled",
    "Context",
    "DataWarning",
    "Device",
    "DeviceError",
    "Nufft",
    "Operator",
    "Wavelet",
    "ct",
    "default_context",
    "density_compensation",
    "devices",
    "holo",
    "io",
    "mri",
    "operators",
    "set_default_context",
    "solvers",
    "to_device",
    "wavelet_names",
    "zeros",
]
