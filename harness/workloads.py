"""The standard workloads, written once for any NumPy-like array library.

With NumPy they are the reference results; with JAX or PyTorch they are the peers.
A step takes (lib, state) and returns the next state; state is a tuple of arrays.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any  # Of NumPy, JAX or PyTorch.
State = tuple[Array, ...]
Reader = Callable[..., Array]


class Lib:
    """The few operations whose spelling differs between array libraries."""

    def __init__(self, xp: Any, style: str = "slice") -> None:
        self.xp, self.style = xp, style

    def at(self, a: Array, *offset: int) -> Array:
        """a[i + offset], wrapping around."""
        axes = tuple(k for k, o in enumerate(offset) if o)
        return self.xp.roll(a, tuple(-offset[k] for k in axes), axes) if axes else a

    def cast(self, a: Array, like: Array) -> Array:
        return a.to(like.dtype) if hasattr(a, "to") else a.astype(like.dtype)

    def arange(self, n: int, like: Array) -> Array:
        return self.xp.arange(n, device=like.device) if hasattr(like, "to") else self.xp.arange(n)

    def inside(self, old: Array, margins: list[tuple[int, int]], formula: Callable[[Reader], Array]) -> Array:
        """`old`, with formula(read) in every cell at least `margins` from the border."""
        if self.style == "roll":
            mask: Array = True
            for k, (n, (lo, hi)) in enumerate(zip(old.shape, margins)):
                i = self.arange(n, old).reshape([-1 if j == k else 1 for j in range(old.ndim)])
                mask = (i >= lo) & (i < n - hi) & mask
            return self.xp.where(mask, formula(self.at), old)

        def box(offset: Sequence[int]) -> tuple[slice, ...]:
            return tuple(
                slice(lo + o, lo + o + max(n - lo - hi, 0)) for n, (lo, hi), o in zip(old.shape, margins, offset)
            )

        value, here = formula(lambda a, *offset: a[box(offset)]), box([0] * old.ndim)
        if hasattr(old, "at"):
            return old.at[here].set(value)
        new = old.clone() if hasattr(old, "clone") else old.copy()
        new[here] = value
        return new


def cross2(r: Reader, u: Array) -> Array:
    return r(u, -1, 0) + r(u, 1, 0) + r(u, 0, -1) + r(u, 0, 1)


def cross3(r: Reader, u: Array, d: int = 1) -> Array:
    return r(u, -d, 0, 0) + r(u, d, 0, 0) + r(u, 0, -d, 0) + r(u, 0, d, 0) + r(u, 0, 0, -d) + r(u, 0, 0, d)


def upwind1d(lib: Lib, s: State) -> State:
    (x,) = s
    return (lib.inside(x, [(1, 0)], lambda r: r(x, 0) - 0.5 * (r(x, 0) - r(x, -1))),)


def heat2d(lib: Lib, s: State) -> State:
    (u,) = s
    return (lib.inside(u, [(1, 1)] * 2, lambda r: r(u, 0, 0) + 0.2 * (cross2(r, u) - 4 * r(u, 0, 0))),)


def heat3d(lib: Lib, s: State) -> State:
    (u,) = s
    return (lib.inside(u, [(1, 1)] * 3, lambda r: r(u, 0, 0, 0) + 0.125 * (cross3(r, u) - 6 * r(u, 0, 0, 0))),)


def gray_scott(lib: Lib, s: State) -> State:
    u, v = s
    uvv = u * v * v
    return (
        u + (0.16 * (cross2(lib.at, u) - 4 * u) - uvv + 0.06 * (1 - u)),
        v + (0.08 * (cross2(lib.at, v) - 4 * v) + uvv - 0.122 * v),
    )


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


def life(lib: Lib, s: State) -> State:
    (c,) = s
    n = sum(lib.at(c, i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j)
    return (lib.cast((n == 3) | ((c == 1) & (n == 2)), c),)


def wave3d(lib: Lib, s: State) -> State:
    """Acoustic wave, eighth order in space, with a velocity field."""
    u, before, speed = s

    def formula(r: Reader) -> Array:
        lap = 3 * (-205 / 72) * r(u, 0, 0, 0)
        for d, w in enumerate((8 / 5, -1 / 5, 8 / 315, -1 / 560), 1):
            lap = lap + w * cross3(r, u, d)
        return 2 * r(u, 0, 0, 0) - r(before, 0, 0, 0) + 0.1 * r(speed, 0, 0, 0) * lap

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


def lbm2d(lib: Lib, s: State) -> State:
    """Lattice Boltzmann D2Q9, BGK, periodic."""
    f = [lib.at(a, -cy, -cx) for a, (cy, cx, _) in zip(s, D2Q9)]
    rho = sum(f)
    ux = sum(cx * a for a, (_, cx, _) in zip(f, D2Q9) if cx) / rho
    uy = sum(cy * a for a, (cy, _, _) in zip(f, D2Q9) if cy) / rho
    base = 1 - 1.5 * (ux * ux + uy * uy)
    along = [3 * (cx * ux + cy * uy) for cy, cx, _ in D2Q9]
    return tuple(a + 0.9 * (w * rho * (base + c + 0.5 * c * c) - a) for a, c, (_, _, w) in zip(f, along, D2Q9))


def cg2d(lib: Lib, s: State) -> State:
    """Conjugate gradients on a shifted periodic Laplacian: two sums feed back into every step."""
    x, r, p, rr = s
    ap = 4.0001 * p - cross2(lib.at, p)
    alpha = rr / (p * ap).sum()
    r = r - alpha * ap
    new_rr = (r * r).sum()
    return x + alpha * p, r, r + (new_rr / rr) * p, new_rr


NAMES: dict[Callable[[Lib, State], State], list[str]] = {
    upwind1d: ["x"],
    heat2d: ["u"],
    heat3d: ["u"],
    gray_scott: ["u", "v"],
    fdtd2d: ["ex", "ey", "hz"],
    life: ["c"],
    wave3d: ["u", "before", "speed"],
    lbm2d: ["f"],
    cg2d: ["x", "r", "p", "rr"],
}


@dataclass(frozen=True)
class Case:
    """A workload on one grid. Its program is the example of the same name."""

    step: Callable[[Lib, State], State]
    shape: tuple[int, ...]
    dtype: str = "float32"
    steps: int = 1

    @property
    def program(self) -> str:
        return self.step.__name__

    @property
    def name(self) -> str:
        return f"{self.program}/{'x'.join(map(str, self.shape))}/{self.dtype}"

    def start(self, seed: int = 0) -> State:
        rng: Any = np.random.default_rng(seed)
        if self.dtype == "uint8":
            return (rng.integers(0, 2, self.shape, dtype="uint8"),)
        count = len(D2Q9) if self.step is lbm2d else len(NAMES[self.step])
        s = tuple(0.25 + 0.5 * rng.random(self.shape, dtype=self.dtype) for _ in range(count))
        if self.step is cg2d:
            return np.zeros_like(s[0]), s[1], s[1].copy(), np.array((s[1] * s[1]).sum())
        if self.step is gray_scott:
            return s[0], s[1] / 2
        return s

    def named(self, state: State) -> dict[str, Array]:
        """The state as the program's fields and scalars."""
        return {"f": np.stack(state)} if self.step is lbm2d else dict(zip(NAMES[self.step], state))

    def advance(self, state: State, steps: int) -> State:
        """The reference result."""
        for _ in range(steps):
            state = self.step(Lib(np), state)
        return state
