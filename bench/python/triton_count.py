"""The kernel of launch.py, in Triton."""

import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def count(a: tl.tensor, b: tl.tensor, total: tl.tensor) -> None:
    tl.store(total, tl.load(total) + tl.load(a) + tl.load(b))
