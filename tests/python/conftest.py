"""A test that takes `device` or `kernels` runs on every device."""

import faulthandler
from collections.abc import Iterator
from pathlib import Path

import pytest

import polyfat


@pytest.fixture(scope="session", params=[info.id for info in polyfat.devices() if info.backend != "opencl"])
def device(request: pytest.FixtureRequest) -> polyfat.Device:
    return polyfat.device(request.param)


@pytest.fixture(scope="session")
def kernels(device: polyfat.Device) -> polyfat.Module:
    return device.compile(Path(__file__).with_name("kernels.cu"))


@pytest.fixture(scope="session")
def cpu_kernels() -> polyfat.Module:
    return polyfat.device("cpu").compile(Path(__file__).with_name("kernels.cu"))


@pytest.fixture(autouse=True)
def time_limit() -> Iterator[None]:
    """Ends a run that hangs, even one that holds the GIL."""
    faulthandler.dump_traceback_later(200, exit=True)
    yield
    faulthandler.cancel_dump_traceback_later()
