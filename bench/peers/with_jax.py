"""JAX, with the whole run in one compiled call."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

from bench.contender import Contender, Spellings
from bench.peers.blocks import block, block_length, stretch, styles
from harness.case import Case, Named
from harness.library import Array, Lib, State

# Pairs of the most steps in a block, and the blocks in one pass of the loop. Unrolling spares copies and launches.
LOOPS = {
    "stencil": [(1, 1), (2, 1), (1, 8)],
    "pointwise": [(1, 2), (2, 4), (8, 1), (32, 1)],
    "heavy": [(1, 2), (1, 10)],
    "nested": [(1, 2), (1, 50), (2, 25)],  # These are for the inner loop.
}
# On the CPU, XLA fuses across barriers, so more than two steps of a stencil only multiply its work.
CPU_LOOPS = LOOPS | {kind: [(1, 1), (2, 1)] for kind in ("stencil", "heavy", "nested")}


class Jax(Lib):
    def __init__(self, jax: Any, style: str, fused: int, unroll: int) -> None:
        super().__init__(jax.numpy, style)
        self.jax, self.fused, self.unroll = jax, fused, unroll

    def replace(self, old: Array, box: tuple[slice, ...], value: Array) -> Array:
        return old.at[box].set(value)

    def take(self, a: Array, places: Array) -> Array:
        return a.ravel().at[places].get(mode="promise_in_bounds", wrap_negative_indices=False)

    def uniform(self, like: Array, counter: Array) -> tuple[Array, Array]:
        key = self.jax.random.key(0, impl="rbg" if self.style == "slice" else "threefry2x32")  # Each gets a try.
        return self.jax.random.uniform(self.jax.random.fold_in(key, counter), like.shape, "float32"), counter + 1

    def scan(self, count: int, body: Callable[[State], tuple[State, Named]], state: State, unroll: int) -> Any:
        """A barrier between unrolled blocks keeps XLA from fusing them, which recomputes a stencil many times over."""

        def one(state: State, _: None) -> tuple[State, Named]:
            state, row = body(state)
            return self.jax.lax.optimization_barrier(state) if unroll > 1 else state, row

        return self.jax.lax.scan(one, state, length=count, unroll=unroll) if count else (state, {})

    def repeat(self, count: int, body: Callable[[State], State], state: State) -> State:
        def fused(state: State) -> tuple[State, Named]:
            return Lib.repeat(self, self.fused, body, state), {}

        return super().repeat(count % self.fused, body, self.scan(count // self.fused, fused, state, self.unroll)[0])


def time_loop(case: Case, lib: Jax, state: State) -> tuple[State, Named]:
    lax, every, until, steps = lib.jax.lax, case.workload.every, case.workload.until, stretch(case)
    fused, unroll = (1, 1) if case.workload.kind == "nested" else (lib.fused, lib.unroll)
    quiet = partial(block, case, lib, fused, reports=False)

    def to_report(state: State) -> tuple[State, Named]:
        return block(case, lib, fused, lib.scan(every // fused - 1, quiet, state, unroll)[0], True)

    def to_test(state: State) -> Any:
        if not case.workload.report:
            return lib.scan(steps // fused, quiet, state, unroll)
        state, rows = lib.scan(steps // every, to_report, state, unroll if every == fused else 1)
        return lib.scan(steps % every // fused, quiet, state, unroll)[0], rows

    def go_on(carry: Any) -> Any:
        count, _, state, rows = carry
        state, new = to_test(state)
        rows = {name: lax.dynamic_update_index_in_dim(rows[name], new[name], count, 0) for name in rows}
        ended = until and until({name: values[-1] for name, values in new.items()})
        return count + 1, ended | (count + 1 == case.steps // steps), state, rows

    if not until:
        state, rows = to_test(state)
        return state, rows
    layouts = lib.jax.eval_shape(to_test, state)[1]
    rows = {name: lib.xp.zeros((case.steps // steps, *row.shape), row.dtype) for name, row in layouts.items()}
    _, _, state, rows = lax.while_loop(lambda carry: ~carry[1], go_on, (0, False, state, rows))
    return state, {name: values.reshape(-1, *values.shape[2:]) for name, values in rows.items()}


def jax_loop(case: Case, device: str) -> Spellings:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["JAX_PLATFORMS"] = device.split(":")[0]
    import jax

    jax.config.update("jax_enable_x64", case.dtype == "float64")
    on_host = case.start()
    start = jax.device_put(on_host)

    def contender(lib: Jax) -> Contender:
        @jax.jit  # type: ignore[untyped-decorator, unused-ignore]
        def loop(state: State) -> tuple[State, Named]:
            """Leaves out what no step changes, since returning an argument copies it."""
            end, rows = time_loop(case, lib, state)
            return tuple(None if a is b else c for a, b, c in zip(state, case.step(lib, state), end)), rows

        def results() -> Named:
            end, rows = jax.device_get(loop(start))
            return case.results(tuple(a if b is None else b for a, b in zip(on_host, end)), rows)

        return Contender(lambda: jax.block_until_ready(loop(start)), results)

    spellings: Spellings = {}
    for style in styles(case):
        for most, unroll in (
            (CPU_LOOPS if device == "cpu" else LOOPS)[case.workload.kind] if case.steps > 1 else [(1, 1)]
        ):
            fused = most if case.workload.kind == "nested" else block_length(case, most)
            unroll *= most // fused
            spellings[f"{style}, {unroll} blocks of {fused}"] = partial(contender, Jax(jax, style, fused, unroll))
    return spellings
