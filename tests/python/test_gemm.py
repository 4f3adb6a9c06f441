"""The INT8 layer, against NumPy."""

from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import polyfat
from polyfat import ArgumentError, Device

random = np.random.default_rng(0)


def some_bytes(*shape: int) -> Any:
    return random.integers(-128, 128, shape, "int8")


def some_floats(*shape: int) -> Any:
    return random.standard_normal(shape, "float32")


def exact(a: Any, b: Any) -> Any:
    return a.astype("int32") @ b.astype("int32")


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((33, 70), (70, 17)),
        ((5, 9), (9, 1)),
        ((1, 1), (1, 6)),
        ((3, 4, 20), (3, 20, 5)),
        ((3, 4, 20), (20, 5)),
        ((4, 20), (3, 20, 5)),
        ((4, 0), (0, 5)),
        ((0, 4), (4, 5)),
        ((0, 2, 4), (4, 5)),
    ],
)
def test_matmul(device: Device, left: tuple[int, ...], right: tuple[int, ...]) -> None:
    a, b = some_bytes(*left), some_bytes(*right)
    assert_array_equal(polyfat.matmul(device.array(a), device.array(b)).numpy(), exact(a, b), strict=True)


def test_matmul_takes_views() -> None:
    a, b, out = some_bytes(20, 50)[::2, 3:43], some_bytes(7, 64)[:, :40].T, np.zeros((10, 9), "int32")
    polyfat.matmul(a, b, out=out[:, 1:8])
    assert_array_equal(out, np.pad(exact(a, b), ((0, 0), (1, 1))))
    shared = np.broadcast_to(b, (2, 40, 7))
    assert_array_equal(polyfat.matmul(a, shared), exact(a, shared))


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-5), ("float16", 2e-3)])
def test_a_layer_from_floats(device: Device, dtype: str, tolerance: float) -> None:
    x, residual = some_floats(2, 5, 96).astype(dtype), some_floats(2, 5, 24).astype(dtype)
    original, bias = some_floats(24, 96), some_floats(24).astype(dtype)
    weights, scales = polyfat.quantize(device.array(original))
    assert_allclose(weights.numpy() * scales.numpy()[:, None], original, atol=scales.numpy().max() * 0.501)
    y = polyfat.linear(
        device.array(x),
        weights,
        scales,
        device.array(bias),
        activation="relu",
        residual=device.array(residual),
    )
    rounded, x_scales = (part.numpy() for part in polyfat.quantize(device.array(x)))
    products = exact(rounded, weights.numpy().T) * x_scales[..., None] * scales.numpy()
    assert y.dtype == dtype
    assert_allclose(y.numpy(), np.maximum(products + bias, 0) + residual, tolerance, tolerance)


def test_a_layer_from_bytes_with_zero_points(device: Device) -> None:
    x, weights, zeros = some_bytes(6, 40), some_bytes(9, 40), np.arange(6, dtype="int32")
    y = polyfat.linear(
        device.array(x),
        device.array(weights),
        x_zeros=device.array(zeros),
        x_scales=device.array(0.5, "float32"),
    )
    assert_array_equal(y.numpy(), exact(x - zeros[:, None], weights.T) * 0.5)


@pytest.mark.parametrize("bits", [8, 4])
def test_experts(device: Device, bits: int) -> None:
    x, weights, scales = some_bytes(7, 256), some_bytes(3, 8, 256) // 16, some_floats(3, 8)
    stored = polyfat.pack_int4(device.array(weights)) if bits == 4 else device.array(weights)
    y = polyfat.linear(
        device.array(x), stored, device.array(scales), group_rows=device.array([2, 0, 5], "int32")
    )
    expected = [exact(x[:2], weights[0].T) * scales[0], exact(x[2:], weights[2].T) * scales[2]]
    assert_allclose(y.numpy(), np.concatenate(expected), 1e-6)


def test_a_layer_in_a_graph(device: Device) -> None:
    x, weights = device.zeros((40, 64)), device.array(some_bytes(16, 64))
    with device.capture() as graph:
        y = polyfat.linear(x, weights)
    polyfat.copy(x, some_floats(40, 64))
    graph.launch()
    assert y.numpy().any()
    assert_array_equal(y.numpy(), polyfat.linear(x, weights).numpy())


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"x": np.ones((4, 8))}, "x has the dtype float64"),
        ({"x": some_floats(8, 4).T}, "x .* contiguous rows"),
        ({"x": some_floats(4, 8)[::-1]}, "x .* contiguous rows"),
        ({"x": some_floats(2, 4, 8)[:, :3]}, "x .* evenly spaced"),
        ({"x": some_floats(4, 9)}, "x has rows of 9"),
        ({"weights": some_floats(3, 8)}, "weights has the dtype float32"),
        ({"weights": None}, "weights is None"),
        ({"scales": some_floats(4)}, "scales has the shape"),
        ({"bias": some_floats(6)[::2]}, "bias .* contiguous"),
        ({"residual": some_floats(3, 4)}, "residual has the shape"),
        ({"out": some_floats(4, 4)}, "out has the shape"),
        ({"activation": "tanh"}, "activation is 'tanh'"),
        ({"x_scales": some_floats(4)}, "takes no x_scales"),
        ({"dtype": "bfloat17"}, "no dtype"),
    ],
)
def test_a_bad_operand_is_named(change: dict[str, Any], complaint: str) -> None:
    with pytest.raises(ArgumentError, match=complaint):
        polyfat.linear(**{"x": some_floats(4, 8), "weights": some_bytes(3, 8)} | change)


def test_an_output_over_an_input_is_refused() -> None:
    x = some_floats(4, 8)
    with pytest.raises(polyfat.Error, match="overlap"):
        polyfat.linear(x, some_bytes(8, 8), out=x)
