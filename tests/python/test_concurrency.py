"""Threads and processes."""

import multiprocessing
import os
import pickle
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import polyfat
from polyfat import Array, Device, Kernel, Module


@pytest.mark.parametrize("waiter", ["stream", "event", "device"])
def test_waiting_releases_the_gil(device: Device, kernels: Module, waiter: str) -> None:
    flags = device.zeros(2, "int32", memory="mapped")
    shared, stream = np.asarray(flags), device.stream()

    def answer() -> None:
        while not shared[0]:
            time.sleep(0.001)
        time.sleep(0.05)
        shared[1] = 1

    thread = threading.Thread(target=answer)
    thread.start()
    kernels["handshake"][1, 1, 0, stream](flags)
    awaited: Any = {"stream": stream, "event": stream.record(), "device": device}[waiter]
    awaited.synchronize()
    assert shared[1]
    thread.join()


def test_compiling_releases_the_gil(tmp_path: Path) -> None:
    """The source includes a pipe, so the compiler cannot end until Python has written to it."""
    header = tmp_path / "late.h"
    os.mkfifo(header)
    (tmp_path / "late.tmp").write_text("#define VALUE 4\n")
    source = f'#include "{header}"\nextern "C" __global__ void fill(int *x) {{ *x = VALUE; }}'
    with ThreadPoolExecutor() as pool:
        module = pool.submit(polyfat.device("cpu").compile, source)
        with header.open("w") as pipe:
            pipe.write("#define VALUE 4\n")
            (tmp_path / "late.tmp").replace(header)  # for later readers
        assert str(module.result()["fill"].signature) == "fill(i32*)"


def test_each_thread_enters_its_own_stream(device: Device, kernels: Module) -> None:
    def count(step: int) -> Any:
        with device.stream():
            total, increment = device.zeros(1), device.array([step], "float32")
            for _ in range(200):
                kernels["add"][1, 1](total, increment, total, 1)
            return total.tolist()[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, range(4))) == [0, 200, 400, 600]


def scaled(scale: Kernel, x: Array, factor: float) -> Array:
    scale[1, 2](x, factor, 2)
    return x


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_kernels_and_arrays_go_to_other_processes(device: Device, kernels: Module, method: str) -> None:
    if method == "fork" and device.info.is_gpu:
        pytest.skip("a GPU's driver does not survive a fork")
    x = device.array([1, 2], "float32")
    with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
        results = [pool.submit(scaled, kernels["scale"], x, factor) for factor in (2.0, 3.0)]
        assert [result.result().tolist() for result in results] == [[2, 4], [3, 6]]
        with pytest.raises(polyfat.ArgumentError, match="argument 2"):
            pool.submit(scaled, kernels["scale"], x, 1e39).result()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_is_refused_its_parents_handles(device: Device, kernels: Module) -> None:
    x, scale = device.zeros(1), kernels["scale"]

    def child() -> None:
        with pytest.raises(polyfat.Error) as caught:
            scale[1, 1](x, 2.0, 1)
        assert pickle.loads(pickle.dumps(caught.value)).status == polyfat.Status.FORKED

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0
