"""Devices, from which everything else is made."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from . import _core, _libraries
from ._array import Allocation, Array, MemoryKind, Shape, copy, free_unused, shape_of
from ._dtypes import DTYPES, dtype_name
from ._errors import ArgumentError, choose
from ._fatbin import Fatbin, Path, Source
from ._module import Module
from ._operands import view_of
from ._streams import Graph, Stream
from ._view import DLPACK_DEVICES

# The bits of PFAT_CAN_*, from the lowest.
_CAPABILITIES = (
    "clusters", "tensor_maps", "cooperative_launch", "early_launch", "graphs", "managed_memory", "mapped_memory",
    "register_memory", "stream_alloc", "globals", "callbacks", "occupancy", "free_memory", "wrap_streams",
    "prefetch",
)  # fmt: skip
_LOAD_EAGER = 2
_FAST_MATH, _DEBUG = 1, 2
_CUDA_LEGACY_STREAM = 1  # another name for the default stream


@dataclass(frozen=True)
class DeviceInfo:
    id: str
    backend: str
    name: str
    uuid: str
    target: str
    driver: str
    is_gpu: bool
    capabilities: frozenset[str]
    memory_bytes: int
    l2_bytes: int
    compute_units: int
    warp_size: int
    max_block_threads: int
    max_shared_bytes: int
    max_block: tuple[int, int, int]
    max_grid: tuple[int, int, int]


def _info_of(fields: tuple[Any, ...]) -> DeviceInfo:
    named = list(fields)
    named[7] = frozenset(name for bit, name in enumerate(_CAPABILITIES) if fields[7] >> bit & 1)
    return DeviceInfo(*named)


def _strings(name: str, items: Iterable[Path]) -> tuple[bytes, ...]:
    if isinstance(items, str | os.PathLike):
        raise ArgumentError(f"{name} is one string or path, and must be a list of them")
    return tuple(map(os.fsencode, items))


class Device:
    """A GPU or the CPU, from polyfat.device. A process has one object for each, which stays open."""

    def __init__(self, handle: _core.Handle, info: DeviceInfo) -> None:
        self.info = info
        self.id = info.id
        self._handle = handle
        self._place = (DLPACK_DEVICES[info.backend], int(info.id.partition(":")[2]))
        self._entered_stream: ContextVar[Stream | None] = ContextVar(info.id, default=None)
        self._captures: list[Graph] = []
        self._unfreed: list[tuple[Callable[[_core.Handle, int], None], int]] = []
        self._gemm: _core.Handle | None = None
        # The vendor's default stream is PyTorch's and CuPy's too, so work stays in order with theirs at no cost.
        has_default = info.backend in ("cuda", "hip")
        self.default_stream = Stream(
            self, _core.stream_wrap(handle, 0) if has_default else _core.stream_create(handle)
        )

    def load(self, source: Source, *, eager: bool = False, image: str | None = None) -> Module:
        """Loads a file, bytes or a Fatbin. `image` allows only the images with that target or label."""
        fatbin = Fatbin(source)
        return Module(
            self, _core.module_load(self._handle, fatbin._handle, _LOAD_EAGER * eager, image), image
        )

    def compile(
        self,
        source: Path,
        *,
        defines: Mapping[str, object] | None = None,
        include_dirs: Iterable[Path] = (),
        fast_math: bool = False,
        debug: bool = False,
        dialect: Literal["cuda", "portable"] = "cuda",
        nvcc_options: Iterable[str] = (),
        clang_options: Iterable[str] = (),
        name: str | None = None,
    ) -> Module:
        """Compiles CUDA text, or a .cu, .hip or .cl file, through the cache. A macro whose value is None is only defined."""
        is_path = not isinstance(source, str) or (
            "\n" not in source and source.endswith((".cu", ".hip", ".cl"))
        )
        macros = [
            macro if value is None else f"{macro}={int(value) if isinstance(value, bool) else value}"
            for macro, value in (defines or {}).items()
        ]
        lists = (
            _strings("defines", macros),
            _strings("include_dirs", include_dirs),
            _strings("nvcc_options", nvcc_options),
            _strings("clang_options", clang_options),
        )
        flags = _FAST_MATH * fast_math | _DEBUG * debug
        number = choose("dialect", dialect, {"cuda": 0, "portable": 1})
        return Module(
            self, _core.module_compile(self._handle, os.fsencode(source), is_path, name, flags, number, lists)
        )

    def empty(self, shape: Shape, dtype: Any = "float32", *, memory: MemoryKind = "device") -> Array:
        name = dtype_name(dtype)
        sizes = shape_of(shape, name)
        free_unused(self)
        allocation = Allocation(self, math.prod(sizes) * DTYPES[name].size, memory)
        return Array(self, sizes, name, memory, allocation.address, allocation)

    def zeros(self, shape: Shape, dtype: Any = "float32", *, memory: MemoryKind = "device") -> Array:
        result = self.empty(shape, dtype, memory=memory)
        result.clear()
        self._finish_initialising()
        return result

    def array(self, data: Any, dtype: Any = None, *, memory: MemoryKind = "device") -> Array:
        """A copy of an array or a nested list. Only NumPy's arrays and lists are converted to `dtype`."""
        if isinstance(data, np.ndarray) or not hasattr(data, "__dlpack__"):
            data = np.asanyarray(data, None if dtype is None else dtype_name(dtype), order="C")
        view = view_of(data, "data")
        result = self.empty(
            view.shape, dtype_name(view.dtype, "the dtype of data") if dtype is None else dtype, memory=memory
        )
        view.require_dtype(result.dtype).require_contiguous()
        copy(result, data)
        self._finish_initialising()
        return result

    def _finish_initialising(self) -> None:
        """So that a new array is ready for any stream."""
        stream = self._stream_or_default()
        if not stream.is_capturing:
            stream.synchronize()

    def stream(self, other: object = None) -> Stream:
        """A new stream, or a wrapper of another library's stream or of a native handle."""
        if other is None:
            return Stream(self, _core.stream_create(self._handle))
        if isinstance(other, Stream):
            if other.device is not self:
                raise ArgumentError(f"the stream belongs to {other.device.id}, and must belong to {self.id}")
            return other
        native = _libraries.native_stream(other)
        if native == 0 or (native == _CUDA_LEGACY_STREAM and self.info.backend == "cuda"):
            return self.default_stream
        return Stream(self, _core.stream_wrap(self._handle, native), other)

    def _chosen_stream(self, stream: object) -> Stream | None:
        return self._entered_stream.get() if stream is None else self.stream(stream)

    def _stream_or_default(self, stream: object = None) -> Stream:
        return self._chosen_stream(stream) or self.default_stream

    def capture(self) -> Graph:
        """For `with device.capture() as graph:`."""
        return Graph(self)

    def synchronize(self) -> None:
        """Waits for all streams, other libraries' too."""
        _core.device_sync(self._handle)

    def collect(self) -> None:
        """Unloads the modules that have been dropped. No graph of another library may still use them."""
        free_unused(self)
        _core.device_collect(self._handle)

    @property
    def free_bytes(self) -> int:
        return _core.device_memory(self._handle)

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (self.id,)

    def __repr__(self) -> str:
        return f"<polyfat.Device {self.id}: {self.info.name}>"


_runtime = _core.runtime_create()
_opened: dict[str, Device] = {}


def _start_anew() -> None:
    """A forked child cannot use its parent's handles, but can open the drivers that survive a fork."""
    global _runtime
    _runtime = _core.runtime_create()
    _opened.clear()


os.register_at_fork(after_in_child=_start_anew)


def devices() -> list[DeviceInfo]:
    """All devices, best first. None is opened."""
    return [_info_of(fields) for fields in _core.runtime_devices(_runtime)]


def device(which: object = "best", *, require_gpu: bool = False) -> Device:
    """Opens "best", a backend's best ("cuda", "hip", "cpu", "opencl"), an id such as "cuda:1", a UUID or a DeviceInfo."""
    name = which.id if isinstance(which, Device | DeviceInfo) else str(which)
    if name not in _opened or require_gpu:
        handle = _core.device_open(_runtime, name, require_gpu)
        info = _info_of(_core.device_info(handle))
        _opened[name] = _opened.get(info.id) or _opened.setdefault(info.id, Device(handle, info))
    return _opened[name]
