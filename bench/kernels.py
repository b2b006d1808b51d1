"""Times portable kernels beside their peers: python -m bench.kernels [cpu | cuda]"""

import functools
import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from harness import capi, kernels
from harness.kernels import Grid, Kernel

Row = tuple[str, str, float]  # The case, the contender, and microseconds.
ROUNDS = 6  # The first is not counted.
TWO_PHASE_STEPS = {32_000: 10_000, 10_240_000: 50}
SYNCS = 20_000
PORTABLE = """
KERNEL void syncs(float *x, int count) { while (count--) grid_sync(); }
KERNEL void sums(float *x, int count) {
    float own = 0;
    while (count--) own = grid_sum(own);
    grid_for(i, 0, 1) *x = own;
}
"""
COOPERATIVE_GROUPS = """
#include <cooperative_groups.h>
__global__ void syncs(float *x, int count) { while (count--) cooperative_groups::this_grid().sync(); }
__global__ void two_phase(float *x, float *d, int n, int steps) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    int first = blockIdx.x * blockDim.x + threadIdx.x, stride = gridDim.x * blockDim.x;
    for (int step = 0; step < steps; step++) {
        for (int i = first; i < n; i += stride) if (i) d[i] = (x[i] - x[i - 1]) / 2;
        grid.sync();
        for (int i = first; i < n; i += stride) if (i) x[i] -= d[i];
        grid.sync();
    }
}
"""


def microseconds(work: Callable[[], object], per: int, prepare: Callable[[], object] = lambda: None) -> float:
    times = []
    for _ in range(ROUNDS):
        prepare()
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return 1e6 * statistics.median(times[1:]) / per


class TwoPhase:
    """One size of the example, and its answer."""

    def __init__(self, device_name: str, cells: int) -> None:
        self.cells, self.steps, self.case = cells, TWO_PHASE_STEPS[cells], f"two-phase step, {cells:,} cells"
        self.start = 1 + np.random.default_rng(0).random(cells, np.float32)
        self.expected = self.start.copy()
        halves = np.empty(cells - 1, np.float32)
        for _ in range(self.steps):
            np.subtract(self.expected[1:], self.expected[:-1], out=halves)
            halves /= 2
            self.expected[1:] -= halves
        self.kernel = kernels.example(device_name, "two_phase")
        self.x, self.d = (capi.upload(self.kernel.device, self.start) for _ in range(2))

    def time(self, launch: Callable[..., None]) -> float:
        work = functools.partial(launch, self.x, self.d, self.cells, self.steps)
        taken = microseconds(work, self.steps, lambda: capi.write(self.x, self.start))
        assert np.array_equal(capi.download(self.x), self.expected)
        return taken

    def portable(self) -> Row:
        return self.case, "gridstep", self.time(functools.partial(self.kernel.run, self.cells))


def openmp(problem: TwoPhase, folder: str) -> float:
    """The best of several thread counts, bound to cores or not."""
    flags = ["-O3", "-march=native", "-fopenmp"]
    if "avx512" in Path("/proc/cpuinfo").read_text():
        flags.append("-mprefer-vector-width=512")
    subprocess.run(["cc", *flags, Path(__file__).with_name("kernels_openmp.c"), "-o", f"{folder}/peer"], check=True)

    def run(threads: int, binding: str) -> float:
        problem.start.tofile(f"{folder}/x")
        times = subprocess.check_output(
            [f"{folder}/peer", f"{folder}/x", *map(str, (problem.cells, problem.steps, ROUNDS))],
            env=os.environ | {"OMP_NUM_THREADS": str(threads), "OMP_PROC_BIND": binding, "OMP_WAIT_POLICY": "active"},
        )
        assert np.array_equal(np.fromfile(f"{folder}/x", np.float32), problem.expected)
        return 1e6 * statistics.median(map(float, times.split()[1:])) / problem.steps

    threads, times = len(os.sched_getaffinity(0)), list[float]()
    while threads and (not times or times[-1] < 1.5 * min(times)):
        times.append(min(run(threads, binding) for binding in ("false", "spread")))
        threads //= 2
    return min(times)


