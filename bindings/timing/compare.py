"""Times each binding beside C: PYTHONPATH=.:build/python python bindings/timing/compare.py [DEVICE [ROUNDS]]

Each contender is a process. It takes a device, heat2d's text, a side, a number of steps, a job's text and its sides.
It prints its best microseconds for a queued apply on 11 elements, for one on side*side, for a step of heat2d, and for
each job: parsing, uploading, 100 steps with a record, and reading both back. The commands work from file to file.
"""

import shutil
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import gridstep as gs
from harness.ranks import mpirun

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = ROOT / "build"
HEAT = (ROOT / "examples/heat2d.gstep").read_text()
JOB, JOB_STEPS, JOB_SIDES = HEAT + "    record total = sum(u) every 10\n", 100, (43, 1777)
NOT_TIMED = float("inf")
COMMANDS = {
    "the command": [f"{BUILD}/gridstep", "run"],
    "the command, with 11 snapshots": [f"{BUILD}/gridstep", "run", "--every=10", "-o", "u=u{step}.npy"],
    "the command on two ranks": [*mpirun(2, 60), f"{BUILD}/gridstep-mpi", "run"],
}


def print_best(items: int, work: Callable[[], object], repeats: int = 15) -> None:
    print(1e6 * min(timeit.repeat(work, number=1, repeat=repeats)) / items)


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


def time_job(contender: str, device: str, side: int) -> None:
    host = np.zeros((side, side), np.float32)
    xp: Any = __import__("cupy") if "CuPy" in contender else np
    download = getattr(xp, "asnumpy", np.asarray)

    def ours() -> object:
        u = gs.array(host, device) if contender == "Python" else xp.asarray(host)
        simulation = gs.Simulation(gs.Program(JOB), u=u)
        simulation.run(JOB_STEPS)
        return download(u), simulation["total"]

    def theirs() -> object:
        u, totals = xp.asarray(host), []
        for step in range(1, JOB_STEPS + 1):
            u[1:-1, 1:-1] += 0.2 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1])
            totals += [u.sum()] if step % 10 == 0 else []
        return download(u), download(xp.stack(totals))

    print_best(1, ours if contender.startswith("Python") else theirs)


def time_command(launcher: list[str], device: str, side: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.gstep").write_text(JOB)
        np.save(Path(folder, "u.npy"), np.zeros((side, side), np.float32))
        command = [*launcher, "job.gstep", "u=u.npy", f"--steps={JOB_STEPS}", f"--device={device}", "-o", "out/"]
        print_best(1, lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True), repeats=3)


def contend(contender: str, device: str, source: str, side: int, steps: int) -> None:
    if launcher := COMMANDS.get(contender):
        print(NOT_TIMED, NOT_TIMED, NOT_TIMED)
        for job_side in JOB_SIDES:
            time_command(launcher, device, job_side)
        return
    time_apply(contender, device, 11, 5000)
    time_apply(contender, device, side * side, 4)
    if contender == "Python":
        simulation = gs.Simulation(gs.Program(source), device=device, shape=(side, side))
        print_best(steps, lambda: simulation.run(steps))
    else:
        print(NOT_TIMED)
    for job_side in JOB_SIDES:
        time_job(contender, device, job_side)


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
    for name, compiler, standard, suffix in ("C", "cc", "-std=gnu23", "c"), ("C++", "c++", "-std=c++23", "cpp"):
        commands[name] = [f"{BUILD}/calls_{suffix}"]
        subprocess.check_call([compiler, standard, f"{HERE}/calls.{suffix}", *flags, "-o", *commands[name]])
    if dotnet := shutil.which("dotnet") or shutil.which(BUILD / "dotnet/lib/dotnet/dotnet"):
        subprocess.check_call([dotnet, "build", HERE, "-c", "Release", "--disable-build-servers"], stdout=sys.stderr)
        commands["C#"] = [str(dotnet), f"{BUILD}/csharp/bin/Calls/release/Calls.dll"]
    return commands


def compare(commands: dict[str, list[str]], device: str, rounds: int) -> None:
    peer, side, steps = ("CuPy", 8192, 400) if device == "cuda" else ("NumPy", 2048, 100)
    for name in "Python", f"Python, on {peer}'s arrays", peer, *COMMANDS:
        commands[name] = [sys.executable, __file__, "--as", name]
    arguments = device, HEAT, str(side), str(steps), JOB, *map(str, JOB_SIDES)
    times: dict[str, list[list[float]]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            times[name].append([float(line) for line in subprocess.check_output([*command, *arguments]).split()])
    titles = "apply, 11", f"apply, {side}²", f"heat2d step, {side}²", *(f"job, {n}²" for n in JOB_SIDES)
    print(f"| µs on {device} | {' | '.join(titles)} |\n|---|{'--:|' * len(titles)}")
    for name, rows in times.items():
        print(f"| {name} |", *("|" if best == NOT_TIMED else f"{best:.4g} |" for best in np.min(rows, axis=0)))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--as"]:
        contend(sys.argv[2], sys.argv[3], sys.argv[4], int(sys.argv[5]), int(sys.argv[6]))
    else:
        chosen = gs.Device(*sys.argv[1:2]).id.removesuffix(":0")
        compare(compiled_contenders(), chosen, int(sys.argv[2]) if sys.argv[2:] else 5)
