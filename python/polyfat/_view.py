"""An array's memory, whichever library owns it, and the checks of its layout."""

import math
from dataclasses import dataclass

from ._errors import ArgumentError

# DLPack's kind of device, and its number.
Place = tuple[int, int]
HOST: Place = (1, 0)
DLPACK_DEVICES = {"cpu": 1, "cuda": 2, "opencl": 4, "hip": 10}


def place_name(place: Place) -> str:
    backends = {kind: backend for backend, kind in DLPACK_DEVICES.items()}
    return f"{backends[place[0]]}:{place[1]}" if place[0] in backends else f"DLPack's device {place}"


@dataclass(slots=True)
class View:
    """An argument's memory."""

    name: str
    address: int
    place: Place
    dtype: str
    item_size: int
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None = None  # in elements; None if contiguous
    read_only: bool = False
    owner: object = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def refuse(self, complaint: str) -> ArgumentError:
        return ArgumentError(f"{self.name} {complaint}")

    def require_dtype(self, *dtypes: str) -> "View":
        if self.dtype not in dtypes:
            raise self.refuse(f"has the dtype {self.dtype}, and must have {' or '.join(dtypes)}")
        return self

    def require_shape(self, *shapes: tuple[int, ...]) -> "View":
        if self.shape not in shapes:
            raise self.refuse(f"has the shape {self.shape}, and must have {' or '.join(map(str, shapes))}")
        return self

    def require_writable(self) -> "View":
        if self.read_only:
            raise self.refuse("is read-only")
        return self

    def require_contiguous(self) -> "View":
        if self.strides and self.size and not is_dense(self.shape, self.strides, 1):
            raise self.refuse_layout("be contiguous in row-major order")
        return self

    def refuse_layout(self, need: str) -> ArgumentError:
        return self.refuse(
            f"has the shape {self.shape} with strides of {self.strides} elements, and must {need}; "
            "pass a contiguous copy"
        )


def is_dense(shape: tuple[int, ...], strides: tuple[int, ...], step: int) -> bool:
    """Whether the items lie `step` elements apart, in row-major order."""
    for extent, stride in zip(reversed(shape), reversed(strides), strict=True):
        if extent != 1 and stride != step:
            return False
        step *= extent
    return True
