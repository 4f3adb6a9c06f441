"""The host's time to launch a tiny kernel with three arrays on an NVIDIA GPU, from C and from Python.

Usage: PYTHONPATH=build/python python bench/python/launch.py build/lib/polyfat-bench-from-c.so

It needs PyTorch, and takes CuPy, cuda.core and Triton as peers. The contenders take turns on one stream, and each
one's kernel counts its own runs.
"""

import ctypes
import functools
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

import polyfat

SOURCE = 'extern "C" __global__ void count(const int *a, const int *b, int *total) { *total += *a + *b; }'
LAUNCHES, ROUNDS, WARM_UPS = 200, 101, 5

# It makes LAUNCHES launches.
Batch = Callable[[], None]


def from_c(a: Any, b: Any, total: Any) -> Batch:
    library = ctypes.CDLL(sys.argv[1])
    library.prepare.restype = library.launch.restype = ctypes.c_char_p
    fatbin = polyfat.device("cuda:0").compile(SOURCE).fatbin.to_bytes()
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    if message := library.prepare(b"cuda:0", fatbin, ctypes.c_size_t(len(fatbin)), stream):
        raise RuntimeError(message)
    addresses = [ctypes.c_uint64(tensor.data_ptr()) for tensor in (a, b, total)]

    def batch() -> None:
        if message := library.launch(LAUNCHES, *addresses):
            raise RuntimeError(message)

    return batch


def from_polyfat(a: Any, b: Any, total: Any) -> Batch:
    kernel = polyfat.device("cuda:0").compile(SOURCE)["count"]

    def batch() -> None:
        for _ in range(LAUNCHES):
            kernel[1, 1](a, b, total)

    return batch


def from_polyfat_configured(a: Any, b: Any, total: Any) -> Batch:
    launch = polyfat.device("cuda:0").compile(SOURCE)["count"][1, 1]

    def batch() -> None:
        for _ in range(LAUNCHES):
            launch(a, b, total)

    return batch


def from_polyfat_with_cupy_arrays(*tensors: Any) -> Batch:
    import cupy

    return on_cupys_stream(from_polyfat(*map(cupy.from_dlpack, tensors)))


def on_cupys_stream(batch: Batch) -> Batch:
    import cupy

    stream = cupy.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream)

    def entered() -> None:
        with stream:
            batch()

    return entered


def from_cupy(*tensors: Any) -> Batch:
    import cupy

    kernel, arrays = cupy.RawKernel(SOURCE, "count"), tuple(map(cupy.from_dlpack, tensors))

    def batch() -> None:
        for _ in range(LAUNCHES):
            kernel((1,), (1,), arrays)

    return on_cupys_stream(batch)


def from_cuda_core(*tensors: Any, bare: bool = False) -> Batch:
    """Its configuration is made beforehand. With `bare`, so are the addresses, and it never sees a tensor."""
    from cuda.core import Device, LaunchConfig, Program, ProgramOptions, Stream, launch

    device = Device(0)
    device.set_current()
    native = torch.cuda.current_stream().cuda_stream
    stream = Stream.from_handle(native) if native else device.default_stream
    program = Program(SOURCE, "c++", ProgramOptions(arch=f"sm_{device.arch}"))
    kernel, config = program.compile("cubin").get_kernel("count"), LaunchConfig(grid=1, block=1)
    a, b, total = (tensor.data_ptr() if bare else tensor for tensor in tensors)

    def of_tensors() -> None:
        for _ in range(LAUNCHES):
            launch(stream, config, kernel, a.data_ptr(), b.data_ptr(), total.data_ptr())

    def of_addresses() -> None:
        for _ in range(LAUNCHES):
            launch(stream, config, kernel, a, b, total)

    return of_addresses if bare else of_tensors


def from_triton(a: Any, b: Any, total: Any) -> Batch:
    from triton_count import count

    def batch() -> None:
        for _ in range(LAUNCHES):
            count[(1,)](a, b, total, num_warps=1)

    return batch


CONTENDERS: dict[str, Callable[..., Batch]] = {
    "polyfat from C": from_c,
    "polyfat, PyTorch's tensors": from_polyfat,
    "the same, shape given once": from_polyfat_configured,
    "polyfat, CuPy's arrays": from_polyfat_with_cupy_arrays,
    "CuPy": from_cupy,
    "cuda.core, PyTorch's tensors": from_cuda_core,
    "cuda.core, bare addresses": functools.partial(from_cuda_core, bare=True),
    "Triton": from_triton,
}


def compare() -> bool:
    """Whether all the contenders ran, and gave the right count."""
    entries = {}
    for name, prepare in CONTENDERS.items():
        tensors = [torch.tensor([value], dtype=torch.int32, device="cuda:0") for value in (1, 2, 0)]
        try:
            batch = prepare(*tensors)
            for _ in range(WARM_UPS):
                batch()
            entries[name] = batch, tensors
        except Exception as error:  # noqa: BLE001, since a peer that fails should not cost the rest
            print(f"  {name:28} failed: {error!r}")

    samples: dict[str, list[float]] = {name: [] for name in entries}
    for _ in range(ROUNDS):
        for name, (batch, _) in entries.items():
            torch.cuda.synchronize()
            start = time.perf_counter()
            batch()
            samples[name].append((time.perf_counter() - start) / LAUNCHES * 1e6)
    torch.cuda.synchronize()

    passed = len(entries) == len(CONTENDERS)
    for name, (_, tensors) in entries.items():
        low, median, high = statistics.quantiles(samples[name])
        right = tensors[2].item() == 3 * LAUNCHES * (WARM_UPS + ROUNDS)
        print(f"  {name:28} {median:6.2f} us (quartiles {low:.2f} to {high:.2f}){'' if right else ', WRONG'}")
        passed &= right
    return passed


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    passed = True
    for name, stream in {"the default stream": None, "another stream": torch.cuda.Stream()}.items():
        print(f"{torch.cuda.get_device_name(0)}, PyTorch {torch.__version__}, on {name}:")
        with torch.cuda.stream(stream):
            passed &= compare()
    sys.exit(not passed)


if __name__ == "__main__":
    main()
