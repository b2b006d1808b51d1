"""Devito, with the whole run in one operator."""

import os
from functools import partial
from typing import Any

import numpy as np

from bench.contender import Contender, Spellings
from bench.peers.equations import SUMS, WITHOUT_CONDITIONS
from bench.peers.host import thread_counts
from harness.case import Case, Named


def equations(devito: Any, case: Case, arrays: list[Any], sums: list[Any]) -> list[Any]:
    form, grid = WITHOUT_CONDITIONS[case.program], arrays[0].grid
    t, time, axes = grid.stepping_dim, grid.time_dim, grid.dimensions
    totals = dict(zip(SUMS, (series[time] for series in sums)))
    written: set[Any] = set()  # Devito orders the sweeps by the times that they read.

    def read(place: list[Any], k: Any, *offset: int, is_new: bool = False) -> Any:
        if k in totals:
            return totals[k]
        when = [t + int(is_new or k in written)] if arrays[k].is_TimeFunction else []
        return arrays[k][(*when, *(i + o for i, o in zip(place, offset)))]

    steps = []
    if form.wrapped:  # Devito has no periodic rule, so the halo is copied, corners included.
        (y, x), (ny, nx) = axes, case.shape
        pairs = [((-1, x), (ny - 1, x)), ((ny, x), (0, x)), ((y, -1), (y, nx - 1)), ((y, nx), (y, 0))]
        pairs += [((j, i), (j % ny, i % nx)) for j in (-1, ny) for i in (-1, nx)]
        steps = [devito.Eq(arrays[k][(t, *to)], arrays[k][(t, *at)]) for to, at in pairs for k in form.wrapped]
    for number, sweep in enumerate(form.sweeps):
        inner = [
            devito.SubDimension.middle(f"{axis}{number}", axis, *margin) if any(margin) else axis
            for axis, margin in zip(axes, sweep.margins)
        ]
        for k, value in sweep.values(partial(read, inner)).items():
            steps.append(devito.Inc(totals[k], value) if k in totals else devito.Eq(arrays[k][(t + 1, *inner)], value))
            written.add(k)
    if written & set(SUMS):  # A sum cannot go straight into a series that its own loop reads.
        steps.append(devito.Eq(sums[0][time + 1], sums[-1][time]))
    return steps


def devito_operator(case: Case, device: str) -> Spellings:
    if case.program not in WITHOUT_CONDITIONS:
        return {}
    os.environ["DEVITO_LOGGING"] = "ERROR"
    import devito

    form, state = WITHOUT_CONDITIONS[case.program], case.start()
    start, scalars = tuple(a for a in state if a.ndim), [a for a in state if not a.ndim]
    grid = devito.Grid(shape=case.shape, dtype=np.dtype(case.dtype).type)
    arrays = [
        devito.Function(name=f"a{k}", grid=grid, space_order=form.reach)
        if form.buffered and k not in form.buffered
        else devito.TimeFunction(
            name=f"a{k}", grid=grid, space_order=form.reach, save=devito.Buffer(2 if form.buffered else 1)
        )
        for k in range(len(start))
    ]
    series = {"dimensions": (grid.time_dim,), "shape": (case.steps + 2,), "save": case.steps + 2, "grid": grid}
    sums = [devito.TimeFunction(name=name, **series) for name in SUMS]
    operators: dict[tuple[bool, bool], Any] = {}

    def reset() -> None:
        for array, now, other in zip(arrays, start, form.second_copies(start)):
            array.data[...] = np.stack([now, other]) if array.is_TimeFunction and form.buffered else now
        for total in sums:
            total.data[:] = 0
        sums[0].data[0] = sum(scalars)

    def results() -> Named:
        return case.named(tuple(np.asarray(a.data[case.steps % len(a.data)]) for a in arrays if a.is_TimeFunction))

    def contender(threads: int, tunes: bool) -> Contender:
        key = is_parallel, blocks_rows = threads > 1, tunes and len(case.shape) == 2
        if key not in operators:
            options = {"openmp": is_parallel, "blockinner": blocks_rows}
            operators[key] = devito.Operator(
                equations(devito, case, arrays, sums),
                opt=("advanced", options),
                language="openmp" if is_parallel else "C",
            )
        operator = operators[key]
        settings = {"time_m": 0, "time_M": case.steps - 1} | ({"nthreads": threads} if is_parallel else {})
        if tunes:
            reset()
            operator.apply(autotune=("aggressive", "destructive"), **settings)
            tuned = operator._state["autotuning"][-1].get("tuned", {})
            settings |= {name: size for name, size in tuned.items() if "blk" in name}
        # Checking the arguments takes milliseconds, which a longer run would not notice.
        values = operator.arguments(**settings)
        return Contender(partial(operator.cfunction, *(values[p.name] for p in operator.parameters)), results, reset)

    return {
        f"{threads} threads{', tuned blocks' * tunes}": partial(contender, threads, tunes)
        for threads in thread_counts(case)
        for tunes in ([False, True] if len(case.shape) > 1 else [False])
    }
