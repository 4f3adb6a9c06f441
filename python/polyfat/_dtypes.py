"""The types of elements. A dtype is a name, as NumPy and PyTorch spell it."""

from typing import Any, NamedTuple

import numpy as np

from ._errors import ArgumentError, choose


class Dtype(NamedTuple):
    word: str  # in a kernel's signature
    number: int  # its PFAT_TYPE_*
    dlpack_code: int
    size: int


DTYPES = {
    "bool": Dtype("bool", 1, 6, 1),
    "int8": Dtype("i8", 2, 0, 1),
    "uint8": Dtype("u8", 3, 1, 1),
    "int16": Dtype("i16", 4, 0, 2),
    "uint16": Dtype("u16", 5, 1, 2),
    "int32": Dtype("i32", 6, 0, 4),
    "uint32": Dtype("u32", 7, 1, 4),
    "int64": Dtype("i64", 8, 0, 8),
    "uint64": Dtype("u64", 9, 1, 8),
    "float16": Dtype("f16", 10, 2, 2),
    "bfloat16": Dtype("bf16", 11, 4, 2),
    "float32": Dtype("f32", 12, 2, 4),
    "float64": Dtype("f64", 13, 2, 8),
}
DTYPE_OF_WORD = {dtype.word: name for name, dtype in DTYPES.items()}
_DTYPE_OF_DLPACK = {(dtype.dlpack_code, 8 * dtype.size, 1): name for name, dtype in DTYPES.items()}
_DLPACK_COMPLEX = 5


def dtype_name(dtype: Any, name: str = "dtype") -> str:
    """Takes a name, or a dtype of NumPy, PyTorch, CuPy or JAX."""
    text = str(dtype).removeprefix("torch.")
    if text not in DTYPES:
        try:
            text = str(np.dtype(dtype))
        except TypeError as error:
            raise ArgumentError(f"{name} is {dtype!r}, which is no dtype") from error
    choose(name, text, DTYPES)
    return text


def numpy_dtype(name: str) -> "np.dtype[Any]":
    try:
        return np.dtype(name)
    except TypeError:
        raise ArgumentError(f"NumPy has no {name}; import ml_dtypes, or use another dtype") from None


def dtype_of_dlpack(code: int, bits: int, lanes: int) -> str:
    if code == _DLPACK_COMPLEX:
        return f"complex{bits}"
    return _DTYPE_OF_DLPACK.get((code, bits, lanes), f"DLPack's type {code} of {bits * lanes} bits")
