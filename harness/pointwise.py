"""The steps of the examples in which no cell reads a neighbour, with their programs' default parameters."""

from collections.abc import Callable, Sequence

import numpy as np

from harness.case import Case, Named, Random, no_inputs, workload
from harness.library import Array, Lib, State


def runge_kutta(slope: Callable[[State], State], s: State, dt: float) -> State:
    def ahead(h: float, k: Sequence[Array]) -> State:
        return tuple(a + h * b for a, b in zip(s, k))

    k1 = slope(s)
    k2 = slope(ahead(dt / 2, k1))
    k3 = slope(ahead(dt / 2, k2))
    k4 = slope(ahead(dt, k3))
    return ahead(dt / 6, [a + 2 * (b + c) + d for a, b, c, d in zip(k1, k2, k3, k4)])


@workload("x y z", inputs=no_inputs, report=lambda lib, _, s: {"mean_z": s[2].mean()}, every=200, kind="pointwise")
def lorenz(lib: Lib, s: State) -> State:
    def slope(point: State) -> State:
        x, y, z = point
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    return runge_kutta(slope, s, 0.005)


def plane(s: State) -> State:
    """The real part of c as a row, and the imaginary part as a column."""
    (ny, nx), (y, x) = s[1].shape, np.indices(s[1].shape, sparse=True)
    return (-0.5 + (x - nx / 2) * (3 / nx)).astype(s[1].dtype), ((y - ny / 2) * (3 / nx)).astype(s[1].dtype)


@workload(
    "count re im",
    inputs=no_inputs,
    private=plane,
    report=lambda lib, before, after: {"alive": (after[0] != before[0]).any()},
    every=64,
    until=lambda row: ~row["alive"],
    tolerances={"count": 0.03},
    kind="pointwise",
)
def mandelbrot(lib: Lib, s: State) -> State:
    count, re, im, c_re, c_im = s
    re2, im2 = re * re, im * im
    alive = re2 + im2 <= 4
    return (
        count + alive,
        lib.xp.where(alive, re2 - im2 + c_re, re),
        lib.xp.where(alive, 2 * re * im + c_im, im),
        c_re,
        c_im,
    )


@workload("x", kind="pointwise")
def operator_chain(lib: Lib, s: State) -> State:
    return (0.5 * (s[0] + 3) ** 2,)


def request(case: Case, rng: Random) -> Named:
    """The table has a quarter as many entries as there are keys, and a sixth of the keys miss it."""
    size = case.shape[0] // 4
    keys = rng.integers(-size // 10, size + size // 10, case.shape)
    return {"value": np.zeros(case.shape), "key": keys, "values": rng.random(size)}


@workload("value key values", inputs=request, kind="pointwise")
def lookup(lib: Lib, s: State) -> State:
    _, key, values = s
    nearest = lib.xp.clip(key, 0, values.shape[0] - 1)
    return lib.xp.where(key == nearest, lib.take(values, nearest), -1), key, values
