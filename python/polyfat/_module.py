"""Modules and their kernels."""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, SupportsIndex

from . import _core
from ._arguments import is_array_for, pack_array, pack_value
from ._array import Array, Shape
from ._dtypes import DTYPE_OF_WORD, DTYPES
from ._errors import ArgumentError, Status
from ._fatbin import Fatbin, Signature, copy_of, signature_of
from ._libraries import current_stream
from ._operands import Operands

if TYPE_CHECKING:
    from ._device import Device

_POINTER = 64
_COOPERATIVE, _EARLY = 1, 2


@dataclass(frozen=True)
class Report:
    """Which image a kernel came from, why, and what its load cost."""

    unit: str
    target: str
    reasons: str
    log: str
    cache_hit: bool
    decode_ms: float
    cache_ms: float
    compile_ms: float
    driver_ms: float


@dataclass(frozen=True)
class KernelInfo:
    warp_size: int
    max_block_threads: int
    static_shared_bytes: int
    max_dynamic_shared_bytes: int
    registers: int
    local_bytes: int


@dataclass(frozen=True)
class Tuning:
    """The winner of `polyfat tune`. Its grid is for the sizes that it was tuned on."""

    model: str
    defines: dict[str, str]
    grid: tuple[int, int, int]
    block: tuple[int, int, int]
    shared_bytes: int
    run_ms: float
    cluster: tuple[int, int, int] | None = None
    cooperative: bool = False
    early: bool = False


def _completed(shape: tuple[int, int, int]) -> tuple[int, int, int]:
    """C may leave sizes out at the end, as zeros. To Python those would mean an empty launch."""
    x, y, z = shape
    return shape if z or not x else (x, y or 1, 1)


def _sizes(name: str, shape: Any) -> tuple[int, ...]:
    with contextlib.suppress(TypeError):
        sizes = tuple(map(operator.index, shape if isinstance(shape, Sequence) else (shape,)))
        if 1 <= len(sizes) <= 3 and all(0 <= size < 2**32 for size in sizes):
            return (*sizes, 1, 1)[:3] if all(sizes) else (0, 1, 1)  # C takes a last size of 0 for 1
    raise ArgumentError(
        f"the {name} is {shape!r}, and must be one to three whole numbers from 0 to 2**32 - 1"
    )


def _type_number(word: str) -> int:
    """Its pfat_type; 0 for those that only Python packs."""
    element = DTYPE_OF_WORD.get(word.removesuffix("*"))
    return (DTYPES[element].number if element else 0) + _POINTER * word.endswith("*")


