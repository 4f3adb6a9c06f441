#!/usr/bin/env python3
"""Times the candidates of bench/tune/sweep again with Triton's do_bench, and says how good the winner is.

It needs an NVIDIA GPU, PyTorch, Triton and CuPy, and polyfat on the PATH. The winner's code comes from the
tuned file, and each other candidate is built afresh. It fails if the winner is over 3% slower than the fastest.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import cupy
import torch
from triton.testing import do_bench

Candidate = dict[str, Any]
MARGIN = 1.03
FINALISTS = 6
ROUNDS = 3


def name_of(candidate: Candidate) -> str:
    return " ".join(f"{name}={value}" for name, value in candidate["parameters"].items())


def polyfat(*words: str | Path) -> Any:
    return json.loads(
        subprocess.run(["polyfat", *words, "--json"], check=True, stdout=subprocess.PIPE).stdout
    )


def build(candidate: Candidate, target: str, folder: Path) -> Path:
    path = folder / f"{name_of(candidate)}.cubin"
    defines = [f"-D{define}" for define in name_of(candidate).split()]
    polyfat("build", Path(__file__).with_name("matmul.cu"), *defines, "--for", target, "--bare", "-o", path)
    return path


def launcher(candidate: Candidate, cubin: Path, matrices: list[Any]) -> Callable[[], None]:
    """Also checks the candidate against PyTorch, in double precision."""
    a, b, c = matrices
    kernel = cupy.RawModule(path=str(cubin)).get_function("matmul")
    arguments = (*(cupy.uint64(matrix.data_ptr()) for matrix in matrices), cupy.int32(len(a)))

    def launch() -> None:
        kernel(tuple(candidate["grid"]), tuple(candidate["block"]), arguments)

    c.fill_(float("nan"))
    launch()
    torch.testing.assert_close(c.double(), a.double() @ b.double(), rtol=1e-5, atol=0)
    return launch


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="what the sweep printed with --json")
    report = json.loads(parser.parse_args().report.read_text())
    best = report["best"]
    winner = name_of(best)
    candidates = {name_of(each): each for each in report["candidates"] if each["status"] == "ok"}
    side = best["grid"][0] * best["parameters"]["BN"]
    matrices = [torch.rand(side, side, device="cuda") for _ in range(3)]

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        folder = Path(scratch)
        images = polyfat("extract", report["output"], "-o", folder)["images"]
        tuned = next(image for image in images if image["label"] == report["device_name"])
        paths = pool.map(lambda each: build(each, tuned["target"], folder), candidates.values())
        cubins = dict(zip(candidates, paths, strict=True)) | {winner: folder / Path(tuned["file"]).name}
        launches = {name: launcher(each, cubins[name], matrices) for name, each in candidates.items()}

    def time(name: str) -> float:
        return float(do_bench(launches[name], return_mode="median"))

    # The least of many single timings is biased low, so the leaders are timed again, in turns.
    times = {name: time(name) for name in candidates}
    leaders = sorted({winner, *sorted(times, key=times.__getitem__)[:FINALISTS]})
    rounds = [{name: time(name) for name in leaders} for _ in range(ROUNDS)]
    times |= {name: statistics.median(each[name] for each in rounds) for name in leaders}

    print(f"{report['device_name']}, side {side}\n{'candidate':28} {'tune, ms':>9} {'do_bench, ms':>13}")
    for name in sorted(times, key=times.__getitem__):
        mark = "  the winner" if name == winner else ""
        print(f"{name:28} {candidates[name]['run_ms']['median']:9.4f} {times[name]:13.4f}{mark}")
    ratio = times[winner] / min(times.values())
    print(f"The winner takes {ratio:.4f} times as long as the fastest of {len(times)}.")
    return 0 if ratio <= MARGIN else 1


if __name__ == "__main__":
    sys.exit(main())
