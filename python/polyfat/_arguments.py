"""Turning Python's values into a kernel's arguments. launch.c has a short cut for the plainest of these."""

import ctypes
import math
import numbers
import struct
from typing import Any

import numpy as np

from ._dtypes import DTYPE_OF_WORD, DTYPES
from ._errors import ArgumentError
from ._view import View

_FLOAT_FORMATS = {"f16": "<e", "f32": "<f", "f64": "<d"}


def is_array_for(word: str, size: int, value: Any) -> bool:
    """Whether the parameter gets the value's address. One of an unknown type takes any array that way."""
    if word == "?":
        return size == 8 and hasattr(value, "__dlpack__") and not isinstance(value, np.generic)
    return word.endswith("*") and value is not None and not isinstance(value, ctypes.c_void_p)


def pack_array(word: str, view: View) -> bytes:
    if word not in ("?", "void*"):
        view.require_dtype(DTYPE_OF_WORD[word[:-1]])
    return view.require_contiguous().address.to_bytes(8, "little")


def _pack_float(word: str, number: float) -> bytes:
    if word != "bf16":
        return struct.pack(_FLOAT_FORMATS[word], number)
    if math.isfinite(number):  # rounded once, to 8 bits, and no finer than the least subnormal
        exponent = max(math.frexp(number)[1], -125) - 8
        number = math.copysign(math.ldexp(round(math.ldexp(number, -exponent)), exponent), number)
    return struct.pack("<f", number)[2:]


def _pack_number(word: str, value: Any, name: str) -> bytes:
    if word == "bool" and isinstance(value, bool | np.bool_):
        return bytes([bool(value)])
    try:
        if word[0] in "iu" and isinstance(value, numbers.Integral):
            return int(value).to_bytes(DTYPES[DTYPE_OF_WORD[word]].size, "little", signed=word[0] == "i")
        if "f" in word and isinstance(value, numbers.Real):
            return _pack_float(word, float(value))
    except OverflowError:
        raise ArgumentError(f"{name} is {value!r}, which does not fit {word}") from None
    kind = "a bool" if word == "bool" else "an integer" if word[0] in "iu" else "a number"
    raise ArgumentError(f"{name} is a {type(value).__name__}, and must be {kind}")


def _pack_bytes(word: str, size: int, value: Any, name: str) -> bytes:
    if isinstance(value, np.generic | np.ndarray):
        data = value.tobytes()
    elif hasattr(value, "__dlpack__"):
        raise ArgumentError(f"{name} is an array, but the parameter is a value of {size} bytes")
    else:
        try:
            data = bytes(memoryview(value))
        except TypeError:
            remedy = (
                "the kernel's image does not give its type: pass a NumPy scalar such as numpy.int32(1), "
                "or state the types with Kernel.expect"
                if word == "?"
                else f"must be {size} bytes, a ctypes structure or a NumPy record"
            )
            raise ArgumentError(f"{name} is a {type(value).__name__}, and {remedy}") from None
    if len(data) != size:
        raise ArgumentError(f"{name} has {len(data)} bytes, and must have {size}")
    return data


def pack_value(word: str, size: int, value: Any, name: str) -> bytes | int:
    """The argument's bytes; for shared memory, its size."""
    if word == "local":
        return int.from_bytes(_pack_number("u32", value, name), "little")
    if word in DTYPE_OF_WORD:
        return _pack_number(word, value, name)
    if value is None and not word.startswith("struct") and size == 8:
        return bytes(size)
    return _pack_bytes(word, size, value, name)
