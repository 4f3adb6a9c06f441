"""Memory that polyfat allocates, and copies between any arrays."""

from __future__ import annotations

import contextlib
import ctypes
import math
import operator
import sys
import types
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex

import numpy as np

from . import _core, _libraries
from ._dtypes import DTYPES, dtype_name, numpy_dtype
from ._errors import ArgumentError, Error, Status, choose
from ._operands import Operands, view_of
from ._view import DLPACK_DEVICES, HOST, Place, View

if TYPE_CHECKING:
    from ._device import Device

Shape = SupportsIndex | Sequence[SupportsIndex]
MemoryKind = Literal["device", "managed", "pinned", "mapped"]


def shape_of(shape: Any, dtype: str) -> tuple[int, ...]:
    with contextlib.suppress(TypeError):
        sizes = tuple(map(operator.index, shape if isinstance(shape, Sequence) else (shape,)))
        if min(sizes, default=0) >= 0 and math.prod(filter(None, sizes)) * DTYPES[dtype].size <= sys.maxsize:
            return sizes
    raise ArgumentError(f"the shape is {shape!r}, and must be whole numbers from 0 up, for under 2**63 bytes")


class Allocation:
    """It is freed once the device has finished, since any stream may still be using it."""

    address = 0

    def __init__(self, device: Device, size: int, memory: MemoryKind) -> None:
        self.device = device
        self.on_host = choose(
            "memory", memory, {"device": False, "managed": False, "pinned": True, "mapped": True}
        )
        allocate = _core.host_alloc if self.on_host else _core.alloc
        self.address = allocate(device._handle, size, memory in ("managed", "mapped"))

    def __del__(self, is_finalizing: Any = sys.is_finalizing) -> None:
        if self.address and not is_finalizing():
            self.device._unfreed.append(
                (_core.host_free if self.on_host else _core.device_free, self.address)
            )
            free_unused(self.device)


def free_unused(device: Device) -> None:
    """During a capture, this leaves the memory for the next time."""
    if not device._unfreed or (device.info.is_gpu and _libraries.is_capturing()):
        return
    batch = []
    with contextlib.suppress(IndexError):
        while True:
            batch.append(device._unfreed.pop())
    try:
        _core.device_sync(device._handle)
        for free, address in batch:
            free(device._handle, address)
    except Error as error:  # unless it is busy, the device is lost or forked, which its next use reports
        if error.status == Status.BUSY:
            device._unfreed.extend(batch)


