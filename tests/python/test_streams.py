"""Streams, events, graphs and timing."""

import gc

import numpy as np
import pytest

import polyfat
from polyfat import Device, Error, Module, Status

STEPS = 2_000_000


def test_an_event_orders_two_streams(device: Device, kernels: Module) -> None:
    first, second = device.stream(), device.stream()
    one, total = device.array([1], "float32"), device.zeros(1)
    start = first.record()
    kernels["add_late"][1, 1, 0, first](one, one, total, 1, STEPS)
    end = first.record()
    second.wait(end)
    with second:
        kernels["scale"][1, 1](total, 3.0, 1)
        assert total.tolist() == [6]
    assert end.is_done()
    assert second.is_done()
    assert end.ms_since(start) > 0


def test_an_array_is_freed_after_its_work(device: Device, kernels: Module) -> None:
    one, total, stream = device.array([1], "float32"), device.zeros(1), device.stream()
    large = device.array(np.ones(1 << 20, "float32"))
    with stream:
        kernels["add_late"][1, 1](one, one, total, 1, STEPS)
        kernels["add"][1, 1](large, total, total, 1)
        del large
        assert total.tolist() == [3]


def test_a_graph_keeps_its_arrays_and_kernels(device: Device, kernels: Module) -> None:
    total, step = device.zeros(1), device.array([2], "float32")
    add = device.load(kernels.fatbin)["add"]
    with device.capture() as graph:
        add[1, 1](total, step, total, 1)
        del step
    del add
    gc.collect()
    device.collect()
    other = device.array([100], "float32")  # it would take the place of `step`
    assert total.tolist() == [0]
    for _ in range(3):
        graph.launch()
    assert (total.tolist(), other.tolist()) == ([6], [100])


def test_a_graph_of_numpy_arrays_waits(cpu_kernels: Module) -> None:
    x = np.ones(1, "float32")
    with cpu_kernels.device.capture() as graph:
        cpu_kernels["add_late"][1, 1](x, x, x, 1, STEPS)
    graph.launch()
    assert x[0] == 2


def test_waiting_within_a_capture_is_an_error(device: Device) -> None:
    x = device.zeros(1)
    with pytest.raises(Error) as caught, device.capture() as graph:
        x.numpy()
    assert caught.value.status == Status.BUSY
    with pytest.raises(Error, match="empty"):
        graph.launch()
    assert x.tolist() == [0]


def test_measuring_runs_the_work_each_time(device: Device, kernels: Module) -> None:
    total, one = device.zeros(1), device.array([1], "float32")
    timing = polyfat.measure(
        lambda: kernels["add"][1, 1](total, one, total, 1), device, runs=5, warmup=2, cold=True
    )
    assert (total.tolist(), len(timing.samples_ms)) == ([7], 5)
    assert 0 <= timing.least_ms <= timing.median_ms
