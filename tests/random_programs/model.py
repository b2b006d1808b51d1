"""Expressions that have both a spelling and a value in NumPy. Nothing here uses gridstep."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

DTYPES = {
    "f32": np.float32,
    "f64": np.float64,
    "i32": np.int32,
    "i64": np.int64,
    "u32": np.uint32,
    "u8": np.uint8,
    "bool": np.bool_,
}
PAD_MODES = {"periodic": "wrap", "symmetric": "symmetric", "reflect": "reflect", "edge": "edge", None: "edge"}


def pad(array, rules, widths):
    """numpy.pad, axis by axis and side by side. A rule is a name, or a constant's value."""
    for axis, (sides, width) in enumerate(zip(rules, widths)):
        amounts = [(width, width) if other == axis else (0, 0) for other in range(array.ndim)]
        low, high = (
            np.pad(array, amounts, PAD_MODES[rule])
            if rule is None or isinstance(rule, str)
            else np.pad(array, amounts, constant_values=rule)
            for rule in sides
        )
        array = np.concatenate([np.split(low, [width], axis)[0], np.split(high, [width], axis)[1]], axis)
    return array


def philox(counter, key):
    a, b, c, d = (np.asarray(word, np.uint64) for word in counter)
    low = np.uint64(0xFFFFFFFF)
    for i in range(10):
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        key0, key1 = np.uint64((key[0] + i * 0x9E3779B9) % 2**32), np.uint64((key[1] + i * 0xBB67AE85) % 2**32)
        a, b, c, d = (
            (second >> np.uint64(32)) ^ b ^ key0,
            second & low,
            (first >> np.uint64(32)) ^ d ^ key1,
            first & low,
        )
    return a, b, c, d


def uniform(shape, seed, step, draw):
    first_word = philox((np.arange(np.prod(shape)), 0, step, draw), (seed % 2**32, seed >> 32))[0]
    return ((first_word >> np.uint64(8)) * 2.0**-24).astype(np.float32).reshape(shape)


def cast(values, to):
    values, dtype = np.asarray(values), np.dtype(DTYPES[to])
    if values.dtype.kind != "f" or dtype.kind in "fb":
        return values.astype(dtype)
    limits, values = np.iinfo(dtype), values.astype(np.float64)
    fits = (values >= limits.min) & (values < float(limits.max + 1))
    result = np.where(fits, values, 0).astype(dtype)
    return np.where(
        values < limits.min,
        dtype.type(limits.min),
        np.where(values >= float(limits.max + 1), dtype.type(limits.max), result),
    )


def extreme(choose, a, b):
    """numpy.minimum or maximum, but with -0 below +0."""
    result = choose(a, b)
    if result.dtype.kind != "f":
        return result
    negative = (np.logical_or if choose is np.minimum else np.logical_and)(np.signbit(a), np.signbit(b))
    return np.where((a == 0) & (b == 0), np.where(negative, -0.0, 0.0).astype(result.dtype), result)


@dataclass
class State:
    shape: tuple
    periodic: list
    seed: int
    values: dict  # Arrays, numbers, and functions of an offset for lets.
    step: int = 0
    draws: int = 0
    records: dict = field(default_factory=dict)

    def snapshot(self):
        return replace(self, values=dict(self.values))

    def read(self, array, rules, offset):
        padded = pad(array, rules, [abs(distance) for distance in offset])
        return padded[tuple(slice(abs(d) + d, abs(d) + d + n) for d, n in zip(offset, self.shape))]

    def index(self, axis, offset):
        indices = np.arange(self.shape[axis]) + offset[axis]
        if self.periodic[axis]:
            indices %= self.shape[axis]
        return indices.reshape([-1 if other == axis else 1 for other in range(len(self.shape))])


@dataclass(frozen=True)
class Expression:
    text: str
    type: str
    value: Callable  # Of a state and an offset.
    unruled: frozenset = frozenset()  # The (axis, offset) pairs at which it reads an array that has no rule there.
    reach: int = 0


def combine(pattern, result_type, function, *operands):
    def value(state, offset):
        return np.asarray(function(*(operand.value(state, offset) for operand in operands))).astype(DTYPES[result_type])

    unruled = frozenset().union(*(operand.unruled for operand in operands))
    return Expression(
        pattern.format(*(operand.text for operand in operands)),
        result_type,
        value,
        unruled,
        max(operand.reach for operand in operands),
    )


def shifted(operand, by):
    def value(state, offset):
        return operand.value(state, tuple(a + b for a, b in zip(offset, by)))

    unruled = frozenset((axis, distance + by[axis]) for axis, distance in operand.unruled)
    return Expression(
        f"{operand.text}[{', '.join(map(str, by))}]", operand.type, value, unruled, operand.reach + max(map(abs, by))
    )


def converted(operand, to):
    return combine(f"{to}({{}})", to, lambda values: cast(values, to), operand)


def silently(operand, to):
    """A conversion that the number rules make with no cast."""
    return combine("{}", to, lambda values: cast(values, to), operand)
