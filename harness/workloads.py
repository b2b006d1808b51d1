"""The nine standard workloads, written once for any NumPy-like array library.

With NumPy they are the reference results; with JAX or PyTorch they are the peers.
A step takes (lib, state) and returns the next state; state is a tuple of arrays.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from harness.case import Case as Case
from harness.case import Named, Random, noise, workload
from harness.library import Array, Lib, Reader, State

TORUS = ("wrap", "wrap")
RIM = [(1, 1)] * 2


def cross2(near: Reader) -> Array:
    return near(-1, 0) + near(1, 0) + near(0, -1) + near(0, 1)


def cross3(near: Reader, d: int = 1) -> Array:
    return near(-d, 0, 0) + near(d, 0, 0) + near(0, -d, 0) + near(0, d, 0) + near(0, 0, -d) + near(0, 0, d)


def eighth_order(near: Reader) -> Array:
    """The Laplacian in 3-D."""
    lap = 3 * (-205 / 72) * near(0, 0, 0)
    for d, w in enumerate((8 / 5, -1 / 5, 8 / 315, -1 / 560), 1):
        lap = lap + w * cross3(near, d)
    return lap


@workload("x")
def upwind1d(lib: Lib, s: State) -> State:
    (x,) = s
    return (lib.inside(x, [(1, 0)], lambda r: r(x, 0) - 0.5 * (r(x, 0) - r(x, -1))),)


@workload("u")
def heat2d(lib: Lib, s: State) -> State:
    (u,) = s
    return (lib.inside(u, RIM, lambda r: r(u, 0, 0) + 0.2 * (cross2(partial(r, u)) - 4 * r(u, 0, 0))),)


@workload("u")
def heat3d(lib: Lib, s: State) -> State:
    (u,) = s
    return (lib.inside(u, [(1, 1)] * 3, lambda r: r(u, 0, 0, 0) + 0.125 * (cross3(partial(r, u)) - 6 * r(u, 0, 0, 0))),)


def reagents(case: Case, rng: Random) -> Named:
    return {"u": noise(case, rng), "v": noise(case, rng) / 2}


def react(u: Array, v: Array, around_u: Array, around_v: Array) -> State:
    uvv = u * v * v
    return u + (0.16 * (around_u - 4 * u) - uvv + 0.06 * (1 - u)), v + (0.08 * (around_v - 4 * v) + uvv - 0.122 * v)


@workload("u v", inputs=reagents)
def gray_scott(lib: Lib, s: State) -> State:
    u, v = s
    return react(u, v, cross2(lib.around(u, TORUS)), cross2(lib.around(v, TORUS)))


@workload("ex ey hz")
def fdtd2d(lib: Lib, s: State) -> State:
    ex, ey, hz = s
    ey = lib.inside(ey, [(1, 0), (0, 0)], lambda r: r(ey, 0, 0) - 0.5 * (r(hz, 0, 0) - r(hz, -1, 0)))
    ex = lib.inside(ex, [(0, 0), (1, 0)], lambda r: r(ex, 0, 0) - 0.5 * (r(hz, 0, 0) - r(hz, 0, -1)))
    return (
        ex,
        ey,
        lib.inside(
            hz, [(0, 1)] * 2, lambda r: r(hz, 0, 0) - 0.7 * (r(ex, 0, 1) - r(ex, 0, 0) + r(ey, 1, 0) - r(ey, 0, 0))
        ),
    )


@workload("c", inputs=lambda case, rng: {"c": rng.integers(0, 2, case.shape, dtype="uint8")})
def life(lib: Lib, s: State) -> State:
    (c,) = s
    near = lib.around(c, TORUS)
    n = sum(near(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)
    return (lib.cast((n == 3) | ((c == 1) & (n == 2)), c.dtype),)


@workload("u before speed")
def wave3d(lib: Lib, s: State) -> State:
    """Acoustic wave, eighth order in space, with a velocity field."""
    u, before, speed = s

    def formula(r: Reader) -> Array:
        return 2 * r(u, 0, 0, 0) - r(before, 0, 0, 0) + 0.1 * r(speed, 0, 0, 0) * eighth_order(partial(r, u))

    return lib.inside(u, [(4, 4)] * 3, formula), u, speed


D2Q9 = [
    (0, 0, 4 / 9),
    (0, 1, 1 / 9),
    (1, 0, 1 / 9),
    (0, -1, 1 / 9),
    (-1, 0, 1 / 9),
    (1, 1, 1 / 36),
    (1, -1, 1 / 36),
    (-1, -1, 1 / 36),
    (-1, 1, 1 / 36),
]


def moment(f: Sequence[Array], axis: int) -> Array:
    return sum(velocity[axis] * a for a, velocity in zip(f, D2Q9) if velocity[axis])


def equilibrium(rho: Array, ux: Array, uy: Array) -> list[Array]:
    base = 1 - 1.5 * (ux * ux + uy * uy)
    along = [3 * (cx * ux + cy * uy) for cy, cx, _ in D2Q9]
    return [w * rho * (base + c + 0.5 * c * c) for c, (_, _, w) in zip(along, D2Q9)]


def collide(f: Sequence[Array], omega: float) -> State:
    rho = sum(f)
    return tuple(a + omega * (e - a) for a, e in zip(f, equilibrium(rho, moment(f, 1) / rho, moment(f, 0) / rho)))


@workload("f " * 9)
def lbm2d(lib: Lib, s: State) -> State:
    """Lattice Boltzmann D2Q9, BGK, periodic."""
    return collide([lib.at(a, -cy, -cx) for a, (cy, cx, _) in zip(s, D2Q9)], 0.9)


def right_hand_side(case: Case, rng: Random) -> Named:
    r = noise(case, rng)
    return {"x": np.zeros_like(r), "r": r, "p": r.copy(), "rr": np.array((r * r).sum())}


@workload("x r p rr", inputs=right_hand_side, sums_feed_back=True)
def cg2d(lib: Lib, s: State) -> State:
    """Conjugate gradients on a shifted periodic Laplacian: two sums feed back into every step."""
    x, r, p, rr = s
    ap = 4.0001 * p - cross2(lib.around(p, TORUS))
    alpha = rr / (p * ap).sum()
    r = r - alpha * ap
    new_rr = (r * r).sum()
    return x + alpha * p, r, r + (new_rr / rr) * p, new_rr