class Kernel(_core.Launcher):
    """Launch it as kernel[grid, block](arguments...) or kernel[grid, block, shared_bytes, stream](arguments...)."""

    def __init__(self, module: _Loaded, handle: _core.Handle, signature: Signature | None = None) -> None:
        own_signature, self._unit, info = _core.kernel_info(handle)
        self.device = module.device
        self.signature = signature or signature_of(*own_signature)
        self.info = KernelInfo(*info)
        self._module, self._handle = module, handle
        self._names = [f"argument {i + 1} of {self.signature}" for i in range(len(self.signature.types))]
        types = self.signature.types
        self._required = len(types) - (types[-1:] == ("local",))
        super().__init__(
            handle,
            self.device.default_stream._handle,
            self.device._entered_stream.get,
            self.device._place,
            bytes(map(_type_number, types[: self._required])),
        )

    @property
    def report(self) -> Report:
        return Report(*_core.module_report(self._module.handle, self._unit))

    @property
    def tuning(self) -> Tuning | None:
        """What its image was tuned with, which may differ from one machine to the next."""
        if (fields := _core.kernel_tuning(self._handle)) is None:
            return None
        model, lines, grid, block, shared_bytes, run_ms, cluster, flags = fields
        return Tuning(
            model,
            dict(line.partition("=")[::2] for line in lines.splitlines()),
            _completed(grid),
            _completed(block),
            shared_bytes,
            run_ms,
            cluster=_completed(cluster) if any(cluster) else None,
            cooperative=bool(flags & _COOPERATIVE),
            early=bool(flags & _EARLY),
        )

    def expect(self, types: str) -> Kernel:
        """Checks types such as "f32*, f32, i32", and gives a kernel that has them where its own are unknown."""
        _core.kernel_expect(self._handle, types)
        merged = list(self.signature.types)
        for i, word in enumerate("".join(types.split()).split(",")):
            if word and (merged[i] == "?" or (merged[i] == "void*" and word != "?")):
                merged[i] = word
        return Kernel(self._module, self._handle, replace(self.signature, types=tuple(merged)))

    def configure(
        self,
        grid: Shape,
        block: Shape,
        shared_bytes: SupportsIndex = 0,
        stream: object = None,
        *,
        cluster: Shape | None = None,
        cooperative: bool = False,
        early: bool = False,
    ) -> _core.Launch:
        return self._bind(
            _sizes("grid", grid),
            _sizes("block", block),
            (0, 0, 0) if cluster is None else _sizes("cluster", cluster),
            _sizes("size of shared memory", [shared_bytes])[0],
            _COOPERATIVE * cooperative | _EARLY * early,
            stream,
        )

    def cover(
        self, threads: int, block: int = 256, shared_bytes: int = 0, stream: object = None
    ) -> _core.Launch:
        """One dimension, with at least that many threads."""
        if threads < 0:
            raise ArgumentError(f"threads is {threads}, and must be at least 0")
        return self.configure(-(-threads // (block or 1)), block, shared_bytes, stream)

    def _current_stream(self, array: Any) -> int | None:
        return current_stream(array, self.device._place)

    def _subscript(self, key: Any) -> _core.Launch:
        if not isinstance(key, tuple) or not 2 <= len(key) <= 4:
            raise ArgumentError("write kernel[grid, block], or kernel[grid, block, shared_bytes, stream]")
        return self.configure(*key)

    def _launch(self, launch: _core.Launch, stream: object, values: tuple[Any, ...]) -> None:
        signature = self.signature
        if len(values) not in (self._required, len(signature.types)):
            raise ArgumentError(
                f"{signature} takes {self._required} arguments, but {len(values)} were given", Status.LAUNCH
            )
        params = list(zip(signature.types, signature.sizes, values, self._names, strict=False))
        operands = Operands(
            self.device,
            stream,
            {name: value for word, size, value, name in params if is_array_for(word, size, value)},
        )
        packed = tuple(
            pack_array(word, operands[name])
            if name in operands.views
            else pack_value(word, size, value, name)
            for word, size, value, name in params
        )
        with operands:
            launch._enqueue(operands.stream._handle, packed)

    def __reduce__(self) -> tuple[Any, ...]:
        module = Module(self.device, self._module.handle, self._module.image)
        return _restore_kernel, (module, self.report.unit, self.signature)

    def __repr__(self) -> str:
        return f"<polyfat.Kernel {self.signature} on {self.device.id}>"


def _restore_kernel(module: Module, unit: str, signature: Signature) -> Kernel:
    return module.kernel(signature.name, unit=unit).expect(", ".join(signature.types))


@dataclass(frozen=True)
class _Loaded:
    """What a module shares with its kernels. They do not refer to the module itself, which keeps them."""

    device: Device
    handle: _core.Handle
    image: str | None


class Module:
    """A fatbin on a device, from Device.load or compile. module["name"] is one of its kernels."""

    def __init__(self, device: Device, handle: _core.Handle, image: str | None = None) -> None:
        self.device = device
        self._loaded = _Loaded(device, handle, image)
        self._kernels: dict[str, Kernel] = {}

    def kernel(self, name: str, *, unit: str | None = None) -> Kernel:
        """By its symbol, or as people write it: "tile<16>"."""
        return Kernel(self._loaded, _core.module_kernel(self._loaded.handle, unit, name))

    def __getitem__(self, name: str) -> Kernel:
        try:
            return self._kernels[name]
        except KeyError:
            pass
        return self._kernels.setdefault(name, self.kernel(name))

    def variable(self, name: str, dtype: Any = "uint8", *, unit: str | None = None) -> Array:
        """A __device__ or __constant__ variable."""
        address, size = _core.module_global(self._loaded.handle, unit, name)
        return Array(self.device, (size,), "uint8", "device", address, self).view(dtype=dtype)

    @property
    def fatbin(self) -> Fatbin:
        """A copy of what it was loaded from, or of what was compiled."""
        return copy_of(_core.module_fatbin(self._loaded.handle))

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(self.device.load, image=self._loaded.image), (self.fatbin,)

    def __repr__(self) -> str:
        return f"<polyfat.Module on {self.device.id}>"
