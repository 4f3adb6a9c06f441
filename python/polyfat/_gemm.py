"""The INT8 layer. A result is an array of the first operand's library, on its device."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

from . import _core, _libraries
from ._array import Array
from ._device import Device, device
from ._dtypes import dtype_name
from ._errors import ArgumentError, choose
from ._operands import Operands
from ._view import View, is_dense, place_name

Activation = Literal["relu", "gelu", "gelu_tanh", "silu"]

# The numbers of polyfat/gemm.h.
_INPUTS = {"int8": 0, "float32": 1, "float16": 2, "bfloat16": 3}
_OUTPUTS = {"int32": 0, "float32": 1, "float16": 2, "bfloat16": 3, "int8": 4}
_ACTIVATIONS = {None: 0, "relu": 1, "gelu": 2, "gelu_tanh": 3, "silu": 4}
_B_NK, _B_KN, _B_INT4 = range(3)
_SCALE_A_PER_ROW, _SCALE_B_PER_COLUMN, _ZERO_A_PER_ROW, _BIAS_AS_D = 1, 2, 4, 16
_FLOATS = ("float32", "float16", "bfloat16")


@dataclass(frozen=True)
class Int4Weights:
    """From pack_int4. `data` is the same on every device, so it can be stored."""

    data: Any
    shape: tuple[int, ...]


class _Call(Operands):
    """One call's operands, on the device of the first."""

    def __init__(
        self, stream: object, arrays: dict[str, Any], optional: dict[str, Any] | None = None
    ) -> None:
        for name, array in arrays.items():
            if array is None:
                raise ArgumentError(f"{name} is None, and must be an array")
        name, self.first = next(iter(arrays.items()))
        super().__init__(_device_of(self.first, name), stream, arrays | (optional or {}))
        self.gemm = self.device._gemm = self.device._gemm or _core.gemm_create(self.device._handle)

    def output(self, name: str, shape: tuple[int, ...], dtype: str, given: Any = None) -> Any:
        if given is None:
            given = _libraries.empty_like(self.first, shape, dtype)
            given = self.device.empty(shape, dtype) if given is None else given
            self.add(given, name)
        self[name].require_dtype(dtype).require_shape(shape).require_writable()
        return given

    def result(self, array: Any) -> Any:
        return _libraries.adopt_like(self.first, array)

    @contextmanager
    def scratch(self, name: str, size: int) -> Iterator[int]:
        """The address of memory for the work that is enqueued within the block, which must enclose this call's own."""
        if not size:
            yield 0
        elif isinstance(self.first, Array) and "stream_alloc" in self.device.info.capabilities:
            address = _core.stream_alloc(self.stream._handle, size)
            try:
                yield address
            finally:
                _core.stream_free(self.stream._handle, address)
        else:
            self.output(name, (size,), "uint8")
            yield self[name].address

    def multiply(self, fields: dict[str, int], column_sums: int = 0) -> None:
        """`column_sums` is how many of them the zero point needs."""
        with self.scratch("the column sums", 4 * column_sums) as fields["colsum"]:
            fields["workspace_size"] = _core.gemm_prepare(self.gemm, fields)
            with self.scratch("the workspace", fields["workspace_size"]) as fields["workspace"], self:
                if column_sums:
                    _core.gemm_column_sums(self.gemm, self.stream._handle, fields)
                _core.gemm_i8(self.gemm, self.stream._handle, fields)


def _device_of(array: Any, name: str) -> Device:
    if isinstance(array, Array):
        return array.device
    return device(place_name(_libraries.view_of(array, name).place))


def _rows(view: View) -> tuple[int, int, int]:
    """How many rows it has, their length, and the elements from one to the next."""
    if not view.shape:
        raise view.refuse("has no dimensions")
    *leading, length = view.shape
    rows = math.prod(leading)
    if view.strides is None or not view.size:
        return rows, length, length
    step = next(
        (s for s, extent in zip(view.strides[-2::-1], leading[::-1], strict=True) if extent != 1), length
    )
    if (
        (length > 1 and view.strides[-1] != 1)
        or step < length
        or not is_dense(tuple(leading), view.strides[:-1], step)
    ):
        raise view.refuse_layout("have contiguous rows, evenly spaced")
    return rows, length, step


