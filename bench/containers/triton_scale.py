"""Writes Triton's cubin and PTX for the kernel of scale.cu: 256 elements to a block of 128 threads."""

import sys
from pathlib import Path

import torch
import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator]
def scale(values: tl.tensor, factor: tl.float32, count: tl.int32) -> None:
    offsets = tl.program_id(0) * 256 + tl.arange(0, 256)
    inside = offsets < count
    tl.store(values + offsets, tl.load(values + offsets, mask=inside) * factor, mask=inside)


compiled = scale[(4,)](torch.ones(1000, device="cuda"), 3.0, 1000, num_warps=4)
Path(sys.argv[1]).write_bytes(compiled.asm["cubin"])
Path(sys.argv[2]).write_text(compiled.asm["ptx"])
