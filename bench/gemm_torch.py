"""Times polyfat's GEMM beside PyTorch, and prints JSON.

    python3 bench/gemm_torch.py build/lib/libpolyfat-gemm.so.0 [COMPARISON]...

The comparisons are scaled, layer, experts and mma_sync; by default, all. polyfat works on PyTorch's own tensors
and stream, with no copy, through the C API, since only that can force a kernel.
The sides rotate through their operands, are replayed from graphs, and take turns.
Then their results are checked.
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
INT32, BF16 = 0, 3
PER_ROW_AND_COLUMN = 1 | 2

Report = dict[str, Any]
Run = Callable[[int], object]  # enqueues the work on one copy of the operands


def fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Desc(ctypes.Structure):
    """pfat_gemm_desc."""

    _fields_ = (
        *fields(ctypes.c_int64, "struct_size m n k a b d lda ldb ldd"),
        *fields(ctypes.c_int, "b_layout d_type"),
        *fields(
            ctypes.c_uint64,
            "flags scale_a scale_b bias zero_a colsum workspace workspace_size",
        ),
        ("kernel", ctypes.c_char_p),
        *fields(ctypes.c_int, "a_type activation"),
        *fields(
            ctypes.c_int64,
            "residual ldr batch stride_a stride_b stride_d stride_r group_rows",
        ),
    )


class Polyfat:
    def __init__(self, path: str) -> None:
        self.library = ctypes.CDLL(path)
        self.library.pfat_last_error.restype = ctypes.c_char_p
        self.workspace = torch.empty(64 << 20, dtype=torch.int8)
        device, self.stream, self.gemm = (
            ctypes.c_void_p(),
            ctypes.c_void_p(),
            ctypes.c_void_p(),
        )
        native = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
        self.call("pfat_device_open", None, b"cuda:0", None, ctypes.byref(device))
        self.call("pfat_stream_wrap", device, native, ctypes.byref(self.stream))
        self.call("pfat_gemm_create", device, None, ctypes.byref(self.gemm))

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.library, name)(*arguments):
            sys.exit(self.library.pfat_last_error().decode())

    def multiply(self, a: Any, b: Any, d: Any, **more: Any) -> None:
        desc = Desc(
            ctypes.sizeof(Desc),
            *d.shape,
            a.shape[1],
            workspace_size=self.workspace.numel(),
        )
        desc.a_type = BF16 if a.dtype == torch.bfloat16 else 0
        desc.d_type = BF16 if d.dtype == torch.bfloat16 else INT32
        desc.flags = PER_ROW_AND_COLUMN
        for name, value in {
            "a": a,
            "b": b,
            "d": d,
            "workspace": self.workspace,
            **more,
        }.items():
            setattr(desc, name, value.data_ptr() if torch.is_tensor(value) else value)
        self.call("pfat_gemm_i8", self.gemm, self.stream, ctypes.byref(desc))


def capture(run: Run, copies: int) -> tuple[Any, list[Any]]:
    """The graph, and where the latest result for each copy lies."""
    run(0)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.current_stream()):
        results = [run(launch % copies) for launch in range(LAUNCHES)]
    return graph, results[-copies:]


def microseconds(graph: Any) -> float:
    start, end = (
        torch.cuda.Event(enable_timing=True),
        torch.cuda.Event(enable_timing=True),
    )
    start.record()
    graph.replay()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1000 / LAUNCHES


def compare(copies: int, ours: Run, peer: Run, **others: Run) -> tuple[Report, list[Any]]:
    """The times, and the peer's results."""
    runs = {"us": ours, "peer_us": peer, **others}
    captured = [capture(run, copies) for run in runs.values()]
    rounds = [[microseconds(graph) for graph, _ in captured] for _ in range(ROUNDS)]
    times = dict(zip(runs, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    report = {key: round(time, 1) for key, time in times.items()}
    return {**report, "speedup": round(times["peer_us"] / times["us"], 2)}, captured[1][1]


def random_bytes(*shape: int) -> Any:
    return torch.randint(-128, 128, shape, dtype=torch.int8)


def random_scales(*shape: int) -> Any:
    return (torch.rand(shape) + 1) / 256


def poisoned(*shape: int) -> Any:
    return torch.full(shape, float("nan"), dtype=torch.bfloat16)


def assert_near(got: Any, expected: Any, tolerance: float) -> None:
    error = (got.double() - expected.double()).norm() / expected.double().norm()
    if not error <= tolerance:
        sys.exit(f"the results differ by {error:.2g} of their norm")


def scaled_in_torch(a: Any, b: Any, scale_a: Any, scale_b: Any, bias: Any) -> Any:
    scaled = torch._int_mm(a, b.t()) * scale_b
    return torch.addcmul(bias, scaled, scale_a[:, None]).bfloat16()


def layer_in_torch(x: Any, b: Any, scale_b: Any, bias: Any) -> Any:
    largest = x.abs().amax(dim=1).float()
    a = (x * (127 / largest)[:, None]).round().to(torch.int8)
    return scaled_in_torch(a, b, largest / 127, scale_b, bias)


def tuned(function: Callable[..., Any]) -> Any:
    return torch.compile(function, mode="max-autotune-no-cudagraphs")


def scaled(polyfat: Polyfat) -> Report:
    """From int8 to bf16, with scales and a bias, beside torch.compile and eager PyTorch."""
    a, b, d = (
        random_bytes(COPIES, SIDE, SIDE),
        random_bytes(COPIES, SIDE, SIDE),
        poisoned(COPIES, SIDE, SIDE),
    )
    vectors = {
        "scale_a": random_scales(SIDE),
        "scale_b": random_scales(SIDE),
        "bias": torch.randn(SIDE),
    }
    compiled = tuned(scaled_in_torch)
    report, theirs = compare(
        COPIES,
        lambda i: polyfat.multiply(a[i], b[i], d[i], **vectors),
        lambda i: compiled(a[i], b[i], **vectors),
        eager_us=lambda i: scaled_in_torch(a[i], b[i], **vectors),
    )
    # PyTorch need not round as polyfat does, so it may land on the next bfloat16.
    torch.testing.assert_close(d, torch.stack(theirs), rtol=2**-7, atol=1e-5)
    return {"shape": f"{SIDE}x{SIDE}x{SIDE}", **report}


def layer(polyfat: Polyfat) -> Report:
    """The same from bf16, quantising included, beside torch.compile and an unquantised layer."""
    x, weights = torch.randn(2, COPIES, SIDE, SIDE, dtype=torch.bfloat16)
    b, d = random_bytes(COPIES, SIDE, SIDE), poisoned(COPIES, SIDE, SIDE)
    vectors = {"scale_b": random_scales(SIDE), "bias": torch.randn(SIDE)}
    compiled, bias = tuned(layer_in_torch), vectors["bias"].bfloat16()
    report, theirs = compare(
        COPIES,
        lambda i: polyfat.multiply(x[i], b[i], d[i], **vectors),
        lambda i: compiled(x[i], b[i], **vectors),
        bf16_us=lambda i: torch.nn.functional.linear(x[i], weights[i], bias),
    )
    # PyTorch rounds twice as it quantises, so a few of its bytes are off by one.
    assert_near(d, torch.stack(theirs), 2e-3)
    return {"layer": report}


def expert_layer(polyfat: Polyfat, count: int, m: int, n: int, k: int) -> Report:
    copies = 4
    a, b, d = (
        random_bytes(copies, count * m, k),
        random_bytes(copies, count, n, k),
        poisoned(copies, count * m, n),
    )
    a8, b8 = a.to(torch.float8_e4m3fn), b.to(torch.float8_e4m3fn)
    scale_a, scale_b = random_scales(count * m), random_scales(count, n)
    rows = torch.full((count,), m, dtype=torch.int32)
    ends = rows.cumsum(0, dtype=torch.int32)
    groups = {"batch": count, "stride_b": n * k, "group_rows": rows}

    def in_fp8(fast: bool) -> Run:
        return lambda i: torch._scaled_grouped_mm(
            a8[i],
            b8[i].mT,
            scale_a,
            scale_b,
            offs=ends,
            out_dtype=torch.bfloat16,
            use_fast_accum=fast,
        )

    def exactly(left: Any, right: Any) -> Any:
        sums = left.double().view(count, m, k) @ right.double().mT
        return (sums * scale_b[:, None]).view(-1, n) * scale_a[:, None]

    report, theirs = compare(
        copies,
        lambda i: polyfat.multiply(a[i], b[i], d[i], scale_a=scale_a, scale_b=scale_b, **groups),
        in_fp8(fast=True),
        careful_peer_us=in_fp8(fast=False),
    )
    for i in range(copies):
        torch.testing.assert_close(d[i].double(), exactly(a[i], b[i]), rtol=2**-8 + 2**-20, atol=0)
        assert_near(theirs[i], exactly(a8[i], b8[i]), 1e-2)
    return {"shape": f"{count}x{m}x{n}x{k}", **report}


def experts(polyfat: Polyfat) -> Report:
    """Groups, beside PyTorch's grouped FP8 with its fast accumulation, and with its careful one."""
    return {"experts": [expert_layer(polyfat, 64, m, 1536, 2048) for m in (16, 256)]}


def mma_sync(polyfat: Polyfat) -> Report:
    """The kernels for GPUs other than Hopper, beside _int_mm, which on Hopper runs CUTLASS's sm_80 kernel."""
    a, b = random_bytes(2, COPIES, SIDE, SIDE)
    d = torch.full((COPIES, SIDE, SIDE), -1, dtype=torch.int32)
    report, theirs = compare(
        COPIES,
        lambda i: polyfat.multiply(a[i], b[i], d[i], kernel=b"mma.sync"),
        lambda i: torch._int_mm(a[i], b[i].t()),
    )
    torch.testing.assert_close(d, torch.stack(theirs), rtol=0, atol=0)
    return {"mma_sync": report}


def main() -> None:
    comparisons = {function.__name__: function for function in (scaled, layer, experts, mma_sync)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(comparisons):
        sys.exit(__doc__)
    torch.set_default_device("cuda")
    torch.cuda.set_stream(torch.cuda.Stream())
    polyfat = Polyfat(sys.argv[1])
    report = {
        "device": torch.cuda.get_device_name(),
        "peer": f"PyTorch {torch.__version__}",
    }
    for name in sys.argv[2:] or comparisons:
        report |= comparisons[name](polyfat)
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
