"""Runs gridstep on a case, and judges other results by its own."""

from dataclasses import dataclass

import numpy as np

from bench.contender import Contender
from harness import capi
from harness.case import Case, Named

TOLERANCE = 1e-2  # Peers round differently, and thousands of steps of a pattern-forming system amplify that.


class Mismatch(Exception):
    pass


@dataclass
class Outcome:
    """A case after its first run."""

    case: Case
    contender: Contender
    label: str
    steps: int  # Fewer than the case's if `until` ended the run.
    fields: Named  # The state's first array.
    records: Named

    def check(self, got: Named) -> None:
        """Another random generator can agree only in the records, which are means over the grid."""
        for name, expected in (self.records | ({} if self.case.workload.is_random else self.fields)).items():
            if got[name].shape != expected.shape:
                raise Mismatch(f"{name} has the shape {got[name].shape}, and gridstep's has {expected.shape}")
            error = np.linalg.norm(np.subtract(got[name], expected, dtype=np.float32))
            size = np.linalg.norm(expected.astype(np.float32, copy=False))
            if not error <= self.case.workload.tolerances.get(name, TOLERANCE) * size:
                raise Mismatch(f"{name} differs from gridstep's by {error / size:.2g} of its norm")

    def check_schedule(self, other: "Outcome") -> None:
        self.check(other.fields | other.records)
        for name, expected in self.fields.items():
            if not self.case.workload.sums_feed_back and not np.array_equal(other.fields[name], expected):
                raise Mismatch(f"the bits of {name} differ between the schedules {self.label} and {other.label}")

    def seconds(self) -> float:
        """For one step."""
        return self.contender.seconds() / self.steps


def gridstep(case: Case, device: str, start: Named, schedule: str | None = None) -> Outcome:
    simulation = case.simulation(device, start, schedule=schedule)
    kinds = {name: kind for name, (kind, _) in simulation.program.symbols.items()}
    written = {name: values for name, values in start.items() if kinds[name] != capi.TABLE}
    written |= {
        name: simulation[name] for name in kinds.keys() - start.keys() if kinds[name] in (capi.FIELD, capi.SCALAR)
    }

    def reset() -> None:
        simulation.resume(0)
        for name, values in written.items():
            simulation[name] = values

    simulation.resume(0)
    report, first = simulation.run(case.steps), case.workload.names[0]
    records = {name: simulation[name] for name, kind in kinds.items() if kind == capi.RECORD}
    return Outcome(
        case,
        Contender(lambda: simulation.run(case.steps), simulation.results, reset),
        f"{report.schedule.decode()} {report.depth}",
        report.steps,
        {first: simulation[first]},
        {name: rows for name, rows in records.items() if len(rows)},
    )
