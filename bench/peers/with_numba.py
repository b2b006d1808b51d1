"""Numba: the loops in bench/peers/loops, serial and parallel, inside a compiled time loop."""

import inspect
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from bench.contender import Contender, Spellings
from bench.peers.host import staggered, thread_counts
from bench.peers.jit import PACKAGE, compile_module
from harness.case import Case, Named
from harness.library import Array, Lib, State

MODULES = [f"{PACKAGE}.{name}" for name in ("workloads", "pointwise", "stencils", "flows", "unseen")]


def time_loop(case: Case, step: Any, report: Any) -> Any:
    """Returns the steps that it took."""
    import numba

    every, at_once = case.workload.every if report else case.steps + 1, case.workload.kind == "pointwise"
    report = report or numba.njit(lambda k, s, rows: False)

    def loop(now: State, other: State, rows: State, steps: int) -> int:
        done = 0
        while done < steps:
            count = min(every, steps - done) if at_once else 1
            step(count if at_once else done, *now)
            now, other, done = other, now, done + count
            if done % every == 0 and report(done // every - 1, now, rows):
                break
        return done

    return numba.njit(loop)


class Arguments:
    """A step's arrays, laid out as the package of loops describes."""

    def __init__(self, case: Case, parameters: list[str], width: int, mode: Any) -> None:
        self.case, self.width, start, names = case, width, case.start(), case.workload.names
        padded = [np.pad(a, width, mode) if width and a.shape == case.shape else a for a in start]
        groups = [[a for a, other in zip(padded, names) if other == name] for name in dict.fromkeys(names)]
        groups += [[a] for a in padded[len(names) :]]
        groups += [groups[parameters.index(name.split("_", 1)[1])] for name in parameters[len(groups) :]]
        self.start = [a for group in groups for a in group]
        self.arrays = staggered(self.start)
        arrays = iter(self.arrays)
        values = {
            name: tuple(next(arrays) for _ in group) if group[1:] else next(arrays)
            for name, group in zip(parameters, groups)
        }
        partners = [name[5:] if name.startswith("next_") else f"next_{name}" for name in parameters]
        self.even = tuple(values.values())
        self.odd = tuple(values.get(partner, values[name]) for name, partner in zip(parameters, partners))

    def reset(self) -> None:
        for array, values in zip(self.arrays, self.start):
            array[...] = values

    def state(self, steps: int) -> State:
        groups = self.odd if steps % 2 else self.even
        arrays: list[Array] = [a for group in groups for a in (group if isinstance(group, tuple) else [group])]
        inner = tuple(slice(self.width, self.width + n) for n in self.case.shape)
        return tuple(a[inner] if a.shape == tuple(n + 2 * self.width for n in self.case.shape) else a for a in arrays)


def numba_loops(case: Case, device: str) -> Spellings:
    import numba

    numba.config.THREADING_LAYER_PRIORITY = ["omp", "tbb", "workqueue"]  # OpenMP's starts a short loop soonest.
    module = next(module for module in map(import_module, MODULES) if hasattr(module, case.program))
    source, workload = getattr(module, case.program), case.workload
    width, mode = getattr(module, "GHOSTS", {}).get(case.program, (0, None))
    arguments = Arguments(case, list(inspect.signature(source).parameters)[1:], width, mode)
    layouts = workload.report(Lib(np), *[case.start()] * 2) if workload.report else {}
    rows = {name: np.zeros((case.steps // workload.every, *np.shape(a)), a.dtype) for name, a in layouts.items()}
    loops: dict[bool, Any] = {}

    def contender(threads: int) -> Contender:
        parallel, done = threads > 1, 0
        if parallel not in loops:
            names = compile_module(module.__name__, "float64" if case.dtype == "float64" else "float32", parallel)
            loops[parallel] = time_loop(case, names[case.program], names.get(f"{case.program}_report"))

        def run() -> None:
            nonlocal done
            numba.set_num_threads(threads)
            done = loops[parallel](arguments.even, arguments.odd, tuple(rows.values()), case.steps)

        def results() -> Named:
            reported = {name: a[: done // workload.every] for name, a in rows.items() if done >= workload.every}
            return case.results(arguments.state(done), reported)

        return Contender(run, results, arguments.reset)

    counts = thread_counts(case) if "prange" in source.__code__.co_names else [1]
    return {f"{threads} threads": partial(contender, threads) for threads in counts}
