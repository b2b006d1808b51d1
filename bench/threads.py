"""Times the CPU on more and more threads, and when it has fewer cores than work."""

import contextlib
import dataclasses
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench.contender import Contender
from harness.case import Case, Named
from harness.workloads import heat2d, heat3d

CORES = len(os.sched_getaffinity(0))
LARGE = [Case(heat2d, (8192, 8192), steps=96), Case(heat3d, (512, 512, 512), steps=48)]
SMALL = Case(heat2d, (1024, 1024), steps=2000)


def seconds_per_step(case: Case, start: Named, threads: int, callers: int) -> float:
    simulations = [case.simulation("cpu", start, threads=threads) for _ in range(callers)]
    with ThreadPoolExecutor(callers) as pool:
        contender = Contender(lambda: list(pool.map(lambda one: one.run(case.steps), simulations)), dict)
        contender.run()
        return contender.seconds(3, budget=1) / case.steps / callers


def microseconds(case: Case, threads: list[int], callers: int = 1) -> list[float]:
    """For one step of one caller's grid, at each number of threads."""
    start = case.named(case.start())
    return [1e6 * seconds_per_step(case, start, count, callers) for count in threads]


@contextlib.contextmanager
def busy_cores() -> Iterator[None]:
    others = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(CORES)]
    try:
        time.sleep(0.2)
        yield
    finally:
        for other in others:
            other.kill()
            other.wait()


def main() -> None:
    counts = sorted({min(2**power, CORES) for power in range(CORES.bit_length() + 1)})
    print(f"Microseconds per step.\n\n| threads | {' | '.join(map(str, counts))} |\n|---|{'--:|' * len(counts)}")
    for case in [*LARGE, SMALL]:
        times = microseconds(case, counts)
        print(f"| {case.name} | {' | '.join(f'{t:.4g} ({times[0] / t:.1f}x)' for t in times)} |", flush=True)
    alone, crowded = microseconds(SMALL, [CORES, 4 * CORES])
    shared = microseconds(SMALL, [CORES], 4 * CORES)[0]
    with busy_cores():
        beside = microseconds(dataclasses.replace(SMALL, steps=4 * SMALL.steps), [CORES])[0]
    print(f"\n{SMALL.name} takes {alone:.3g}; on four threads for each core {crowded:.3g};")
    print(f"from four callers for each core {shared:.3g}; beside a busy process on each core {beside:.3g}.")


if __name__ == "__main__":
    main()
