"""polyfat's own arrays."""

import gc
import itertools
import weakref
from typing import Any

import numpy as np
import pytest

import polyfat
from polyfat import ArgumentError, Device, Module


@pytest.mark.parametrize("memory", ["device", "managed", "pinned", "mapped"])
@pytest.mark.parametrize("shape", [(), (0, 3), (5,), (2, 3, 4)])
def test_a_round_trip(device: Device, memory: Any, shape: tuple[int, ...]) -> None:
    data = np.random.default_rng(1).integers(1, 100, shape, "int16")
    array = device.array(data, memory=memory)
    np.testing.assert_array_equal(array.numpy(), data, strict=True)
    np.testing.assert_array_equal(np.asarray(array), data, strict=True)
    array.clear()
    assert not array.numpy().any()


@pytest.mark.parametrize("memory", ["managed", "mapped"])
def test_the_host_and_kernels_share_memory(device: Device, kernels: Module, memory: Any) -> None:
    array = device.zeros(4, memory=memory)
    shared = np.asarray(array)
    shared[:] = 3
    kernels["scale"][1, 4](array, 2.0, 4)
    device.synchronize()
    assert shared.tolist() == [6] * 4


def test_slices_and_views_share_memory(device: Device, kernels: Module) -> None:
    array = device.array(np.ones((3, 2), "float32"))
    kernels["scale"][1, 2](array[1:2], 5.0, 2)
    assert array.view(6).tolist() == [1, 1, 5, 5, 1, 1]
    assert array[-1:].view(dtype="uint32").tolist() == [0x3F800000] * 2
    with pytest.raises(ArgumentError, match="cannot be viewed"):
        array.view(7)


def test_a_borrower_keeps_the_array(device: Device) -> None:
    array = device.array([1, 2], "int32", memory="pinned")
    borrowed, alive = np.from_dlpack(array), weakref.ref(array)
    assert borrowed.ctypes.data == array.address
    array.__dlpack__()  # a capsule that nobody takes
    del array
    gc.collect()
    assert alive() is not None
    assert borrowed.tolist() == [1, 2]
    del borrowed
    assert alive() is None


def test_copies_between_all_kinds(device: Device) -> None:
    data = np.arange(6, dtype="float32")
    cpu = polyfat.device("cpu")
    result = np.zeros_like(data)
    chain = [data, device.empty(6, memory="pinned"), device.empty(6), device.empty(6), cpu.empty(6), result]
    for source, to in itertools.pairwise(chain):
        polyfat.copy(to, source)
    assert result.tolist() == data.tolist()


def test_bad_copies_and_shapes_are_refused(device: Device) -> None:
    array = device.zeros(4)
    with pytest.raises(ArgumentError, match="`source` has the shape"):
        polyfat.copy(array, np.ones(5, "float32"))
    with pytest.raises(ArgumentError, match="`source` has the dtype"):
        polyfat.copy(array, np.ones(4, "int32"))
    with pytest.raises(ArgumentError, match="`to` is read-only"):
        polyfat.copy(np.frombuffer(bytes(16), "float32"), array)
    for shape in (-1, (2**40, 2**40), 1.5):
        with pytest.raises(ArgumentError, match="the shape"):
            device.empty(shape)  # type: ignore[arg-type]
    with pytest.raises(ArgumentError, match="dtype"):
        device.empty(1, "complex64")
    with pytest.raises(polyfat.Error) as caught:
        device.empty(2**60, "uint8")
    assert caught.value.status == polyfat.Status.OUT_OF_DEVICE_MEMORY
