"""Times each binding beside C: PYTHONPATH=build/python python bindings/timing/compare.py [DEVICE [ROUNDS]]

Each contender is a process. It takes a device, heat2d's text, a side and a number of steps, and prints its best
microseconds for a queued apply on 11 elements, for one on side*side, and for a step of heat2d.
"""

import shutil
import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import gridstep as gs

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"


def print_best(items: int, work: Callable[[], object]) -> None:
    print(1e6 * min(timeit.repeat(work, number=1, repeat=15)) / items)


def time_apply(contender: str, device: str, count: int, calls: int) -> None:
    op, queue = gs.Operator("(x + 3)**2"), gs.Queue(device)
    xp: Any = __import__("cupy") if device == "cuda" and contender != "Python" else np
    x, y = (gs.zeros(count, float, device) if contender == "Python" else xp.zeros(count) for _ in range(2))
    if contender == "CuPy":
        square = xp.ElementwiseKernel("float64 x", "float64 y", "y = (x + 3)*(x + 3)")

    def ours() -> None:
        for _ in range(calls):
            op(x, out=y, queue=queue)
        queue.finish()

    def cupys() -> None:
        for _ in range(calls):
            square(x, y)
        xp.cuda.runtime.deviceSynchronize()

    def numpys() -> None:
        for _ in range(calls):
            xp.square(xp.add(x, 3, y), y)

    print_best(calls, {"CuPy": cupys, "NumPy": numpys}.get(contender, ours))


def contend(contender: str, device: str, source: str, side: int, steps: int) -> None:
    time_apply(contender, device, 11, 5000 if contender != "Python, on CuPy's arrays" else 200)
    time_apply(contender, device, side * side, 4)
    if contender == "Python":
        simulation = gs.Simulation(gs.Program(source), device=device, shape=(side, side))
        print_best(steps, lambda: simulation.run(steps))


def compiled_contenders() -> dict[str, list[str]]:
    flags = (
        "-O2",
        f"-I{ROOT}/include",
        f"-I{ROOT}/bindings/cpp",
        f"-L{BUILD}",
        f"-Wl,-rpath,{BUILD}",
        "-lgridstep",
        "-lm",
    )
    commands = {}
    for name, compiler, suffix in ("C", "cc", "c"), ("C++", "c++", "cpp"):
        commands[name] = [f"{BUILD}/calls_{suffix}"]
        subprocess.check_call([compiler, f"{HERE}/calls.{suffix}", *flags, "-o", *commands[name]])
    if dotnet := shutil.which("dotnet") or shutil.which(BUILD / "dotnet/lib/dotnet/dotnet"):
        subprocess.check_call([dotnet, "build", HERE, "-c", "Release", "--disable-build-servers"], stdout=sys.stderr)
        commands["C#"] = [str(dotnet), f"{BUILD}/csharp/bin/Calls/release/Calls.dll"]
    return commands


def compare(commands: dict[str, list[str]], device: str, rounds: int) -> None:
    peer, side, steps = ("CuPy", 8192, 400) if device == "cuda" else ("NumPy", 2048, 100)
    for name in "Python", f"Python, on {peer}'s arrays", peer:
        commands[name] = [sys.executable, __file__, "--as", name]
    arguments = device, (ROOT / "examples/heat2d.gstep").read_text(), str(side), str(steps)
    times: dict[str, list[list[float]]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            times[name].append([float(line) for line in subprocess.check_output([*command, *arguments]).split()])
    print(f"| µs on {device} | apply, 11 | apply, {side}² | heat2d step, {side}² |\n|---|--:|--:|--:|")
    for name, rows in times.items():
        print(f"| {name} |", *(f"{best:.4g} |" for best in np.min(rows, axis=0)))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--as"]:
        contend(sys.argv[2], sys.argv[3], sys.argv[4], int(sys.argv[5]), int(sys.argv[6]))
    else:
        chosen = gs.Device(*sys.argv[1:2]).id.removesuffix(":0")
        compare(compiled_contenders(), chosen, int(sys.argv[2]) if sys.argv[2:] else 5)
