"""Reading and editing fatbins, which needs no device."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any, Literal, TypeAlias

from . import _core
from ._errors import ArgumentError, choose

Path: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = "Path | bytes | bytearray | memoryview | Fatbin"
Format = Literal["pfat", "nvfatbin", "bundle"]
Compression = Literal["default", "none", "fast", "best"]
_REPLACE, _KEEP_DUPLICATE = 1, 2


@dataclass(frozen=True)
class Signature:
    """A kernel's symbol, and its parameters in the words of Kernel.expect."""

    name: str
    types: tuple[str, ...]
    sizes: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(self.types)})"


def signature_of(name: str, params: Sequence[tuple[str, int]]) -> Signature:
    types = tuple(f"struct:{size}" if word == "struct" else word for word, size in params)
    return Signature(name, types, tuple(size for _, size in params))


@dataclass(frozen=True)
class Image:
    index: int
    unit: str
    kind: str
    target: str
    label: str
    options: str
    size: int
    stored_size: int


def _encode(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if not encoded or 0 in encoded:
        raise ArgumentError(f"{path!r} is no file's name")
    return encoded


class Fatbin:
    """A .pfat, a vendor's container, a host library or a bare image. Another Fatbin is copied, and no source gives an empty one."""

    def __init__(self, source: Source | None = None, *, deep: bool = False) -> None:
        self._lock = threading.RLock()
        if source is None:
            self._handle = _core.fatbin_create()
        elif isinstance(source, Fatbin):
            with source._lock:
                self._handle = copy_of(source._handle)._handle
        elif isinstance(source, bytes | bytearray | memoryview):
            self._handle = _core.fatbin_open(bytes(source), False, deep)
        else:
            self._handle = _core.fatbin_open(_encode(source), True, deep)

    @property
    def images(self) -> list[Image]:
        """An edit numbers them anew."""
        with self._lock:
            return [Image(*fields) for fields in _core.fatbin_images(self._handle)]

    @property
    def units(self) -> list[str]:
        return list(dict.fromkeys(image.unit for image in self.images))

    def _index(self, image: Image) -> int:
        if _core.fatbin_image(self._handle, image.index) != astuple(image):
            raise ArgumentError(f"{image} is not in this fatbin; after an edit, take it from `images` again")
        return image.index

    def read(self, image: Image) -> bytes:
        with self._lock:
            return _core.fatbin_read(self._handle, self._index(image))

    def kernels(self, image: Image) -> list[Signature]:
        with self._lock:
            return [
                signature_of(*kernel) for kernel in _core.fatbin_kernels(self._handle, self._index(image))
            ]

    def verify(self) -> None:
        with self._lock:
            _core.fatbin_verify(self._handle)

    def add(
        self,
        source: Source,
        *,
        unit: str | None = None,
        target: str | None = None,
        label: str | None = None,
        options: str | None = None,
        types: str | None = None,
        replace: bool = False,
    ) -> None:
        """Adds an image or a container, as `polyfat add` does. `types` is such as "scale(f32*, f32, i32)"."""
        other = Fatbin(source)
        with self._lock:
            _core.fatbin_add(
                self._handle, other._handle, _REPLACE * replace, unit, target, label, options, types
            )

    def remove(self, what: Image | str, *, unit: str | None = None) -> None:
        """Removes one image, or those for a target."""
        with self._lock:
            if isinstance(what, Image):
                _core.fatbin_remove_image(self._handle, self._index(what))
            else:
                _core.fatbin_remove_target(self._handle, unit, what)

    def _write(self, path: bytes, format: Format, compression: Compression, unit: str | None) -> bytes:
        form = choose("format", format, {"pfat": 0, "nvfatbin": 1, "bundle": 2})
        level = choose("compression", compression, {"default": 0, "none": 1, "fast": 2, "best": 3})
        with self._lock:
            return _core.fatbin_write(self._handle, path, form, level, unit)

    def save(
        self,
        path: Path,
        *,
        format: Format = "pfat",
        compression: Compression = "default",
        unit: str | None = None,
    ) -> None:
        """Replaces the file atomically."""
        self._write(_encode(path), format, compression, unit)

    def to_bytes(
        self, *, format: Format = "pfat", compression: Compression = "default", unit: str | None = None
    ) -> bytes:
        return self._write(b"", format, compression, unit)

    def __reduce__(self) -> tuple[Any, ...]:
        return Fatbin, (self.to_bytes(compression="fast"),)

    def __repr__(self) -> str:
        return f"<polyfat.Fatbin of {len(self.images)} images>"


def copy_of(handle: _core.Handle) -> Fatbin:
    fatbin = Fatbin()
    _core.fatbin_add(fatbin._handle, handle, _KEEP_DUPLICATE, None, None, None, None, None)
    return fatbin
