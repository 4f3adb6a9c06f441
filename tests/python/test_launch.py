"""Arguments and shapes. What the C short cut takes, Python's own rules must take alike."""

import ctypes
from typing import Any

import numpy as np
import pytest

import polyfat
from polyfat import ArgumentError, Device, Module


@pytest.mark.parametrize(
    "convert", [lambda value: value, lambda value: np.array(value)[()]], ids=["C", "Python"]
)
def test_numbers_arrive(device: Device, kernels: Module, convert: Any) -> None:
    out = device.zeros(7, "float64")
    values = [True, -128, 65535, -(2**31), -(2**53), 0.15625, 1e300]
    kernels["numbers"][1, 1](out, *map(convert, values))
    assert out.tolist() == values


class Line(ctypes.Structure):
    _fields_ = (("slope", ctypes.c_double), ("offset", ctypes.c_int))


@pytest.mark.parametrize("line", [Line(0.5, 3), bytes(Line(0.5, 3)), np.array((0.5, 3), np.dtype(Line))[()]])
def test_halves_structs_and_null_arrive(device: Device, kernels: Module, line: Any) -> None:
    out = device.zeros(5, "float64")
    kernels["oddities"][1, 1](out, 1.5, 1 + 3 * 2**-8, line, None, 2**64 - 1)
    assert out.tolist() == [1.5, 1 + 2**-6, 3.5, 1, 15]


@pytest.mark.parametrize(
    ("place", "value", "complaint"),
    [
        (1, 1, "must be a bool"),
        (2, 128, "does not fit i8"),
        (3, -1, "does not fit u16"),
        (4, 2**31, "does not fit i32"),
        (4, 2.0, "must be an integer"),
        (5, 2**63, "does not fit i64"),
        (6, 1e39, "does not fit f32"),
        (7, "1", "must be a number"),
        (0, 4096, "must be an array"),
        (0, [1.0], "must be an array"),
    ],
)
def test_a_bad_value_is_named(
    device: Device, kernels: Module, place: int, value: Any, complaint: str
) -> None:
    out = device.zeros(7, "float64")
    values = [out, True, 1, 1, 1, 1, 1.0, 1.0]
    values[place] = value
    with pytest.raises(ArgumentError, match=f"argument {place + 1} of numbers.*{complaint}"):
        kernels["numbers"][1, 1](*values)
    assert not out.numpy().any()


@pytest.mark.parametrize(
    ("array", "complaint"),
    [
        (np.ones(4), "dtype float64, and must have float32"),
        (np.ones(8, "float32")[::2], "must be contiguous"),
        (np.ones(4, "float32")[::-1], "must be contiguous"),
        (np.ones((2, 2), "float32").T, "must be contiguous"),
        (np.ones(4, ">f4"), "no kernel can read"),
        (np.ma.ones(4, "float32"), "no kernel can read"),
        (np.ones(17, "uint8")[1:].view("float32"), "not aligned"),
    ],
)
def test_a_bad_array_is_named(cpu_kernels: Module, array: Any, complaint: str) -> None:
    good = np.ones(4, "float32")
    with pytest.raises(ArgumentError, match=f"argument 2 of add.*{complaint}"):
        cpu_kernels["add"][1, 4](good, array, good, 4)


def test_memory_that_the_kernel_cannot_use_is_named(device: Device, kernels: Module) -> None:
    scale = kernels["scale"][1, 4]
    with pytest.raises(ArgumentError, match=r"argument 1 .* dtype int32"):
        scale(device.zeros(4, "int32"), 2.0, 4)
    with pytest.raises(ArgumentError, match=r"argument 1 .* pinned"):
        scale(device.zeros(4, memory="pinned"), 2.0, 4)
    if device.info.is_gpu:
        with pytest.raises(ArgumentError, match=f"argument 1 .* is on cpu:0, and must be on {device.id}"):
            scale(np.ones(4, "float32"), 2.0, 4)
        with pytest.raises(ArgumentError, match=r"argument 1 .* belongs to cpu:0"):
            scale(polyfat.device("cpu").zeros(4), 2.0, 4)


def test_numpy_arrays_change_in_place_before_the_call_returns(cpu_kernels: Module) -> None:
    a, total = np.arange(64, dtype="float32"), np.zeros((8, 8), "float32")
    cpu_kernels["add_late"].cover(64)(a, a, total, 64, 100_000)
    assert (total.ravel() == 2 * a).all()


def test_shapes(device: Device, kernels: Module) -> None:
    out = device.zeros(6, "uint32")
    kernels["shape"][(2, 3), (4, 1, 2)](out)
    assert out.tolist() == [2, 3, 1, 4, 1, 2]
    kernels["shape"][np.int64(5), [2, 2]](out)
    assert out.tolist() == [5, 1, 1, 2, 2, 1]
    for empty in (0, (3, 0), (3, 3, 0)):
        kernels["shape"][empty, 1](out)
    assert out.tolist() == [5, 1, 1, 2, 2, 1]


@pytest.mark.parametrize(
    "key", [1, (1,), (-1, 1), (2**32 + 1, 1), (1.0, 1), ((1, 1, 1, 1), 1), ((), 1), (1, 1, -1)]
)
def test_a_bad_shape_is_refused(cpu_kernels: Module, key: Any) -> None:
    with pytest.raises(ArgumentError, match="grid|shared"):
        cpu_kernels["shape"][key]


def test_a_bad_launch_is_refused(device: Device, kernels: Module) -> None:
    x = device.zeros(4)
    with pytest.raises(ArgumentError, match="takes 3 arguments, but 2"):
        kernels["scale"][1, 4](x, 2.0)
    with pytest.raises(polyfat.Error, match="too large") as caught:
        kernels["scale"][1, 4096](x, 2.0, 4)
    assert caught.value.status == polyfat.Status.LAUNCH
    with pytest.raises(polyfat.Error, match="no threads"):
        kernels["scale"][1, (4, 0)](x, 2.0, 4)


def test_dynamic_shared_memory(device: Device, kernels: Module) -> None:
    x = device.array(range(64), "float32")
    kernels["reverse"][1, 64, 256](x)
    assert x.tolist() == list(range(63, -1, -1))
    assert kernels["reverse"].configure(1, 64, 256).occupancy() >= 1


def test_covering_a_negative_count_is_refused(cpu_kernels: Module) -> None:
    with pytest.raises(ArgumentError, match="threads is -1"):
        cpu_kernels["scale"].cover(-1)
