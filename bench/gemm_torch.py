"""Times polyfat's fused GEMM beside PyTorch's `_int_mm` followed by scaling, and prints JSON.

    python3 bench/gemm_torch.py build/lib/libpolyfat-gemm.so.0

polyfat works on PyTorch's own tensors and stream, with no copy. Both sides rotate through the same
operands, are replayed from a graph, and take turns; then their results are compared.
"""

import ctypes
import json
import statistics
import sys
from collections.abc import Callable
from typing import Any

import torch

SIDE = 4096
COPIES = 16
LAUNCHES = 32
ROUNDS = 25
PFAT_GEMM_BF16 = 3
PER_ROW_AND_COLUMN = 1 | 2


class Desc(ctypes.Structure):
    """pfat_gemm_desc as far as `bias`. Its size tells the library to default the rest."""

    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        *((name, ctypes.c_int64) for name in ("m", "n", "k", "a", "b", "d", "lda", "ldb", "ldd")),
        ("b_layout", ctypes.c_int),
        ("d_type", ctypes.c_int),
        *((name, ctypes.c_uint64) for name in ("flags", "scale_a", "scale_b", "bias")),
    )


class Layer:
    """One set of operands, and where each side leaves its result."""

    def __init__(self) -> None:
        self.a, self.b = torch.randint(-128, 128, (2, SIDE, SIDE), dtype=torch.int8, device="cuda")
        self.scale_a, self.scale_b = (torch.rand(2, SIDE, device="cuda") + 1) / 256
        self.bias = torch.randn(SIDE, device="cuda")
        self.ours = torch.full((SIDE, SIDE), float("nan"), dtype=torch.bfloat16, device="cuda")
        self.theirs = self.ours.clone()

    def run_in_torch(self) -> None:
        scaled = torch._int_mm(self.a, self.b.t()) * self.scale_b
        torch.addcmul(self.bias, scaled, self.scale_a[:, None], out=self.theirs)


class Polyfat:
    def __init__(self, path: str, torch_stream: int) -> None:
        self.library = ctypes.CDLL(path)
        self.library.pfat_last_error.restype = ctypes.c_char_p
        device, self.stream, self.gemm = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
        self.call("pfat_device_open", None, b"cuda:0", None, ctypes.byref(device))
        self.call("pfat_stream_wrap", device, ctypes.c_void_p(torch_stream), ctypes.byref(self.stream))
        self.call("pfat_gemm_create", device, None, ctypes.byref(self.gemm))

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.library, name)(*arguments):
            sys.exit(self.library.pfat_last_error().decode())

    def run(self, layer: Layer) -> None:
        desc = Desc(ctypes.sizeof(Desc), SIDE, SIDE, SIDE, d_type=PFAT_GEMM_BF16, flags=PER_ROW_AND_COLUMN)
        for name in ("a", "b", "scale_a", "scale_b", "bias"):
            setattr(desc, name, getattr(layer, name).data_ptr())
        desc.d = layer.ours.data_ptr()
        self.call("pfat_gemm_i8", self.gemm, self.stream, ctypes.byref(desc))


def capture(run: Callable[[Layer], None], layers: list[Layer]) -> Any:
    run(layers[0])
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        for launch in range(LAUNCHES):
            run(layers[launch % COPIES])
    return graph


def microseconds(graph: Any) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    graph.replay()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1000 / LAUNCHES


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    torch.cuda.set_stream(torch.cuda.Stream())
    polyfat = Polyfat(sys.argv[1], torch.cuda.current_stream().cuda_stream)
    layers = [Layer() for _ in range(COPIES)]
    graphs = [capture(run, layers) for run in (polyfat.run, Layer.run_in_torch)]
    rounds = [[microseconds(graph) for graph in graphs] for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
    for layer in layers:
        # PyTorch need not fuse its multiplication and addition, so it may land on the next bfloat16.
        torch.testing.assert_close(layer.ours, layer.theirs, rtol=2**-7, atol=1e-5)
    report = {
        "device": torch.cuda.get_device_name(),
        "peer": f"PyTorch {torch.__version__}",
        "shape": f"{SIDE}x{SIDE}x{SIDE}",
        "us": round(ours, 1),
        "peer_us": round(theirs, 1),
        "speedup": round(theirs / ours, 2),
    }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