class Array(_core.Memory):
    """A contiguous array from Device.empty, zeros or array. Other libraries take it through DLPack."""

    def __init__(
        self,
        device: Device,
        shape: tuple[int, ...],
        dtype: str,
        memory: MemoryKind,
        address: int,
        owner: object,
    ) -> None:
        self._device, self._shape, self._dtype, self._memory = device, shape, dtype, memory
        self._address, self._owner = address, owner
        mapped = memory == "mapped" and address
        self._device_address = _core.host_address(device._handle, address) if mapped else address
        super().__init__(
            self._device_address, DTYPES[dtype].number, None if memory == "pinned" else device._handle
        )

    @property
    def device(self) -> Device:
        return self._device

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> str:
        return self._dtype

    @property
    def memory(self) -> MemoryKind:
        return self._memory

    @property
    def address(self) -> int:
        """Where kernels see it; for pinned memory, where the host does."""
        return self._device_address

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        return self.size * DTYPES[self._dtype].size

    def _view(self, name: str) -> View:
        place = HOST if self._memory == "pinned" else self._device._place
        return View(name, self.address, place, self._dtype, DTYPES[self._dtype].size, self._shape, owner=self)

    def _view_for(self, device: Device, name: str, allow_host: bool) -> View:
        if self._device is not device:
            raise ArgumentError(
                f"{name} belongs to {self._device.id}, and must belong to {device.id} in this process"
            )
        if self._memory == "pinned" and not allow_host:
            raise ArgumentError(
                f'{name} is pinned memory, which kernels cannot reach; allocate it as "mapped"'
            )
        return self._view(name)

    def _part(self, shape: tuple[int, ...], dtype: str, offset: int = 0) -> Array:
        return Array(self._device, shape, dtype, self._memory, self._address + offset, self._owner)

    def view(self, shape: Shape | None = None, dtype: Any = None) -> Array:
        """The same bytes with another shape or dtype. With only a dtype, the result has one dimension."""
        name = self._dtype if dtype is None else dtype_name(dtype)
        size = DTYPES[name].size
        result = self._part(shape_of(self.nbytes // size if shape is None else shape, name), name)
        if result.nbytes != self.nbytes or self._address % size:
            raise ArgumentError(f"{self!r} cannot be viewed as {result.shape} of {name}")
        return result

    def __len__(self) -> int:
        return self._shape[0] if self._shape else 1

    def __getitem__(self, rows: slice) -> Array:
        """A run of rows, sharing the memory."""
        if not isinstance(rows, slice) or rows.step not in (None, 1) or not self._shape:
            raise ArgumentError(f"the index is {rows!r}, and must be a slice with no step; or use numpy()")
        taken = range(len(self))[rows]
        offset = taken.start * self.nbytes // len(self) if taken else 0
        return self._part((len(taken), *self._shape[1:]), self._dtype, offset)

    def clear(self, stream: object = None) -> None:
        """Enqueues setting every byte to zero."""
        with Operands(self._device, stream, {"the array": self}, allow_host=True) as operands:
            if self._memory == "pinned":
                operands.stream.synchronize()
                self._host_view()[:] = 0
            else:
                _core.clear(operands.stream._handle, self.address, self.nbytes)

    def _host_view(self) -> np.ndarray[Any, Any]:
        interface = {
            "version": 3,
            "shape": (self.nbytes,),
            "typestr": "|u1",
            "data": (self._address or 1, False),
        }
        return np.asarray(types.SimpleNamespace(__array_interface__=interface, owner=self))

    @property
    def _host_can_reach(self) -> bool:
        return self._memory != "device" or self._device._place == HOST

    def _wait(self) -> None:
        (self._device._chosen_stream(None) or self._device).synchronize()

    def numpy(self) -> np.ndarray[Any, Any]:
        """A copy, made after the work of the entered stream, or else of the whole device."""
        result = np.empty(self._shape, numpy_dtype(self._dtype))
        self._wait()
        copy(result, self)
        return result

    def tolist(self) -> Any:
        return self.numpy().tolist()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        """Waits as numpy() does, and shares the memory if the host can reach it."""
        if copy is False and not self._host_can_reach:
            raise ArgumentError(f"{self!r} must be copied for NumPy")
        if copy or not self._host_can_reach:
            return np.asarray(self.numpy(), dtype)
        self._wait()
        return np.asarray(self._host_view().view(numpy_dtype(self._dtype)).reshape(self._shape), dtype)

    def __dlpack_device__(self) -> Place:
        return HOST if self._memory in ("pinned", "mapped") else self._device._place

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: Place | None = None,
        copy: bool | None = None,
    ) -> Any:
        place = self.__dlpack_device__()
        if copy or dl_device not in (None, place) or place[0] == DLPACK_DEVICES["opencl"]:
            raise BufferError(f"{self!r} can only be shared where it is, and not through OpenCL; use numpy()")
        if place == HOST:
            self._wait()
        elif stream != -1:
            ours = self._device._stream_or_default()
            theirs = self._device.stream(stream or 0)
            if theirs.native != ours.native and not theirs.is_capturing:
                theirs.wait(ours)
        dtype = DTYPES[self._dtype]
        versioned = max_version is not None and max_version[0] >= 1
        return _core.dlpack_lend(
            self, self._address, place, (dtype.dlpack_code, 8 * dtype.size), self._shape, versioned
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (
            self._device,
            self.view(dtype="uint8").numpy(),
            self._shape,
            self._dtype,
            self._memory,
        )

    def __repr__(self) -> str:
        return (
            f"<polyfat.Array {self._shape} of {self._dtype}, in {self._memory} memory of {self._device.id}>"
        )


def _restore(device: Device, data: Any, shape: tuple[int, ...], dtype: str, memory: MemoryKind) -> Array:
    return device.array(data, memory=memory).view(shape, dtype)


def _check_copy(to: View, source: View) -> int:
    to.require_writable().require_contiguous()
    source.require_dtype(to.dtype).require_shape(to.shape).require_contiguous()
    return to.size * to.item_size


def copy(to: Any, source: Any, stream: object = None) -> None:
    """Copies between contiguous arrays of one dtype and shape, at least one of them polyfat's."""
    if to is None or source is None:
        raise ArgumentError("`to` and `source` must be arrays, not None")
    devices = [array.device for array in (to, source) if isinstance(array, Array)]
    if not devices:
        raise ArgumentError("one of `to` and `source` must be a polyfat.Array")
    if devices[0] is not devices[-1]:
        if stream is not None:
            raise ArgumentError("`stream` cannot serve two devices; enter a stream of each instead")
        if to.memory == "pinned" or source.memory == "pinned":
            return copy(np.asarray(to), source) if to.memory == "pinned" else copy(to, np.asarray(source))
        size = _check_copy(view_of(to, "`to`"), view_of(source, "`source`"))
        streams = [device._stream_or_default() for device in devices]
        return _core.copy_between(streams[0]._handle, to.address, streams[1]._handle, source.address, size)

    with Operands(devices[0], stream, {"`to`": to, "`source`": source}, allow_host=True) as operands:
        target, origin = operands["`to`"], operands["`source`"]
        size = _check_copy(target, origin)
        to_host, from_host = (view.place != devices[0]._place for view in (target, origin))
        if to_host and from_host:
            operands.stream.synchronize()
            ctypes.memmove(target.address, origin.address, size)
        else:
            _core.copy(operands.stream._handle, target.address, to_host, origin.address, from_host, size)
