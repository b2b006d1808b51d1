"""What is timed."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from harness.workloads import Array


@dataclass
class Contender:
    """One way to run a case."""

    label: str
    run: Callable[[], object]  # All of the case's steps; returns when they are done.
    first_field: Callable[[], Array]
    checked_steps: int  # After which `first_field` has the result, once `reset` and `run` have been called.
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
