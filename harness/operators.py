"""Operators of the shared library, applied to NumPy arrays."""

import ctypes as c
from collections.abc import Mapping
from typing import Any

import numpy as np

from .capi import TYPES, Array, Handle, Options, Report, check, download, library, make_options, open_device, upload


class Argument(c.Structure):
    _fields_ = [
        ("name", c.c_char_p),
        ("type", c.c_int),
        ("real", c.c_double),
        ("integer", c.c_int64),
        ("array", c.c_void_p),
    ]


class Call(c.Structure):
    _fields_ = [
        ("arguments", c.POINTER(Argument)),
        ("argument_count", c.c_int),
        ("queue", c.c_void_p),
        ("options", c.POINTER(Options)),
        ("report", c.POINTER(Report)),
    ]


def argument(name: str, value: Handle | float) -> Argument:
    if isinstance(value, Handle):
        return Argument(name.encode(), array=value._as_parameter_)
    if isinstance(value, int):
        return Argument(name.encode(), TYPES.index("int64"), integer=value)
    return Argument(name.encode(), TYPES.index("float64"), real=value)


def argument_list(values: Mapping[str, Handle | float]) -> "c.Array[Argument]":
    return (Argument * len(values))(*(argument(name, value) for name, value in values.items()))


def parse(text: str, boundary: str | None = None, **defaults: float) -> Handle:
    rule = boundary.encode() if boundary else None
    return Handle("operator", library.gstep_operator_parse, text.encode(), rule, argument_list(defaults), len(defaults))


def combine(how: str, *parts: Any) -> Handle:
    """`how` names a constructor, such as "compose"."""
    return Handle("operator", getattr(library, f"gstep_operator_{how}"), *parts)


def apply(
    operator: Handle,
    device_name: str,
    data: Array,
    arguments: Mapping[str, Any] | None = None,
    steps: int | None = None,
    **options: Any,
) -> Array:
    """The result as a new array, or that of `steps` applications in place."""
    device = open_device(device_name)
    array = upload(device, data)
    values = {name: upload(device, value) if np.ndim(value) else value for name, value in (arguments or {}).items()}
    call = Call(argument_list(values), len(values), None, c.pointer(make_options(**options)))
    if steps is None:
        return download(Handle("array", library.gstep_apply_new, operator, array, c.byref(call)))
    check(library.gstep_iterate(operator, array, c.c_int64(steps), c.byref(call)))
    return download(array)
