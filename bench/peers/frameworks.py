"""JAX, and torch.compile replayed as a CUDA graph. Each gets every spelling of a workload, and keeps its best."""

import functools
import os
from collections.abc import Iterator

import numpy as np

from bench.contender import Contender
from harness.workloads import Array, Case, Lib, State

STYLES = ("slice", "roll")
GRAPH_STEPS = 40


def jax_loop(case: Case) -> Iterator[Contender]:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    jax.config.update("jax_enable_x64", case.dtype == "float64")
    start = jax.device_put(case.start())

    def contender(style: str, unroll: int) -> Contender:
        def body(_: int, state: State) -> Array:
            state = case.step(Lib(jax.numpy, style), state)
            return jax.lax.optimization_barrier(state) if unroll > 2 else state

        loop = jax.jit(functools.partial(jax.lax.fori_loop, 0, case.steps, body, unroll=unroll))
        return Contender(
            f"{style}, unroll {unroll}",
            lambda: jax.block_until_ready(loop(start)),
            lambda: np.asarray(loop(start)[0]),
            case.steps,
        )

    return (contender(style, unroll) for style in STYLES for unroll in (1, 2, 8))


def torch_graph(case: Case) -> Iterator[Contender]:
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    import torch

    start = tuple(torch.from_numpy(array).cuda() for array in case.start())

    def contender(style: str) -> Contender:
        lib = Lib(torch, style)
        step = torch.compile(lambda state: case.step(lib, state), dynamic=False, fullgraph=True)
        step(step(start))
        graph, state = torch.cuda.CUDAGraph(), start
        with torch.cuda.graph(graph):
            for _ in range(GRAPH_STEPS):
                state = step(state)

        def run() -> None:
            for _ in range(case.steps // GRAPH_STEPS):
                graph.replay()
            torch.cuda.synchronize()

        return Contender(style, run, lambda: state[0].cpu().numpy(), GRAPH_STEPS)

    return map(contender, STYLES)
