"""Streams, events and graphs."""

from __future__ import annotations

from collections.abc import Iterable
from contextvars import ContextVar, Token
from typing import TYPE_CHECKING, Any, Self

from . import _core
from ._errors import Error
from ._operands import Operands

if TYPE_CHECKING:
    from ._device import Device

_entries: ContextVar[tuple[Token[Stream | None], ...]] = ContextVar("entries", default=())


class Stream:
    """Runs work in order. Within its `with` block it takes the device's work that names no stream."""

    def __init__(self, device: Device, handle: _core.Handle, owner: object = None) -> None:
        self.device = device
        self.native = _core.stream_native(handle)
        self._handle = handle
        self._owner = owner

    @property
    def _direct_handle(self) -> _core.Handle | None:
        """For launches that bypass Python, which they cannot do while a graph may need to keep their arrays."""
        return None if self.device._captures else self._handle

    @property
    def is_capturing(self) -> bool:
        return _core.stream_is_capturing(self._handle)

    def synchronize(self) -> None:
        _core.stream_sync(self._handle)

    def is_done(self) -> bool:
        return _core.stream_query(self._handle)

    def record(self) -> Event:
        """An event for the work that the stream has now."""
        event = Event(_core.event_create(self.device._handle))
        _core.event_record(event._handle, self._handle)
        return event

    def wait(self, other: Event | Stream) -> None:
        """Makes later work wait for an event, or for the work that another stream has now."""
        _core.stream_wait(self._handle, (other if isinstance(other, Event) else other.record())._handle)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.native

    def __enter__(self) -> Self:
        _entries.set((*_entries.get(), self.device._entered_stream.set(self)))
        return self

    def __exit__(self, *_: object) -> None:
        *outer, token = _entries.get()
        _entries.set(tuple(outer))
        token.var.reset(token)

    def __repr__(self) -> str:
        return f"<polyfat.Stream {self.native:#x} of {self.device.id}>"


class Event:
    """A point in a stream, from Stream.record."""

    def __init__(self, handle: _core.Handle) -> None:
        self._handle = handle

    def synchronize(self) -> None:
        _core.event_sync(self._handle)

    def is_done(self) -> bool:
        return _core.event_query(self._handle)

    def ms_since(self, start: Event) -> float:
        """Waits for both events, and gives the device's time between them."""
        return _core.event_elapsed(start._handle, self._handle)


class Graph:
    """Records the work in its `with` block, and keeps that work's arrays and kernels."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.stream = device.stream()
        self._arrays: dict[int, tuple[str, Any]] = {}
        self._handle: _core.Handle | None = None

    def _keep(self, arrays: Iterable[tuple[str, Any]]) -> None:
        self._arrays.update((id(array), (name, array)) for name, array in arrays)

    def __enter__(self) -> Self:
        _core.capture_begin(self.stream._handle)
        self._handle, self._arrays = None, {}
        self.device._captures.append(self)
        self.stream.__enter__()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        self.stream.__exit__()
        self.device._captures.remove(self)
        try:
            handle = _core.capture_end(self.stream._handle)
        except Error:
            if not failure:  # otherwise the block's own exception is the cause, and is raised instead
                raise
        if not failure:
            self._handle = handle

    def launch(self, stream: object = None) -> None:
        if self._handle is None:
            raise Error("the graph is empty: its capture has not ended, or failed")
        arrays = {f"{name} ({key:#x})": array for key, (name, array) in self._arrays.items()}
        with Operands(self.device, stream, arrays, allow_host=True) as operands:
            _core.graph_launch(self._handle, operands.stream._handle)
