"""What lets a step be written once for NumPy, JAX and PyTorch."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Array = Any  # Of NumPy, JAX or PyTorch.
State = tuple[Array, ...]
Reader = Callable[..., Array]
Side = str | float  # "wrap", "edge", or a constant.
Rule = Side | tuple[Side, Side] | None  # None is for an axis along which nothing is shifted.


def along(axis: int, part: slice) -> tuple[slice, ...]:
    return (slice(None),) * axis + (part,)


class Lib:
    """The few operations whose spelling differs between array libraries, as NumPy spells them.

    Neither way to reach a neighbour is always faster: the style "slice" pads and slices, and "roll" rolls and masks.
    """

    def __init__(self, xp: Any, style: str = "slice") -> None:
        self.xp, self.style = xp, style

    def cast(self, a: Array, dtype: Any) -> Array:
        return a.astype(dtype)

    def arange(self, n: int) -> Array:
        return self.xp.arange(n, dtype="int32")

    def replace(self, old: Array, box: tuple[slice, ...], value: Array) -> Array:
        new = old.copy()
        new[box] = value
        return new

    def pad(self, a: Array, widths: Sequence[tuple[int, int]], side: Side) -> Array:
        return self.xp.pad(a, widths, side) if isinstance(side, str) else self.xp.pad(a, widths, constant_values=side)

    def take(self, a: Array, places: Array) -> Array:
        """By row-major numbers, which must lie inside the array."""
        return a.take(places)

    def uniform(self, like: Array, counter: Array) -> tuple[Array, Array]:
        """The library's own random numbers, and the counter for the next draw."""
        return np.random.default_rng(int(counter)).random(like.shape, "float32"), counter + 1

    def repeat(self, count: int, body: Callable[[State], State], state: State) -> State:
        for _ in range(count):
            state = body(state)
        return state

    def index(self, like: Array, axis: int) -> Array:
        return self.arange(like.shape[axis]).reshape([-1 if k == axis else 1 for k in range(like.ndim)])

    def at(self, a: Array, *offset: int) -> Array:
        """a[i + offset], wrapping around."""
        axes = tuple(k for k, o in enumerate(offset) if o)
        return self.xp.roll(a, tuple(-offset[k] for k in axes), axes) if axes else a

    def padded(self, a: Array, rules: Sequence[Rule], reach: int) -> Array:
        if isinstance(rules[0], (str, int, float)) and all(rule == rules[0] for rule in rules):
            return self.pad(a, [(reach, reach)] * a.ndim, rules[0])
        for axis, rule in enumerate(rules):
            if rule is None:
                continue
            parts = zip(rule, [(reach, 0), (0, reach)]) if isinstance(rule, tuple) else [(rule, (reach, reach))]
            for side, width in parts:
                a = self.pad(a, [width if k == axis else (0, 0) for k in range(a.ndim)], side)
        return a

    def rolled(self, a: Array, rules: Sequence[Rule], *offset: int) -> Array:
        for axis, (rule, o) in enumerate(zip(rules, offset)):
            if not o:
                continue
            side = rule[int(o > 0)] if isinstance(rule, tuple) else rule
            outside = a[along(axis, slice(-1, None) if o > 0 else slice(1))] if side == "edge" else side
            a = self.at(a, *[0] * axis, o)
            if side != "wrap":
                i = self.index(a, axis) + o
                a = self.xp.where(i < a.shape[axis] if o > 0 else i >= 0, a, outside)
        return a

    def around(self, a: Array, rules: Sequence[Rule], reach: int = 1) -> Reader:
        """A function from an offset to a[i + offset], with one boundary rule for each axis."""
        if self.style == "roll":
            return functools.partial(self.rolled, a, rules)
        wide, firsts = self.padded(a, rules, reach), [0 if rule is None else reach for rule in rules]
        return lambda *offset: wide[tuple(slice(i + o, i + o + n) for i, o, n in zip(firsts, offset, a.shape))]

    def outflow(
        self, fields: Sequence[Array], axis: int, rule: Rule, reach: int, flux: Callable[..., Sequence[Array]]
    ) -> list[Array]:
        """The flux through each cell's upper face less that through its lower one.

        `flux` is given the fields in each of the 2*reach cells around a face. Rolling computes every face twice, which
        spares a compiler from storing it.
        """
        rules, n = [rule if k == axis else None for k in range(fields[0].ndim)], fields[0].shape[axis]
        if self.style == "roll":
            cells = [[self.rolled(a, rules, *[0] * axis, o) for a in fields] for o in range(-reach, reach + 1)]
            return [upper - lower for upper, lower in zip(flux(*cells[1:]), flux(*cells[:-1]))]
        wide = [self.padded(a, rules, reach) for a in fields]
        faces = flux(*([a[along(axis, slice(o, o + n + 1))] for a in wide] for o in range(2 * reach)))
        return [face[along(axis, slice(1, None))] - face[along(axis, slice(-1))] for face in faces]

    def inside(self, old: Array, margins: list[tuple[int, int]], formula: Callable[[Reader], Array]) -> Array:
        """`old`, with formula(read) in every cell at least `margins` from the border."""
        if self.style == "roll":
            mask: Array = True
            for axis, (n, (lo, hi)) in enumerate(zip(old.shape, margins)):
                i = self.index(old, axis)
                mask = (i >= lo) & (i < n - hi) & mask
            return self.xp.where(mask, formula(self.at), old)
        return self.replace(old, box(old.shape, margins, [0] * old.ndim), formula(interior(margins)))


def box(shape: Sequence[int], margins: Sequence[tuple[int, int]], offset: Sequence[int]) -> tuple[slice, ...]:
    return tuple(slice(lo + o, lo + o + max(n - lo - hi, 0)) for n, (lo, hi), o in zip(shape, margins, offset))


def interior(margins: Sequence[tuple[int, int]]) -> Reader:
    """Reads an array at an offset from the cells that are at least `margins` from the border."""
    return lambda a, *offset: a[box(a.shape, margins, offset)]
