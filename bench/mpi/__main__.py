"""Usage: python -m bench.mpi [--ranks N] [--tiny] [speed] [depths] [memory] [forecast]"""

import argparse
import functools
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from harness import capi
from harness.ranks import mpirun

from .model import Machine, forecast, step_seconds

LARGE_CASES = [(3, 1024, 32), (3, 512, 64), (2, 16384, 256), (2, 8192, 512)]  # Axes, size and steps.
TINY_CASES = [(2, 128, 8), (3, 32, 4)]
NETWORK = {"latency": 2e-6, "bandwidth": 25e9}  # Assumed for the forecast: 200 Gbit/s for each GPU.
FORECAST_SIZES = {2: 131072, 3: 2048}
SECONDS = 60


@functools.cache
def built(name: str) -> Path:
    program = capi.BUILD / f"bench_mpi_{name}"
    options = ["-O3", "-march=native", "-ffp-contract=off", f"-I{capi.ROOT / 'include'}", f"-L{capi.BUILD}"]
    libraries = [f"-Wl,-rpath,{capi.BUILD}", "-lgridstep_mpi", "-lgridstep", "-lm"]
    subprocess.check_call(["mpicc", *options, Path(__file__).with_name(f"{name}.c"), *libraries, "-o", program])
    return program


def launcher(ranks: int) -> list[str]:
    return mpirun(ranks, SECONDS, yields=ranks > len(os.sched_getaffinity(0)))


def measure(ranks: int, name: str, *arguments: object) -> Any:
    command = [*launcher(ranks), str(built(name)), *map(str, arguments)]
    return json.loads(subprocess.check_output(command, stdin=subprocess.DEVNULL))


def ours(ranks: int, case: tuple[int, int, int], way: str, halo_steps: int = 0, device: str = "cpu") -> Any:
    text = (capi.ROOT / f"examples/heat{case[0]}d.gstep").read_text()
    return measure(ranks, "ours", text, *case, device, way, halo_steps, 0)


@functools.cache
def machine(ranks: int) -> Machine:
    links = Machine(**measure(ranks, "links", "cpu"))
    print(f"{ranks} ranks: {links}\n")
    return links


def predicted(ranks: int, run: Any) -> float:
    figures = run["cell_seconds"], run["cells"], run["messages"], run["bytes"], run["halo_steps"]
    return step_seconds(machine(ranks), *figures)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def micro(seconds: float) -> str:
    rounded = float(f"{1e6 * seconds:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def label(axes: int, size: int) -> str:
    return f"heat{axes}d {size:,}{'²³'[axes - 2]}"


def print_speed(ranks: int, tiny: bool) -> None:
    machine(ranks)
    print_row("case", "cuts", "K", "ranks", "model", "one process", "share of its speed", "plain MPI", "ratio")
    details = []
    for case in TINY_CASES if tiny else LARGE_CASES:
        spread, whole = ours(ranks, case, "apart"), ours(1, case, "whole")
        plain = measure(ranks, "plain", *case[:2], max(case[2] // 16, 4))
        assert spread["checksum"] == whole["checksum"] == plain["checksum"], (spread, whole, plain)
        print_row(
            label(*case[:2]),
            "x".join(map(str, spread["cuts"][: case[0]])),
            spread["halo_steps"],
            micro(spread["seconds"]),
            micro(predicted(ranks, spread)),
            micro(whole["seconds"]),
            f"{whole['seconds'] / spread['seconds']:.0%}",
            micro(plain["seconds"]),
            f"{plain['seconds'] / spread['seconds']:.1f}",
        )
        details.append(
            f"{label(*case[:2])}: depth {spread['depth']} against {whole['depth']}; the slowest rank computes for "
            f"{micro(spread['computing'])} and copies for {micro(spread['copying'])}"
        )
    print("", *details, sep="\n")


def print_depths(ranks: int, tiny: bool) -> None:
    machine(ranks)
    print_row("case", "K", "ranks", "model")
    sweeps = [((2, 1024, 4096), [1, 4, 16, 64]), ((3, 512, 32), [1, 4, 16])]
    for case, choices in [(TINY_CASES[0], [2])] if tiny else sweeps:
        for halo_steps in choices:
            run = ours(ranks, case, "apart", halo_steps)
            print_row(label(*case[:2]), halo_steps, micro(run["seconds"]), micro(predicted(ranks, run)))


def print_memory(ranks: int, tiny: bool) -> None:
    """Of the command, from a file to a file."""
    size = 128 if tiny else 16384
    print_row("ranks", "MB on the largest", "seconds")
    with tempfile.TemporaryDirectory() as folder:
        np.lib.format.open_memmap(f"{folder}/u.npy", "w+", np.float32, (size, size))
        arguments = f"run {capi.ROOT}/examples/heat2d.gstep u=u.npy --steps 100 --device cpu -o u=out.npy".split()
        for count in (1 << power for power in range(ranks.bit_length())):
            began = time.perf_counter()
            command = [*launcher(count), str(capi.BUILD / "gridstep-mpi"), *arguments]
            process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            print_row(count, f"{usage.ru_maxrss * 1024 / 1e6:,.0f}", f"{time.perf_counter() - began:.1f}")


def print_forecast(ranks: int, tiny: bool) -> None:
    device = "opencl" if tiny else "cuda"
    links = Machine(**measure(1, "links", device) | NETWORK)
    print(f"one GPU, and an assumed network: {links}")
    cases = TINY_CASES if tiny else [(2, 8192, 960), (3, 512, 192)]
    runs = {case: ours(1, case, "whole", device=device) for case in cases}
    for (axes, size, _), run in runs.items():
        print(f"{label(axes, size)}: {micro(run['seconds'])} at depth {run['depth']}")
    print_row("GPUs", *(f"{label(axes, FORECAST_SIZES[axes])} | K | efficiency" for axes, *_ in runs))
    for count in 8, 32, 128, 512, 1024:
        cells: list[object] = [f"{count:,}"]
        for (axes, size, _), run in runs.items():
            cell_seconds, whole = run["seconds"] / size**axes, FORECAST_SIZES[axes]
            best = forecast(links, cell_seconds, run["depth"], whole, axes, count)
            pace = f"{best.halo_steps}{', overlapped' if best.overlaps else ''}"
            cells += micro(best.seconds), pace, f"{cell_seconds * whole**axes / count / best.seconds:.0%}"
        print_row(*cells)


def main() -> None:
    parts = {"speed": print_speed, "depths": print_depths, "memory": print_memory, "forecast": print_forecast}
    parser = argparse.ArgumentParser(description="Times are microseconds per step. `forecast` needs a CUDA GPU.")
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--ranks", type=int, default=len(os.sched_getaffinity(0)), help="by default, one for each core")
    parser.add_argument("--tiny", action="store_true", help="only try that it works")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()}")
    os.environ["GRIDSTEP_TUNING"] = "0"
    for name in arguments.parts or parts:
        parts[name](arguments.ranks, arguments.tiny)
        print()


if __name__ == "__main__":
    main()
