"""Other libraries' arrays: where they are, which stream they are on, and how to make one more."""

import operator
import sys
from typing import Any

import numpy as np

from . import _core
from ._dtypes import dtype_of_dlpack, numpy_dtype
from ._errors import ArgumentError
from ._view import DLPACK_DEVICES, HOST, Place, View

_PINNED, _MANAGED = (3, 11), 13  # DLPack's kinds of device for such memory
_EXPORT_WITHOUT_WAITING = operator.methodcaller("__dlpack__", stream=-1)


def belongs_to(array: object, library: str, kind: str) -> bool:
    """Imports nothing: a library that has not been imported has no arrays."""
    return isinstance(array, getattr(sys.modules.get(library), kind, ()))


def _plain_place(kind: int, number: int | None) -> Place:
    if kind == HOST[0] or kind in _PINNED:
        return HOST
    return (DLPACK_DEVICES["cuda"] if kind == _MANAGED else int(kind), number or 0)


def _view_of_numpy(array: "np.ndarray[Any, Any]", name: str) -> View:
    size = array.itemsize
    if array.dtype.hasobject or not size or not array.dtype.isnative or np.ma.isMaskedArray(array):
        raise ArgumentError(f"{name} is a {type(array).__name__} of {array.dtype}, which no kernel can read")
    if any(stride % size for stride in array.strides):
        raise ArgumentError(f"{name} has strides that are no whole elements; pass a contiguous copy")
    if not array.flags.aligned:
        raise ArgumentError(f"{name} is not aligned to its elements; pass a copy")
    strides = tuple(stride // size for stride in array.strides)
    return View(
        name,
        array.ctypes.data,
        HOST,
        array.dtype.name,
        size,
        array.shape,
        strides,
        not array.flags.writeable,
        array,
    )


def _export(array: Any) -> object:
    """A DLPack capsule. An array whose stream polyfat follows is asked not to synchronise."""
    is_torch = belongs_to(array, "torch", "Tensor")
    options = {"stream": -1} if (is_torch and array.is_cuda) or belongs_to(array, "cupy", "ndarray") else {}
    array = array.detach() if is_torch else array
    try:
        return array.__dlpack__(**options, max_version=(1, 0), copy=False)
    except TypeError:  # from before DLPack 1
        return array.__dlpack__(**options)


# The types that a launch reads without Python's checks, each with a function that gives its unversioned capsule.
# No subclass is among them, since it may mean more than its memory, as a masked array does.
_core.DIRECT_EXPORTS[np.ndarray] = np.ndarray.__dlpack__


def view_of(array: Any, name: str) -> View:
    if isinstance(array, np.ndarray):
        return _view_of_numpy(array, name)
    if not hasattr(array, "__dlpack__"):
        raise ArgumentError(f"{name} is a {type(array).__name__}, and must be an array")
    if belongs_to(array, "torch", "Tensor") and (array.is_conj() or array.is_neg()):
        raise ArgumentError(f"{name} is conjugated or negated lazily; call resolve_conj() and resolve_neg()")
    try:
        owner = array
        facts = _core.dlpack_read(array) or _core.dlpack_read(owner := _export(array))
    except Exception as error:
        raise ArgumentError(f"{name} cannot share its memory: {error}") from error
    if facts is None:
        raise ArgumentError(f"{name} speaks another version of DLPack than 1")
    address, place, dtype, shape, strides, read_only = facts
    size = max(dtype[1] * dtype[2] // 8, 1)
    view = View(
        name, address, _plain_place(*place), dtype_of_dlpack(*dtype), size, shape, strides, read_only, owner
    )
    if view.size and (not address or address % (size & -size)):
        raise view.refuse("is not aligned to its elements; pass a copy" if address else "has no memory")
    return view


def current_stream(array: Any, place: Place) -> int | None:
    """The native handle of the stream that the array's library is using, or None if it does not say."""
    if place == HOST:
        return None
    if (stream := _core.dlpack_stream(array, place)) is not None:
        return stream
    if belongs_to(array, "torch", "Tensor"):
        return int(sys.modules["torch"].cuda.current_stream(place[1]).cuda_stream)
    if belongs_to(array, "cupy", "ndarray"):
        cupy = sys.modules["cupy"]
        _core.DIRECT_EXPORTS[cupy.ndarray] = _EXPORT_WITHOUT_WAITING
        with array.device:
            return int(cupy.cuda.get_current_stream().ptr)
    return None


def native_stream(stream: Any) -> int:
    """The handle of another library's stream."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    native = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if type(native) is not int or native < 0:
        raise ArgumentError(f"the stream is {stream!r}, and must be a stream or a stream's handle")
    return native


def empty_like(array: Any, shape: tuple[int, ...], dtype: str) -> Any:
    """A new array of the same library and device, or None for a library that cannot make one to write to."""
    if belongs_to(array, "torch", "Tensor"):
        return array.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
    if belongs_to(array, "cupy", "ndarray"):
        with array.device:
            return sys.modules["cupy"].empty(shape, dtype)
    return np.empty(shape, numpy_dtype(dtype)) if isinstance(array, np.ndarray) else None


def adopt_like(array: Any, result: Any) -> Any:
    """Hands a polyfat array to the library of `array`, if that is JAX or follows the array API."""
    if not isinstance(result, _core.Memory) or not hasattr(array, "__array_namespace__"):
        return result
    return array.__array_namespace__().from_dlpack(result)


def is_capturing() -> bool:
    """Whether PyTorch or CuPy is capturing a graph on this thread, which waiting for the device would break."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
        return True
    return bool(cupy and cupy.cuda.get_current_stream().is_capturing())
