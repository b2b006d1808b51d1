"""What is timed."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from harness.case import Named


@dataclass
class Contender:
    """One way to run a case."""

    run: Callable[[], object]  # All of the case's steps; returns when they are done.
    results: Callable[[], Named]  # After `reset` and `run`: at least the state's first array, and every record.
    reset: Callable[[], object] = lambda: None

    def seconds(self, repeats: int = 5, budget: float = 3) -> float:
        """The median time of a run. Slow contenders get fewer repeats."""
        times: list[float] = []
        while len(times) < repeats and (not times or sum(times) < budget):
            self.reset()
            began = time.perf_counter()
            self.run()
            times.append(time.perf_counter() - began)
        return statistics.median(times)


Spellings = dict[str, Callable[[], Contender]]  # A peer's ways to run a case, none of them compiled yet.
