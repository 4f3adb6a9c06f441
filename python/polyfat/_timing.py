"""Timing work by the device's clock."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

from ._device import Device
from ._errors import ArgumentError


@dataclass(frozen=True)
class Timing:
    samples_ms: tuple[float, ...]

    @property
    def median_ms(self) -> float:
        return statistics.median(self.samples_ms)

    @property
    def least_ms(self) -> float:
        return min(self.samples_ms)

    def __repr__(self) -> str:
        return f"<polyfat.Timing: median {self.median_ms:.4g} ms, least {self.least_ms:.4g} ms, {len(self.samples_ms)} runs>"


def measure(
    work: Callable[[], object],
    device: Device,
    *,
    runs: int = 100,
    warmup: int = 3,
    cold: bool = False,
    stream: object = None,
) -> Timing:
    """Times each of `runs` calls of `work` between two events. With `cold`, the L2 cache is overwritten before each."""
    if runs < 1:
        raise ArgumentError(f"runs is {runs}, and must be at least 1")
    filler = device.empty(2 * device.info.l2_bytes, "uint8") if cold else None
    with device._stream_or_default(stream) as timed:
        for _ in range(warmup):
            work()
        pairs = []
        for _ in range(runs):
            if filler is not None:
                filler.clear()
            start = timed.record()
            work()
            pairs.append((start, timed.record()))
    return Timing(tuple(end.ms_since(start) for start, end in pairs))
