"""Element types and shapes, as the C API takes them."""

import operator
from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

DType: TypeAlias = "np.dtype[Any]"
HostArray: TypeAlias = "np.ndarray[Any, Any]"
Shape: TypeAlias = SupportsIndex | Iterable[SupportsIndex]

_NAMES = "bool", "uint8", "int32", "uint32", "int64", "float32", "float64"
DTYPES: dict[int, DType] = {number: np.dtype(name) for number, name in enumerate(_NAMES, 1)}  # By gstep_type.
_NUMBERS = {dtype: number for number, dtype in DTYPES.items()}


def unsupported(what: object) -> TypeError:
    return TypeError(f"gridstep has no arrays of {what}; convert the data to one of {', '.join(_NAMES)}")


def type_number(dtype: Any) -> int:
    if (number := _NUMBERS.get(np.dtype(dtype))) is None:
        raise unsupported(np.dtype(dtype))
    return number


def as_shape(shape: Shape) -> tuple[int, ...]:
    return tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))


def as_count(steps: int | float) -> int:
    if steps != int(steps):
        raise ValueError(f"{steps} is not a whole number of steps")
    return int(steps)


def as_number(value: object) -> int | float | None:
    """None if it is no number."""
    if isinstance(value, int | np.integer | np.bool_):
        return int(value)
    return float(value) if isinstance(value, float | np.floating) else None