def on_cpu() -> Iterator[Row]:
    for cells in TWO_PHASE_STEPS:
        problem = TwoPhase("cpu", cells)
        yield problem.portable()
        with tempfile.TemporaryDirectory() as folder:
            yield problem.case, "OpenMP", openmp(problem, folder)


def cooperative_grids(kernel: Kernel, work: int) -> Iterator[Grid]:
    """With a thread for each item, or as many as can be resident."""
    for threads in (128, 256, 512, 1024):
        grid = Grid((0,), (threads,), cooperative=True)
        grid.blocks[0] = min(-(-work // threads), kernel.resident_blocks(grid))
        yield grid


def numba_launch_loop(problem: TwoPhase) -> float:
    vars(np).setdefault("row_stack", np.vstack)  # Numba's CUDA target still wants it.
    cuda = importlib.import_module("numba.cuda")

    def differences(x: capi.Array, d: capi.Array) -> None:
        i = cuda.grid(1)
        if 0 < i < len(x):
            d[i] = (x[i] - x[i - 1]) * np.float32(0.5)

    def subtract(x: capi.Array, d: capi.Array) -> None:
        i = cuda.grid(1)
        if 0 < i < len(x):
            x[i] -= d[i]

    x, d = cuda.to_device(problem.start), cuda.to_device(problem.start)
    phases = [cuda.jit(phase).specialize(x, d)[-(-problem.cells // 256), 256] for phase in (differences, subtract)]

    def loop() -> None:
        for _ in range(problem.steps):
            for phase in phases:
                phase(x, d)
        cuda.synchronize()

    taken = microseconds(loop, problem.steps, lambda: x.copy_to_device(problem.start))
    assert np.array_equal(x.copy_to_host(), problem.expected)
    return taken


def compilations() -> Iterator[Row]:
    """Each text is new to the caches. It is timed until it is loaded."""
    portable = (capi.ROOT / "examples/kernels/two_phase.kernel").read_text()
    for label, code, language in (
        ("gridstep", portable, kernels.PORTABLE),
        ("cooperative groups", COOPERATIVE_GROUPS, kernels.CUDA),
    ):

        def create(code: str = code, language: int = language) -> None:
            Kernel("cuda", f"{code}// {time.time_ns()}", "two_phase", language)

        yield "compiling the two-phase kernel", label, microseconds(create, 1)


def on_cuda() -> Iterator[Row]:
    yield from compilations()
    peer_syncs, peer_phases = (
        Kernel("cuda", COOPERATIVE_GROUPS, name, kernels.CUDA) for name in ("syncs", "two_phase")
    )
    x = capi.upload(peer_syncs.device, np.zeros(1, np.float32))
    for name, label in (("syncs", "grid_sync()"), ("sums", "grid_sum()")):
        kernel = Kernel("cuda", PORTABLE, name)
        for work in (1000, 8000, 32_000, 130_000, 10_240_000):
            case = f"{label}, work of {work:,}"
            yield case, "gridstep", microseconds(functools.partial(kernel.run, work, x, SYNCS), SYNCS)
            if name == "syncs":
                launches = (
                    functools.partial(peer_syncs.launch, g, x, SYNCS) for g in cooperative_grids(peer_syncs, work)
                )
                yield case, "cooperative groups", min(microseconds(launch, SYNCS) for launch in launches)
    for cells in TWO_PHASE_STEPS:
        problem = TwoPhase("cuda", cells)
        yield problem.portable()
        grids = cooperative_grids(peer_phases, cells)
        yield (
            problem.case,
            "cooperative groups",
            min(problem.time(functools.partial(peer_phases.launch, g)) for g in grids),
        )
        yield problem.case, "Numba launch loop", numba_launch_loop(problem)


def main() -> None:
    device = sys.argv[1] if sys.argv[1:] else "cpu" if capi.why_unavailable("cuda") else "cuda"
    print(f"Microseconds on {device}.\n\n| case | contender | time |\n|---|---|--:|")
    for case, contender, taken in on_cpu() if device == "cpu" else on_cuda():
        print(f"| {case} | {contender} | {taken:.4g} |", flush=True)


if __name__ == "__main__":
    main()
