"""GPU kernels for every vendor, and the CPU. docs/python.md is the manual.

>>> module = polyfat.device().load("kernels.pfat")
>>> module["scale"][grid, block](x, 2.0, n)
"""

from . import _core
from ._array import Array, copy
from ._core import Launch
from ._device import Device, DeviceInfo, device, devices
from ._errors import ArgumentError, Error, Status
from ._fatbin import Fatbin, Image, Signature
from ._gemm import Int4Weights, linear, matmul, pack_int4, quantize
from ._module import Kernel, KernelInfo, Module, Report, Tuning
from ._streams import Event, Graph, Stream
from ._timing import Timing, measure

__version__ = f"{_core.VERSION // 10000}.{_core.VERSION // 100 % 100}.{_core.VERSION % 100}"
__all__ = [
    "ArgumentError",
    "Array",
    "Device",
    "DeviceInfo",
    "Error",
    "Event",
    "Fatbin",
    "Graph",
    "Image",
    "Int4Weights",
    "Kernel",
    "KernelInfo",
    "Launch",
    "Module",
    "Report",
    "Signature",
    "Status",
    "Stream",
    "Timing",
    "Tuning",
    "copy",
    "device",
    "devices",
    "linear",
    "matmul",
    "measure",
    "pack_int4",
    "quantize",
]
