"""Times gridstep beside its peers in one run, checks every result, and prints a table of ratios."""

import argparse
import importlib.util
import math
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

from bench.cases import CASES, nearby_odd
from bench.contender import Contender
from bench.peers import by_hand, frameworks
from harness import capi
from harness.workloads import Array, Case, cg2d

Peer = Callable[[Case], Iterator[Contender]]
PEERS: dict[str, dict[str, tuple[Peer, str]]] = {  # Each with the module that it needs.
    "cuda": {
        "graph": (by_hand.cuda_graph, "cupy"),
        "jax": (frameworks.jax_loop, "jax"),
        "torch": (frameworks.torch_graph, "torch"),
    },
    "cpu": {"openmp": (by_hand.openmp, "numpy")},
}
TOLERANCE = 1e-2  # Peers round differently, and thousands of steps of a pattern-forming system amplify that.


def gridstep(case: Case, device: str, steps: int, schedule: str | None = None) -> Contender:
    start = case.named(case.start())
    simulation = capi.Simulation(capi.example(case.program), device, start, schedule=schedule)

    def reset() -> None:
        simulation.resume(0)
        for name, values in start.items():
            simulation[name] = values

    def first_field() -> Array:
        name = next(iter(start))
        return simulation[name][0] if name == "f" else simulation[name]

    reset()
    report = simulation.run(steps)
    return Contender(
        f"{report.schedule.decode()} {report.depth}", lambda: simulation.run(steps), first_field, steps, reset
    )


def time_gridstep(case: Case, device: str) -> tuple[float, str]:
    """The result must have the bits that the plain schedule gives."""
    contender = gridstep(case, device, case.steps)
    seconds = contender.seconds()
    if case.step is not cg2d and not np.array_equal(
        contender.first_field(), gridstep(case, device, case.steps, "plain").first_field()
    ):
        raise RuntimeError(f"{case.name}: the default schedule and the plain one differ")
    return seconds, contender.label


def time_peer(peer: Peer, case: Case, device: str, all_compiled: Any, turn: Any) -> float | None:
    """Peers compile side by side, and are then timed one at a time. The best one's result must be gridstep's."""
    try:
        contenders = list(peer(case))
        for contender in contenders:
            contender.reset()
            contender.run()
    finally:
        all_compiled.wait()
    if not contenders:
        return None
    with turn:
        seconds, best = min(((contender.seconds(3), contender) for contender in contenders), key=lambda pair: pair[0])
        got, expected = best.first_field(), gridstep(case, device, best.checked_steps).first_field()
        error = np.linalg.norm(np.subtract(got, expected, dtype=np.float32)) / np.linalg.norm(
            expected.astype(np.float32)
        )
    if not error <= TOLERANCE:
        raise RuntimeError(f"{case.name}: {peer.__name__} ({best.label}) differs from gridstep by {error:.2g}")
    return seconds


def time_peer_on_all(peer: Peer, cases: list[Case], device: str) -> list[float | None]:
    context, group_size = (
        multiprocessing.get_context("spawn"),
        len(os.sched_getaffinity(0)) if device.startswith("cuda") else 1,
    )
    times = []
    for first in range(0, len(cases), group_size):
        group = cases[first : first + group_size]
        with context.Manager() as manager, ProcessPoolExecutor(len(group), context) as pool:
            all_compiled, turn = manager.Barrier(len(group)), manager.Lock()
            jobs = [pool.submit(time_peer, peer, case, device, all_compiled, turn) for case in group]
            times += [job.result() for job in jobs]
    return times


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("cases", nargs="*", help="parts of the names of the cases to run, such as heat2d/8192")
    parser.add_argument("--device", default="cpu" if capi.why_unavailable("cuda") else "cuda")
    parser.add_argument("--peers", help="comma-separated; by default all that are installed")
    parser.add_argument("--odd", action="store_true", help="also time gridstep one cell smaller on each axis")
    arguments = parser.parse_args()
    cases = [case for case in CASES if not arguments.cases or any(part in case.name for part in arguments.cases)]

    times = {}
    for name, (peer, module) in PEERS.get(arguments.device.split(":")[0], {}).items():
        if arguments.peers is not None and name not in arguments.peers.split(","):
            continue
        if importlib.util.find_spec(module):
            times[name] = time_peer_on_all(peer, cases, arguments.device)
        else:
            print(f"the peer {name} is left out: {module} is not installed", file=sys.stderr)

    print(f"Microseconds per step on {arguments.device}; in brackets, how many times faster gridstep is.\n")
    columns = ["case", "schedule, depth", "gridstep", "GCells/s", *times, *["odd size, per cell"] * arguments.odd]
    print(f"| {' | '.join(columns)} |\n|---|---|{'--:|' * (len(columns) - 2)}")
    for number, case in enumerate(cases):
        seconds, label = time_gridstep(case, arguments.device)
        per_cell = seconds / case.steps / math.prod(case.shape)
        cells = [case.name, label, f"{1e6 * seconds / case.steps:.4g}", f"{1e-9 / per_cell:.4g}"]
        for other in (column[number] for column in times.values()):
            cells.append(f"{1e6 * other / case.steps:.4g} ({other / seconds:.1f}x)" if other else "")
        if arguments.odd:
            odd = nearby_odd(case)
            cells.append(
                f"{time_gridstep(odd, arguments.device)[0] / odd.steps / math.prod(odd.shape) / per_cell - 1:+.0%}"
            )
        print(f"| {' | '.join(cells)} |", flush=True)