def _matrices(view: View) -> tuple[int, int]:
    """The elements between rows, and between the matrices of a batch."""
    if len(view.shape) == 2:
        return _rows(view)[2], 0
    strides = view.strides or (view.shape[1] * view.shape[2], view.shape[2], 1)
    if strides[0] < 0:
        raise view.refuse_layout("have no negative stride")
    return _rows(replace(view, shape=view.shape[1:], strides=strides[1:]))[2], strides[0]


def _vector(call: _Call, name: str, shape: tuple[int, ...], dtype: str, flag: int) -> tuple[int, int]:
    """The address of one value or of a value for each row, and the flag that says so."""
    if name not in call.views:
        return 0, 0
    view = call[name].require_dtype(dtype).require_shape(shape, (*shape, 1), (), (1,)).require_contiguous()
    return view.address, flag if view.size != 1 else 0


def _weights(view: View, packed: Int4Weights | None, rank: int) -> tuple[tuple[int, ...], dict[str, int]]:
    """The shape of weights that are N x K, or E x N x K, and their fields."""
    shape = tuple(packed.shape) if packed else view.shape
    if len(shape) != rank:
        raise view.refuse(f"has the shape {shape}, and must have {rank} dimensions")
    if packed:
        size = _core.gemm_int4_size(*shape[-2:])
        view.require_dtype("uint8").require_shape((*shape[:-2], size)).require_contiguous()
        return shape, {"b": view.address, "b_layout": _B_INT4, "stride_b": size * (rank == 3)}
    view.require_dtype("int8")
    by_columns = view.strides is not None and view.strides[-1] != 1 and shape[-1] > 1
    ldb, stride = _matrices(_transposed(view) if by_columns else view)
    return shape, {
        "b": view.address,
        "ldb": ldb,
        "b_layout": _B_KN if by_columns else _B_NK,
        "stride_b": stride,
    }


def _transposed(view: View) -> View:
    shape = view.shape
    strides = view.strides or tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return replace(view, shape=(*shape[:-2], *shape[:-3:-1]), strides=(*strides[:-2], *strides[:-3:-1]))


def linear(
    x: Any,
    weights: Any,
    scales: Any = None,
    bias: Any = None,
    *,
    activation: Activation | None = None,
    residual: Any = None,
    x_scales: Any = None,
    x_zeros: Any = None,
    group_rows: Any = None,
    dtype: Any = None,
    out: Any = None,
    stream: object = None,
) -> Any:
    """activation(x @ weights.T * scales + bias) + residual, with the product in INT8.

    `x` is [..., K] floats, which are quantised by row, or int8 with its `x_scales` and `x_zeros`. `weights` is [N, K]
    int8 or Int4Weights; with `group_rows`, the int32 count of rows for each of E experts, it is [E, N, K].
    """
    packed = weights if isinstance(weights, Int4Weights) else None
    optional = {
        "scales": scales,
        "bias": bias,
        "residual": residual,
        "x_scales": x_scales,
        "x_zeros": x_zeros,
    }
    call = _Call(
        stream,
        {"x": x, "weights": packed.data if packed else weights},
        optional | {"group_rows": group_rows, "out": out},
    )
    a = call["x"].require_dtype(*_INPUTS)
    m, k, lda = _rows(a)
    shape, fields = _weights(call["weights"], packed, 2 if group_rows is None else 3)
    columns, n = shape[:-1], shape[-2]
    if shape[-1] != k:
        raise a.refuse(f"has rows of {k}, but the weights' shape is {shape}")
    if a.dtype != "int8" and (x_scales is not None or x_zeros is not None):
        raise a.refuse("is quantised here, so it takes no x_scales or x_zeros")
    if group_rows is not None:
        counts = call["group_rows"].require_dtype("int32").require_shape(shape[:1]).require_contiguous()
        if not shape[0] or (shape[0] > 1 and n and k and not fields["stride_b"]):
            raise call["weights"].refuse("must have a matrix of its own for each of one or more experts")
        fields |= {"group_rows": counts.address, "batch": shape[0]}

    usual = call["out"].dtype if out is not None else a.dtype if a.dtype != "int8" else "float32"
    d_type = usual if dtype is None else dtype_name(dtype)
    fields["d_type"] = choose("the result's dtype", d_type, _OUTPUTS)
    result = call.output("out", (*a.shape[:-1], n), d_type, out)
    fields["scale_a"], per_row = _vector(call, "x_scales", a.shape[:-1], "float32", _SCALE_A_PER_ROW)
    fields["zero_a"], zero_per_row = _vector(call, "x_zeros", a.shape[:-1], "int32", _ZERO_A_PER_ROW)
    fields["scale_b"], per_column = _vector(call, "scales", columns, "float32", _SCALE_B_PER_COLUMN)
    fields["flags"] = per_row | zero_per_row | per_column
    if bias is not None:
        view = call["bias"].require_dtype(
            *dict.fromkeys(["float32", d_type if d_type in _FLOATS else "float32"])
        )
        fields["bias"] = view.require_shape(columns).require_contiguous().address
        fields["flags"] |= _BIAS_AS_D * (view.dtype != "float32")
    if residual is not None:
        view = call["residual"].require_dtype(d_type).require_shape(call["out"].shape)
        fields |= {"residual": view.address, "ldr": _rows(view)[2]}
    fields |= {"m": m, "n": n, "k": k, "a": a.address, "lda": lda, "a_type": _INPUTS[a.dtype]}
    fields |= {"d": call["out"].address, "ldd": _rows(call["out"])[2]}
    fields["activation"] = choose("activation", activation, _ACTIVATIONS)
    call.multiply(fields, 0 if x_zeros is None else math.prod(columns))
    return result if out is not None else call.result(result)


