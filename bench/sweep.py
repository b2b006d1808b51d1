"""Times the default plan against the plain schedule over sizes and step counts, and prints where it does worst."""

import argparse
import importlib.util
import math
import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from bench.stored import hardware
from harness import capi

SCHEDULES = (None, "plain")
STEPS = (1, 2, 5, 20, 100, 1000, 10000)
THIN = [(1000, 256), (3, 10**7), (10**7, 3)]
ALLOWED = 1.05


@dataclass(frozen=True)
class Subject:
    axes: int
    start: str  # A line of `init:`, so that the device fills even the largest grid itself.
    sums_feed_back: bool = False


SUBJECTS = {
    "upwind1d": Subject(1, "x = uniform()"),
    "heat2d": Subject(2, "u = uniform()"),
    "gray_scott": Subject(2, "u, v = 0.25 + uniform()/2, 0.125 + uniform()/4"),
    "heat3d": Subject(3, "u = uniform()"),
    "cg2d": Subject(2, "r = uniform()", sums_feed_back=True),
    "fdtd2d": Subject(2, "hz = uniform()"),
    "life": Subject(2, "c = uniform() < 0.5"),
    "wave3d": Subject(3, "u, speed = uniform(), 0.5"),
}
USUAL = list(SUBJECTS)[:5]


@dataclass
class Point:
    program: str
    shape: tuple[int, ...]
    steps: int
    label: str
    default: float  # Seconds for each step.
    plain: float

    @property
    def ratio(self) -> float:
        return self.default / self.plain


@cache
def program(name: str) -> capi.Program:
    text = (capi.ROOT / "examples" / f"{name}.gstep").read_text()
    text = text if "\ninit:" in text else text.replace("\nstep:", "\ninit:\nstep:")
    return capi.Program(text.replace("\ninit:", f"\ninit:\n    {SUBJECTS[name].start}"), f"{name}.gstep")


def shapes(axes: int, most_cells: float) -> list[tuple[int, ...]]:
    even = [(round(10 ** (power / axes)),) * axes for power in range(2, 10) if 10**power <= most_cells]
    return even + [shape for shape in THIN if axes == 2 and math.prod(shape) <= most_cells]


def step_counts(shape: tuple[int, ...], most_updates: float) -> list[int]:
    return [steps for steps in STEPS if steps == 1 or steps * math.prod(shape) <= most_updates]


def compile_ahead(grids: list[tuple[str, tuple[int, ...]]], device: str, most_updates: float) -> None:
    """Explaining a plan for CUDA leaves its kernel in the disk cache. Other devices compile when they first run."""

    def explain(job: tuple[str, tuple[int, ...], int, str | None]) -> None:
        name, shape, steps, schedule = job
        program(name).explain(device, steps, shape=shape, schedule=schedule)

    # Step counts share kernels, so those of one grid are kept far apart, where the later ones find them cached.
    jobs = [
        (name, shape, steps, schedule)
        for steps in STEPS
        for name, shape in grids
        for schedule in SCHEDULES
        if steps in step_counts(shape, most_updates)
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(explain, jobs))


def time_both(simulations: list[capi.Simulation], steps: int, budget: float) -> list[float]:
    """The medians of runs in turn, so that whatever else the machine does falls on both alike."""
    times: list[list[float]] = [[], []]
    while not times[0] or (sum(map(sum, times)) < budget and len(times[0]) < 200):
        for simulation, seconds in zip(simulations, times):
            began = time.perf_counter()
            simulation.run(steps)
            seconds.append(time.perf_counter() - began)
    return [statistics.median(seconds) / steps for seconds in times]


