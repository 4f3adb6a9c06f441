"""The arrays of one operation, and the order of its work among theirs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from . import _core, _libraries
from ._view import HOST, View, place_name

if TYPE_CHECKING:
    from ._device import Device
    from ._streams import Stream


def view_of(array: Any, name: str) -> View:
    return array._view(name) if isinstance(array, _core.Memory) else _libraries.view_of(array, name)  # type: ignore[attr-defined]


class Operands:
    """Work that is enqueued on `stream` within its `with` block is in order on every array's own stream.

    The stream is the one that was named or entered, or else the first that an array's library has made current. An
    array on another stream is joined by events, before and after. For one that has none, the block ends by waiting.
    """

    def __init__(
        self, device: Device, stream: object, arrays: Mapping[str, Any], allow_host: bool = False
    ) -> None:
        self.device = device
        self._allow_host = allow_host
        self._chosen = device._chosen_stream(stream)
        self._arrays: list[tuple[str, Any]] = []
        self._owners: list[object] = []  # they keep the views' memory alive
        self._streams: dict[int, Stream] = {}
        self._needs_wait = False
        self.views = {name: self._admit(array, name) for name, array in arrays.items() if array is not None}
        others = (stream for stream in self._streams.values() if stream is not device.default_stream)
        self.stream: Stream = self._chosen or next(others, device.default_stream)

    def __getitem__(self, name: str) -> View:
        return self.views[name]

    def _admit(self, array: Any, name: str) -> View:
        device = self.device
        if isinstance(array, _core.Memory):
            view: View = array._view_for(device, name, self._allow_host)  # type: ignore[attr-defined]
            stream: Stream | None = self._chosen or device.default_stream
        else:
            view = _libraries.view_of(array, name)
            if view.place != device._place and not (self._allow_host and view.place == HOST):
                raise view.refuse(f"is on {place_name(view.place)}, and must be on {device.id}")
            native = _libraries.current_stream(array, view.place)
            self._needs_wait |= native is None
            # DLPack has an array that names no stream ready on the default one.
            stream = None if view.place == HOST else device.stream(native or 0)
        if stream:
            self._streams.setdefault(stream.native, stream)
        self._arrays.append((name, array))
        self._owners.append(view.owner)
        return view

    def add(self, array: Any, name: str) -> View:
        """Takes a result or a workspace too, before the block is entered."""
        self.views[name] = self._admit(array, name)
        return self.views[name]

    def __enter__(self) -> Self:
        self._streams.pop(self.stream.native, None)
        # A capture can neither wait nor depend on work outside it. The graph's launches do both instead.
        if (self._streams or self._needs_wait or self.device._captures) and self.stream.is_capturing:
            self._streams, self._needs_wait = {}, False
            for graph in self.device._captures:
                graph._keep(self._arrays)
        for other in self._streams.values():
            self.stream.wait(other)
        return self

    def __exit__(self, *_: object) -> None:
        for other in self._streams.values():
            other.wait(self.stream)
        if self._needs_wait:
            self.stream.synchronize()