def matmul(a: Any, b: Any, *, out: Any = None, stream: object = None) -> Any:
    """a @ b in int32, for int8 matrices or batches of them. It is fastest when `b` is a transposed view."""
    call = _Call(stream, {"a": a, "b": b}, {"out": out})
    left, right = call["a"].require_dtype("int8"), call["b"]
    for view in (left, right):
        if len(view.shape) not in (2, 3):
            raise view.refuse(f"has the shape {view.shape}, and must be a matrix or a batch of them")
    batch = left.shape[:-2] or right.shape[:-2]
    (m, k), n = left.shape[-2:], right.shape[-1]
    right.require_shape(*dict.fromkeys([(k, n), (*batch, k, n)]))
    fields = _weights(_transposed(right), None, len(right.shape))[1]
    result = call.output("out", (*batch, m, n), "int32", out)
    fields |= {"m": m, "n": n, "k": k, "a": left.address, "d": call["out"].address, "batch": math.prod(batch)}
    fields["lda"], fields["stride_a"] = _matrices(left)
    fields["ldd"], fields["stride_d"] = _matrices(call["out"])
    if call["out"].size:
        call.multiply(fields)
    return result if out is not None else call.result(result)


def quantize(x: Any, *, stream: object = None) -> tuple[Any, Any]:
    """Rows of floats as int8, and a float32 scale for each. For [N, K] weights, these are what `linear` takes."""
    call = _Call(stream, {"x": x})
    view = call["x"].require_dtype(*_FLOATS)
    rows, length, step = _rows(view)
    results = call.output("bytes", view.shape, "int8"), call.output("scales", view.shape[:-1], "float32")
    addresses = call["bytes"].address, call["scales"].address
    with call:
        _core.gemm_quantize(
            call.gemm, call.stream._handle, rows, length, view.address, step, _INPUTS[view.dtype], *addresses
        )
    return call.result(results[0]), call.result(results[1])


def pack_int4(weights: Any, *, stream: object = None) -> Int4Weights:
    """Rounds [N, K] or [E, N, K] int8 weights to 4 bits, in groups of 128 along K."""
    call = _Call(stream, {"weights": weights})
    view = call["weights"].require_dtype("int8")
    if len(view.shape) not in (2, 3):
        raise view.refuse(f"has the shape {view.shape}, and must have 2 or 3 dimensions")
    *experts, n, k = view.shape
    step, stride = _matrices(view)
    size = _core.gemm_int4_size(n, k)
    data = call.output("packed", (*experts, size), "uint8")
    with call:
        for i in range(math.prod(experts)):
            source, target = view.address + i * stride, call["packed"].address + i * size
            _core.gemm_pack_int4(call.gemm, call.stream._handle, n, k, source, step, target)
    return Int4Weights(call.result(data), view.shape)