def time_grid(name: str, shape: tuple[int, ...], device: str, most_updates: float) -> list[Point]:
    simulations = [capi.Simulation(program(name), device, shape=shape, schedule=schedule) for schedule in SCHEDULES]
    points = []
    for steps in step_counts(shape, most_updates):
        report, _ = (simulation.run(steps) for simulation in simulations)
        default, plain = time_both(simulations, steps, 0.02)
        if default > ALLOWED * plain:  # A longer look tells a loss from noise.
            default, plain = time_both(simulations, steps, max(0.15, 2.5 * steps * (default + plain)))
        points.append(Point(name, shape, steps, f"{report.schedule.decode()} {report.depth}", default, plain))
    # Both have taken the same steps. A large grid would take long to fetch.
    if not SUBJECTS[name].sums_feed_back and math.prod(shape) <= 10**6:
        got, expected = (simulation.results() for simulation in simulations)
        if not all(np.array_equal(got[key], expected[key], equal_nan=True) for key in expected):
            sys.exit(f"{name} on {shape}: the default schedule and the plain one differ")
    return points


def plot(points: list[Point], device: str, path: Path) -> None:
    """The longest run on each grid that is not thin."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 4.8), layout="constrained")
    axes = figure.subplots()
    for number, name in enumerate(dict.fromkeys(point.program for point in points)):
        longest = {math.prod(p.shape): p for p in points if p.program == name and p.shape not in THIN}
        cells, colour = list(longest), f"C{number}"
        axes.loglog(cells, [1e6 * p.default for p in longest.values()], "o-", color=colour, markersize=4, label=name)
        axes.loglog(cells, [1e6 * p.plain for p in longest.values()], "--", color=colour, linewidth=1)
    axes.set(xlabel="cells", ylabel="microseconds per step", title=f"{device}: default (solid) and plain (dashed)")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.sweep", description=__doc__)
    add = parser.add_argument
    add("programs", nargs="*", default=USUAL, help=f"of {', '.join(SUBJECTS)}; by default the first {len(USUAL)}")
    add("--device", default="cpu" if capi.why_unavailable("cuda") else "cuda")
    add("--cells", type=float, help="in the largest grid; by default 1e9, or 1e8 on the CPU")
    add("--updates", type=float, help="the most cells times steps in a run; by default 20 times --cells")
    add("--worst", type=int, default=20, metavar="N", help="how many rows to print")
    add("--plot", type=Path, metavar="FILE", help="draw time per step against size, as .svg or .png")
    arguments = parser.parse_args()
    arguments.cells = arguments.cells or (1e8 if arguments.device == "cpu" else 1e9)
    arguments.updates = arguments.updates or 20 * arguments.cells
    if set(arguments.programs) - SUBJECTS.keys() or arguments.cells < 100:
        parser.error(f"the programs are {', '.join(SUBJECTS)}, and the smallest grid has 100 cells")
    if arguments.plot and not importlib.util.find_spec("matplotlib"):
        parser.error("--plot needs matplotlib")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    device = capi.open_device(arguments.device)  # Held, so that it stays open between simulations.
    grids = [(name, shape) for name in arguments.programs for shape in shapes(SUBJECTS[name].axes, arguments.cells)]
    compile_ahead(grids, arguments.device, arguments.updates)
    points, failures = [], []
    for name, shape in grids:
        try:
            points += time_grid(name, shape, arguments.device, arguments.updates)
        except capi.Error as error:
            failures.append(f"{name} on {shape} failed: {error}")
    del device

    losses = sum(point.ratio > ALLOWED for point in points)
    print(f"{losses} of {len(points)} runs on {hardware(arguments.device)} take over {ALLOWED} times as long as plain.")
    print(
        "The worst, in microseconds per step:\n\n| program | grid | steps | schedule, depth | default | plain | ratio |"
    )
    print("|---|---|--:|---|--:|--:|--:|")
    for p in sorted(points, key=lambda point: -point.ratio)[: arguments.worst]:
        times = f"{1e6 * p.default:.4g} | {1e6 * p.plain:.4g} | {p.ratio:.2f}"
        print(f"| {p.program} | {'x'.join(map(str, p.shape))} | {p.steps} | {p.label} | {times} |")
    if arguments.plot:
        plot(points, hardware(arguments.device), arguments.plot)
    if failures or losses:
        sys.exit("\n".join(failures) or 1)


if __name__ == "__main__":
    main()
