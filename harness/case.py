"""A workload is a program and the same step for array libraries. A case is a workload on one grid."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np

from harness import capi
from harness.library import Array, Lib, State

Step = Callable[[Lib, State], State]
Named = dict[str, Array]
Random = Any  # NumPy's generator, whose stubs take no type names from variables.


def noise(case: "Case", rng: Random) -> Array:
    return 0.25 + 0.5 * rng.random(case.shape, dtype=case.dtype)


def no_inputs(case: "Case", rng: Random) -> Named:
    return {}


@dataclass(frozen=True)
class Workload:
    """What a peer must know about a program, beside its step."""

    names: Sequence[str]  # Of the state's arrays, as in the program; a list's name stands once for each item.
    folder: Path = capi.ROOT / "examples"
    # The caller's arrays; noise in every one by default. If any of `names` is left out, `init:` makes the start.
    inputs: Callable[["Case", Random], Named] | None = None
    parameters: Callable[[Sequence[int]], Named] = lambda shape: {}  # Those that follow the grid's shape.
    private: Callable[[State], State] = lambda state: ()  # More state, for peers only: counters and hoisted work.
    # The records' rows, from the states before and after a step. A field's name gives that field's value so far.
    report: Callable[[Lib, State, State], Named] | None = None
    every: int = 1  # Steps for each report.
    until: Callable[[Named], Array] | None = None  # Of a report.
    idle_steps: int = 1  # Peers may test `until` this seldom, where steps past the end change nothing.
    kind: Literal["stencil", "pointwise", "heavy", "nested"] = "stencil"  # Decides which spellings are worth trying.
    sums_feed_back: bool = False  # So the bits depend on the order of a sum.
    is_random: bool = False  # So only the records can be compared.
    tolerances: Mapping[str, float] = field(default_factory=dict)  # For results that are chaotic, noisy or near zero.


WORKLOADS: dict[Step, Workload] = {}


def workload(names: str, **details: Any) -> Callable[[Step], Step]:
    """Declares a step to be that of the program with the same name."""

    def register(step: Step) -> Step:
        WORKLOADS[step] = Workload(names.split(), **details)
        return step

    return register


@dataclass(frozen=True)
class Case:
    step: Step
    shape: tuple[int, ...]
    dtype: str = "float32"
    steps: int = 1

    @property
    def program(self) -> str:
        return self.step.__name__

    @property
    def name(self) -> str:
        return f"{self.program}/{'x'.join(map(str, self.shape))}/{self.dtype}"

    @property
    def workload(self) -> Workload:
        return WORKLOADS[self.step]

    def parse(self) -> capi.Program:
        path = self.workload.folder / f"{self.program}.gstep"
        return capi.Program(path.read_text(), path.name)

    def simulation(self, device: str, arrays: Named, **options: Any) -> capi.Simulation:
        real = self.dtype if self.dtype.startswith("float") else None
        inputs = arrays | self.workload.parameters(self.shape)
        return capi.Simulation(self.parse(), device, inputs, shape=self.shape, real=real, **options)

    def start(self, seed: int = 0) -> State:
        """The state after `init:`."""
        rng, names, inputs = np.random.default_rng(seed), self.workload.names, self.workload.inputs
        if not inputs:
            return tuple(noise(self, rng) for _ in names)
        arrays = inputs(self, rng)
        if missing := set(names) - arrays.keys():
            simulation = self.simulation("reference" if math.prod(self.shape) < 10**5 else "cpu", arrays)
            simulation.run(0)
            arrays |= {name: simulation[name] for name in missing}
        state = tuple(
            item
            for name in dict.fromkeys(names)
            for item in (arrays[name] if names.count(name) > 1 else [arrays[name]])
        )
        return state + self.workload.private(state)

    def named(self, state: State) -> Named:
        """The state as the program's fields, tables and scalars."""
        items: dict[str, list[Array]] = {}
        for name, array in zip(self.workload.names, state):
            items.setdefault(name, []).append(array)
        return {name: np.stack(arrays) if arrays[1:] else arrays[0] for name, arrays in items.items()}

    def results(self, state: State, reports: Named) -> Named:
        """As a simulation would give them, from a state and the stacked reports."""
        symbols, results = self.parse().symbols, self.named(state)
        ended: Array = np.flatnonzero(self.workload.until(reports)) if self.workload.until and reports else []
        for name in reports.keys() & symbols.keys():
            rows = reports[name][: ended[0] + 1] if len(ended) else reports[name]
            results[name] = rows if symbols[name][0] == capi.RECORD else rows[-1]
        return results

    def reports_after(self, steps: int) -> bool:
        return self.workload.report is not None and steps % self.workload.every == 0

    def run(self, lib: Lib, state: State, steps: int) -> tuple[State, Named]:
        """The time loop as NumPy runs it. Returns the last state and the stacked reports."""
        rows, report, until = [], self.workload.report, self.workload.until
        for done in range(1, steps + 1):
            before, state = state, self.step(lib, state)
            if report and self.reports_after(done):
                rows.append({name: np.array(value) for name, value in report(lib, before, state).items()})
                if until and until(rows[-1]):
                    break
        return state, stack(rows)

    def advance(self, state: State, steps: int) -> State:
        """The reference result."""
        return self.run(Lib(np), state, steps)[0]


def stack(rows: Sequence[Named]) -> Named:
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]} if rows else {}
