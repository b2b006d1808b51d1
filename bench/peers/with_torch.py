"""torch.compile, replayed as CUDA graphs."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from bench.contender import Contender, Spellings
from bench.peers.blocks import block, block_length, stretch, styles
from harness.case import Case, Named, stack
from harness.library import Array, Lib, Side, State

Block = Callable[[State, bool], tuple[State, Named]]
POINTWISE_BLOCKS = (1, 8, 32)


class Torch(Lib):
    def __init__(self, torch: Any, style: str, device: str) -> None:
        super().__init__(torch, style)
        self.device = device

    def cast(self, a: Array, dtype: Any) -> Array:
        return a.to(getattr(self.xp, dtype) if isinstance(dtype, str) else dtype)

    def arange(self, n: int) -> Array:
        return self.xp.arange(n, dtype=self.xp.int32, device=self.device)

    def replace(self, old: Array, box: tuple[slice, ...], value: Array) -> Array:
        new = old.clone()
        new[box] = value
        return new

    def pad(self, a: Array, widths: Sequence[tuple[int, int]], side: Side) -> Array:
        if not isinstance(side, str):
            return self.xp.nn.functional.pad(a, [n for pair in widths[::-1] for n in pair], value=side)
        # Indexing always fuses into its reader, which circular padding does not.
        for axis, (n, (lo, hi)) in enumerate(zip(a.shape, widths)):
            if lo or hi:
                i = self.arange(lo + n + hi) - lo
                a = a.index_select(axis, (i + n) % n if side == "wrap" else i.clamp(0, n - 1))
        return a

    def take(self, a: Array, places: Array) -> Array:
        return a.reshape(-1)[places.reshape(-1)].reshape(places.shape)  # A 0-d index would be read by the host.

    def uniform(self, like: Array, counter: Array) -> tuple[Array, Array]:
        return self.xp.rand(like.shape, device=self.device), counter


@dataclass
class Stretch:
    """A graph, and the tensors that it fills. The next graph reads them in place, so nothing is ever copied."""

    graph: Any
    state: State
    rows: list[Named]
    ended: Array


def compile_block(case: Case, lib: Torch, fused: int) -> Block:
    build = partial(lib.xp.compile, dynamic=False, fullgraph=True, options={"assert_indirect_indexing": False})

    def whole(state: State, reports: bool) -> tuple[State, Named]:
        state, row = block(case, lib, fused, state, reports)
        return state, {name: value.clone() for name, value in row.items()}  # A view would pin a whole field.

    compiled: Block = build(whole)
    if case.workload.kind != "nested" or not case.workload.report:
        return compiled
    report = build(case.workload.report)

    def in_two(before: State, reports: bool) -> tuple[State, Named]:
        """An unrolled inner loop takes too long to compile twice, with a report and without."""
        after = compiled(before, False)[0]
        return after, report(lib, before, after) if reports else {}

    return in_two


def advance(case: Case, compiled: Block, fused: int, state: State, steps: int) -> tuple[State, list[Named]]:
    rows = []
    for done in range(fused, steps + 1, fused):
        state, row = compiled(state, case.reports_after(done))
        rows += [row] if row else []
    return state, rows


def torch_graph(case: Case, device: str) -> Spellings:
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    import torch

    torch._dynamo.config.recompile_limit = 64  # Every spelling is the same function to it.
    start = tuple(torch.from_numpy(array).to(device) for array in case.start())
    until, steps = case.workload.until, stretch(case)

    def contender(style: str, fused: int) -> Contender:
        compiled, pool = compile_block(case, Torch(torch, style, device), fused), torch.cuda.graph_pool_handle()
        stretches: list[Stretch] = []
        # Nothing can be compiled during a capture, so first meet every kind of block after every other.
        advance(case, compiled, fused, start, min(case.steps, 3 * max(fused, case.workload.every)))

        def capture(state: State) -> Stretch:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, pool=pool):
                state, rows = advance(case, compiled, fused, state, steps)
                return Stretch(graph, state, rows, until(rows[-1]) if until else False)

        def run() -> None:
            for number in range(case.steps // steps):
                if number == len(stretches):  # Only in the first run, which is not timed.
                    stretches.append(capture(stretches[-1].state if stretches else start))
                stretches[number].graph.replay()
                if stretches[number].ended:
                    break
            torch.cuda.synchronize()

        def results() -> Named:
            rows = [{name: a.cpu().numpy() for name, a in row.items()} for part in stretches for row in part.rows]
            return case.results(tuple(a.cpu().numpy() for a in stretches[-1].state), stack(rows))

        return Contender(run, results)

    lengths = {block_length(case, most) for most in (POINTWISE_BLOCKS if case.workload.kind == "pointwise" else [1])}
    return {f"{style}, blocks of {n}": partial(contender, style, n) for style in styles(case) for n in sorted(lengths)}
