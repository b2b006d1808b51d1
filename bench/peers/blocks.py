"""What the frameworks' time loops share. A block is the steps that a compiler sees at once, and so may fuse."""

import math

from harness.case import Case, Named
from harness.library import Lib, State


def block(case: Case, lib: Lib, count: int, state: State, reports: bool) -> tuple[State, Named]:
    for _ in range(count):
        before, state = state, case.step(lib, state)
    return state, case.workload.report(lib, before, state) if reports and case.workload.report else {}


def block_length(case: Case, most: int) -> int:
    """The longest that leaves no remainder before a report or the end."""
    period = math.gcd(case.steps, case.workload.every) if case.workload.report else case.steps
    return max(count for count in range(1, most + 1) if period % count == 0)


def stretch(case: Case) -> int:
    """The steps between two tests of `until`, each of which makes a GPU wait for the host."""
    return (
        math.gcd(case.steps, max(case.workload.every, case.workload.idle_steps)) if case.workload.until else case.steps
    )


def styles(case: Case) -> tuple[str, ...]:
    return ("slice",) if case.workload.kind == "pointwise" else ("slice", "roll")
