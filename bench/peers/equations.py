"""The standard workloads as sweeps of symbolic equations, which Devito and pystencils both compile."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from harness.library import Array, Reader, State
from harness.workloads import D2Q9, RIM, collide, cross2, cross3, eighth_order, react

WHOLE = [(0, 0)] * 2
SUMS = ["rr", "pap", "new_rr"]  # A step's last is the next one's first, and the state's scalar is the very first.


@dataclass(frozen=True)
class Sweep:
    margins: Sequence[tuple[int, int]]  # The cells at each end of each axis that it leaves alone.
    # New values, in order, by their place in the state. r(k, *offset) reads array k, or with is_new its other copy.
    # A name stands for one of SUMS, which r reads and to which every cell adds its value.
    values: Callable[[Reader], dict[Any, Array]]


@dataclass(frozen=True)
class Form:
    sweeps: Sequence[Sweep]
    buffered: Sequence[int] = (
        0,
    )  # The arrays that have two copies, and are written. With none, all are updated in place.
    reach: int = 1
    wrapped: Sequence[int] = ()  # The arrays whose halo must be made periodic before each step.
    second_copies: Callable[[State], State] = lambda start: start


def reaction(r: Reader) -> dict[int, Array]:
    return dict(enumerate(react(r(0, 0, 0), r(1, 0, 0), cross2(partial(r, 0)), cross2(partial(r, 1)))))


def living_neighbours(r: Reader) -> Array:
    return sum(r(0, j, i) for j in (-1, 0, 1) for i in (-1, 0, 1) if j or i)


def life(r: Reader) -> dict[int, Array]:
    import sympy

    count = living_neighbours(r)
    return {0: sympy.Piecewise((1, sympy.Eq(count, 3)), (r(0, 0, 0), sympy.Eq(count, 2)), (0, True))}


def life_by_score(r: Reader) -> dict[int, Array]:
    """A cell lives if twice its neighbours and itself make 5 to 7."""
    import sympy

    score = 2 * living_neighbours(r) + r(0, 0, 0)
    return {0: sympy.Max(0, sympy.Min(1, score - 4, 8 - score, evaluate=False), evaluate=False)}


def wave(r: Reader) -> dict[int, Array]:
    """The new u takes the place of `before`."""
    return {0: 2 * r(0, 0, 0, 0) - r(0, 0, 0, 0, is_new=True) + 0.1 * r(2, 0, 0, 0) * eighth_order(partial(r, 0))}


def wave_before(start: State) -> State:
    """Its border is that of u, which no sweep copies."""
    u, before, _ = start
    other = u.copy()
    other[4:-4, 4:-4, 4:-4] = before[4:-4, 4:-4, 4:-4]
    return other, *start[1:]


def lattice(r: Reader) -> dict[int, Array]:
    return dict(enumerate(collide([r(q, -cy, -cx) for q, (cy, cx, _) in enumerate(D2Q9)], 0.9)))


def applied(r: Reader) -> Array:
    return 4.0001 * r(2, 0, 0) - cross2(partial(r, 2))


def descent(r: Reader) -> dict[Any, Array]:
    return {1: r(1, 0, 0) - r("rr") / r("pap") * applied(r), "new_rr": r(1, 0, 0) ** 2}


def turn(r: Reader) -> dict[int, Array]:
    return {0: r(0, 0, 0) + r("rr") / r("pap") * r(2, 0, 0), 2: r(1, 0, 0) + r("new_rr") / r("rr") * r(2, 0, 0)}


CG = [Sweep(WHOLE, values) for values in (lambda r: {"pap": r(2, 0, 0) * applied(r)}, descent, turn)]
YEE = [
    Sweep([(1, 0), (0, 0)], lambda r: {1: r(1, 0, 0) - 0.5 * (r(2, 0, 0) - r(2, -1, 0))}),
    Sweep([(0, 0), (1, 0)], lambda r: {0: r(0, 0, 0) - 0.5 * (r(2, 0, 0) - r(2, 0, -1))}),
    Sweep([(0, 1), (0, 1)], lambda r: {2: r(2, 0, 0) - 0.7 * (r(0, 0, 1) - r(0, 0, 0) + r(1, 1, 0) - r(1, 0, 0))}),
]
EQUATIONS = {
    "upwind1d": Form([Sweep([(1, 0)], lambda r: {0: 0.5 * (r(0, 0) + r(0, -1))})]),
    "heat2d": Form([Sweep(RIM, lambda r: {0: 0.2 * (r(0, 0, 0) + cross2(partial(r, 0)))})]),
    "heat3d": Form([Sweep([(1, 1)] * 3, lambda r: {0: 0.25 * r(0, 0, 0, 0) + 0.125 * cross3(partial(r, 0))})]),
    "gray_scott": Form([Sweep(WHOLE, reaction)], range(2), wrapped=range(2)),
    "fdtd2d": Form(YEE, ()),
    "life": Form([Sweep(WHOLE, life)], wrapped=[0]),
    "wave3d": Form([Sweep([(4, 4)] * 3, wave)], reach=4, second_copies=wave_before),
    "lbm2d": Form([Sweep(WHOLE, lattice)], range(9), wrapped=range(9)),
    "cg2d": Form(CG, (), wrapped=[2]),
}
WITHOUT_CONDITIONS = EQUATIONS | {"life": Form([Sweep(WHOLE, life_by_score)], wrapped=[0])}
