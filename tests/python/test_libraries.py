"""Arrays of PyTorch, CuPy and JAX, where those are installed.

In the tests of order, each side is slow to write what the other reads next, and nothing waits until the end.
"""

import os
from typing import Any

import numpy as np
import pytest

import polyfat
from polyfat import ArgumentError, Device, Module

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
N = 32
STEPS = 2_000_000
CYCLES = 40_000_000


@pytest.fixture
def torch(device: Device) -> Any:
    """With new tensors on the device."""
    torch = pytest.importorskip("torch")
    if device.info.is_gpu and not torch.cuda.is_available():
        pytest.skip("PyTorch sees no GPU")
    torch.set_default_device(device.id.replace("hip", "cuda").replace("cpu:0", "cpu"))
    return torch


@pytest.fixture
def gpu(device: Device) -> Device:
    if not device.info.is_gpu:
        pytest.skip("it needs a GPU")
    return device


class Bare:
    """An array that has only DLPack, in its first version."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __dlpack__(self, stream: object = None) -> object:
        return self.array.__dlpack__()


def test_any_array_with_dlpack_passes(cpu_kernels: Module) -> None:
    x = np.ones(4, "float32")
    cpu_kernels["scale"][1, 4](Bare(x[1:]), 2.0, 3)
    assert x.tolist() == [1, 2, 2, 2]
    with pytest.raises(ArgumentError, match=r"argument 1 .* contiguous"):
        cpu_kernels["scale"][1, 4](Bare(x[::2]), 2.0, 2)


def test_tensors_pass_both_ways_with_no_copy(torch: Any, device: Device, kernels: Module) -> None:
    x = torch.nn.Parameter(torch.ones(4))
    kernels["scale"][1, 4](x[1:], 2.0, 3)
    kernels["scale"][1, 4](x, 3, 2)
    assert x.tolist() == [3, 6, 2, 2]
    ours = device.array([1, 2], "float32")
    theirs = torch.from_dlpack(ours)
    assert (theirs.data_ptr(), theirs.tolist()) == (ours.address, [1, 2])


def test_a_bad_tensor_is_named(torch: Any, device: Device, kernels: Module) -> None:
    good = torch.ones(4)
    cases = [
        (good.half(), "dtype float16"),
        (torch.ones(2, 2).T, "contiguous"),
        (torch.ones(1).expand(4), "contiguous"),
        (torch.ones(1, dtype=torch.complex64).conj().imag, "negated"),
        (good.to_sparse(), "cannot share"),
        (good.to("meta"), "cannot share"),
    ]
    for bad, complaint in cases + [(good.cpu(), "is on cpu:0")] * device.info.is_gpu:
        with pytest.raises(ArgumentError, match=f"argument 2 of add.*{complaint}"):
            kernels["add"][1, 4](good, bad, good, 4)


def test_a_layer_of_tensors(torch: Any) -> None:
    layer, x = torch.nn.Linear(256, 48, dtype=torch.bfloat16), torch.randn(3, 50, 256, dtype=torch.bfloat16)
    y = polyfat.linear(x, *polyfat.quantize(layer.weight), layer.bias, activation="gelu")
    torch.testing.assert_close(y, torch.nn.functional.gelu(layer(x)), rtol=0.02, atol=0.04)


@pytest.mark.parametrize("named", [False, True], ids=["its stream", "another stream"])
@pytest.mark.parametrize("default", [False, True], ids=["side", "default"])
@pytest.mark.parametrize("own", [False, True], ids=["tensors", "mixed"])
def test_order_with_pytorch(
    gpu: Device, torch: Any, kernels: Module, named: bool, default: bool, own: bool
) -> None:
    stream, ones = gpu.stream() if named else None, gpu.array(np.ones(N, "float32"))
    with torch.cuda.stream(None if default else torch.cuda.Stream()):
        a, b, total = ones if own else torch.ones(N), torch.zeros(N), torch.zeros(N)
        for turn in range(3):  # the first loads kernels, which waits
            torch.cuda._sleep(CYCLES)
            b += 2
            kernels["add_late"][1, N, 0, stream](a, b, total, N, STEPS)
            assert not turn or not torch.cuda.current_stream().query()
            assert (total * 2).tolist() == [6 + 4 * turn] * N


def test_pytorchs_graph_capture(gpu: Device, torch: Any, kernels: Module) -> None:
    x, ones, dropped = torch.zeros(200, 256), gpu.array(np.ones(N, "float32")), gpu.zeros(1)
    weights, scales = polyfat.quantize(torch.randn(48, 256))

    def work() -> Any:
        doubled = x + x
        kernels["scale"].cover(x.numel())(doubled, 3.0, x.numel())
        kernels["add"][1, N](ones, doubled, doubled, N)
        return polyfat.linear(doubled, weights, scales) + 1

    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        del dropped
        y = work()
    for _ in range(2):
        x.normal_()
        graph.replay()
        assert torch.equal(y, work())


def test_tensors_in_our_graph(torch: Any, device: Device, kernels: Module) -> None:
    x = torch.zeros(N)
    with device.capture() as graph:
        kernels["add_late"][1, N](x, x, x, N, 10_000)
    x += 1
    graph.launch()
    assert (x + 1).tolist() == [3] * N


@pytest.mark.parametrize("named", [False, True], ids=["its stream", "another stream"])
def test_order_with_cupy(gpu: Device, kernels: Module, named: bool) -> None:
    cupy = pytest.importorskip("cupy")
    source = "for (long long start = clock64(); clock64() - start < cycles;) {} y += 2"
    add_two_late = cupy.ElementwiseKernel("int64 cycles", "float32 y", source)
    stream = gpu.stream() if named else None
    with cupy.cuda.Stream(non_blocking=True) as theirs:
        a, total = cupy.zeros(N, "float32"), cupy.zeros(N, "float32")
        for turn in range(3):
            add_two_late(CYCLES, a)
            kernels["add_late"][1, N, 0, stream](a, a, total, N, STEPS)
            assert not turn or not theirs.done
            assert (total * 2).tolist() == [8 + 8 * turn] * N
        matrix = cupy.full((4, 16), 3, "int8")
        assert cupy.array_equal(polyfat.matmul(matrix, matrix.T), cupy.full((4, 4), 144))
        ours = gpu.zeros(2)
        assert cupy.from_dlpack(ours).data.ptr == ours.address


def test_order_with_jax(device: Device, kernels: Module) -> None:
    jax = pytest.importorskip("jax")
    count_slowly = jax.jit(lambda x: jax.lax.fori_loop(0, 2000, lambda _, y: jax.numpy.floor(y + 1.5), x))
    with jax.default_device(jax.devices("gpu" if device.info.is_gpu else "cpu")[0]):
        for turn in range(3):
            a, total = count_slowly(jax.numpy.full(1 << 16, turn, "float32")), device.zeros(N)
            kernels["add_late"][1, N](a, a, total, N, STEPS // 10)
            del a
            theirs = jax.numpy.from_dlpack(total)
            assert theirs.unsafe_buffer_pointer() == total.address
            assert (theirs + 1).tolist() == [4001 + 2 * turn] * N

        matrix = jax.numpy.full((16, 16), 3, "int8")
        product = polyfat.matmul(matrix, matrix)
        assert isinstance(product, jax.Array)
        assert (product == 144).all()

        written = jax.numpy.ones(N)  # JAX's own memory changes, so there was no copy
        kernels["scale"][1, N](written, 2.0, N)
        assert (written + 0).tolist() == [2] * N
