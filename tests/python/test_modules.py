"""Devices, loading, compiling, and fatbins."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import polyfat
from polyfat import ArgumentError, Device, Error, Fatbin, Module, Status, Tuning, _core

FILL = 'extern "C" __global__ void fill(int *x) { *x = VALUE; }'
PTX = b".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 x, .param .f32 a) { ret; }\n"


def test_a_device_has_one_object(device: Device) -> None:
    assert device.info in polyfat.devices()
    assert polyfat.device(device.info) is device
    assert polyfat.device("cpu") is polyfat.device("cpu:0")
    with pytest.raises(Error) as caught:
        polyfat.device("cpu:9")
    assert caught.value.status == Status.NO_DEVICE


def run_command(*words: str, cwd: Path | None = None) -> bytes:
    return subprocess.check_output([sys.executable, "-m", "polyfat", *words], cwd=cwd)


def test_capabilities_are_those_that_the_command_lists(device: Device) -> None:
    listed = {each["id"]: each for each in json.loads(run_command("devices", "--json"))["devices"]}
    assert device.info.capabilities == {name.replace("-", "_") for name in listed[device.id]["capabilities"]}


def test_compiling_takes_macros_and_gives_the_compilers_message(device: Device) -> None:
    x = device.zeros(1, "int32")
    device.compile(FILL, defines={"VALUE": 32})["fill"][1, 1](x)
    assert x.tolist() == [32]
    with pytest.raises(Error, match="VALUE") as caught:
        device.compile(FILL)
    assert caught.value.status == Status.COMPILE


def test_loading_a_file_bytes_and_a_fatbin(device: Device, kernels: Module, tmp_path: Path) -> None:
    path = tmp_path / "kernels.pfat"
    kernels.fatbin.save(path)
    x = device.array([1], "float32")
    for source in (path, str(path), path.read_bytes(), Fatbin(path)):
        scale = device.load(source)["scale"]
        device.collect()
        assert str(scale.signature) == "scale(f32*, f32, i32)"
        scale[1, 1](x, 2.0, 1)
    assert x.tolist() == [16]
    with pytest.raises(Error) as caught:
        device.load(path.read_bytes()[:200])
    assert caught.value.status == Status.CORRUPT


def test_names_and_variables(kernels: Module) -> None:
    counter = kernels.variable("counter", "int32")
    polyfat.copy(counter[1:], np.array([10], "int32"))
    kernels["count::up<5>"][1, 1]()
    assert counter.tolist() == [7, 15]
    with pytest.raises(Error, match="absent"):
        kernels["absent"]


def test_expecting_types(kernels: Module) -> None:
    assert kernels["scale"].expect("void*, f32, ?").signature == kernels["scale"].signature
    with pytest.raises(Error, match="parameter 2"):
        kernels["scale"].expect("f32*, i32, f32")
    narrowed = kernels["oddities"].expect("?, ?, ?, ?, i8*, ?")
    assert narrowed.signature.types == ("f64*", "f16", "bf16", "struct:16", "i8*", "u64")


def test_editing_a_fatbin(cpu_kernels: Module) -> None:
    fatbin = Fatbin()
    fatbin.add(PTX, unit="extra", types="k(f32*, f32)")
    fatbin.add(cpu_kernels.fatbin)
    reopened = Fatbin(fatbin.to_bytes(compression="best"))
    reopened.verify()
    ptx, host = reopened.images
    assert (ptx.unit, ptx.target, host.kind) == ("extra", "compute_80", "host")
    assert reopened.read(ptx) == PTX
    assert list(map(str, reopened.kernels(ptx))) == ["k(f32*, f32)"]

    reopened.remove("compute_80")
    assert [image.kind for image in reopened.images] == ["host"]
    with pytest.raises(ArgumentError, match="after an edit"):
        reopened.read(ptx)


def test_the_command_builds_what_the_package_loads(tmp_path: Path) -> None:
    (tmp_path / "fill.cu").write_text(FILL)
    run_command("build", "fill.cu", "-DVALUE=3", "--for", "cpu", "-o", "f.pfat", cwd=tmp_path)
    x = np.zeros(1, "int32")
    fill = polyfat.device("cpu").load(tmp_path / "f.pfat")["fill"]
    fill[1, 1](x)
    assert (x[0], fill.tuning) == (3, None)


def test_a_tuned_kernel_tells_its_winner(tmp_path: Path) -> None:
    (tmp_path / "fill.cu").write_text(FILL)
    words = ["tune", "fill.cu", "fill", "buf:i32:1", "--device", "cpu", "--grid", "2", "--block", "8"]
    run_command(*words, "--sweep", "VALUE=3", "-o", "f.pfat", cwd=tmp_path)
    cpu = polyfat.device("cpu")
    tuning = cpu.load(Fatbin(tmp_path / "f.pfat"))["fill"].tuning
    assert tuning is not None
    assert (tuning.model, tuning.defines) == (cpu.info.name, {"VALUE": "3"})
    assert (tuning.grid, tuning.block) == ((2, 1, 1), (8, 1, 1))
    assert (tuning.cluster, tuning.cooperative, tuning.early) == (None, False, False)
    assert tuning == Tuning(tuning.model, tuning.defines, tuning.grid, tuning.block, 0, tuning.run_ms)


def test_a_tuning_has_the_whole_launch(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "fill.cu").write_text(FILL)
    words = ["tune", "fill.cu", "fill", "buf:i32:1", "--device", "cpu", "--cluster", "1", "--cooperative"]
    run_command(*words, "--sweep", "VALUE=3", "-o", "f.pfat", cwd=tmp_path)
    fill = polyfat.device("cpu").load(tmp_path / "f.pfat")["fill"]
    assert fill.tuning is not None
    assert (fill.tuning.cluster, fill.tuning.cooperative, fill.tuning.early) == ((1, 1, 1), True, False)

    # As a C program may store it, which the command does not.
    stored = ("model", "", (4, 0, 0), (8, 2, 0), 0, 1.0, (2, 0, 0), 2)
    monkeypatch.setattr(_core, "kernel_tuning", lambda _: stored)
    assert fill.tuning == Tuning("model", {}, (4, 1, 1), (8, 2, 1), 0, 1.0, cluster=(2, 1, 1), early=True)
