"""Users' kernels of the shared library."""

import ctypes as c
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .capi import ROOT, Handle, check, library, open_device

PORTABLE, CUDA, CUDA_BINARY, OPENCL = range(4)
UNKNOWN, ARRAY, INTEGER, REAL, BYTES, LOCAL = range(6)


class Source(c.Structure):
    _fields_ = [
        ("code", c.c_char_p),
        ("name", c.c_char_p),
        ("language", c.c_int),
        ("size", c.c_size_t),
        ("file_name", c.c_char_p),
        ("first_line", c.c_int),
        ("options", c.POINTER(c.c_char_p)),
        ("option_count", c.c_int),
        ("threads", c.c_int),
        ("debug", c.c_bool),
    ]


class Parameter(c.Structure):
    _fields_ = [
        ("name", c.c_char_p),
        ("kind", c.c_int),
        ("type", c.c_int),
        ("size", c.c_size_t),
        ("lowest", c.c_int64),
        ("highest", c.c_int64),
        ("is_const", c.c_bool),
    ]


class Value(c.Structure):
    _fields_ = [
        ("kind", c.c_int),
        ("real", c.c_double),
        ("integer", c.c_int64),
        ("array", c.c_void_p),
        ("bytes", c.c_char_p),
        ("size", c.c_size_t),
    ]


class Grid(c.Structure):
    _fields_ = [
        ("blocks", c.c_int64 * 3),
        ("threads", c.c_int64 * 3),
        ("shared_bytes", c.c_size_t),
        ("cooperative", c.c_bool),
    ]


@dataclass
class Local:
    size: int


Given = Handle | int | float | bytes | Local
library.gstep_kernel_parameter.restype = c.POINTER(Parameter)


def value(given: Given) -> Value:
    if isinstance(given, Handle):
        return Value(ARRAY, array=given._as_parameter_)
    if isinstance(given, Local):
        return Value(LOCAL, size=given.size)
    if isinstance(given, bytes):
        return Value(BYTES, bytes=given, size=len(given))
    return Value(INTEGER, integer=given) if isinstance(given, int) else Value(REAL, real=given)


def value_list(values: Sequence[Given]) -> "c.Array[Value]":
    return (Value * len(values))(*map(value, values))


def source(
    code: str | bytes | None,
    name: str,
    language: int = PORTABLE,
    file_name: object = None,
    options: Sequence[str] = (),
    **rest: Any,
) -> Source:
    return Source(
        code.encode() if isinstance(code, str) else code,
        name.encode(),
        language,
        len(code) if isinstance(code, bytes) else 0,
        str(file_name).encode() if file_name else None,
        options=(c.c_char_p * len(options))(*(option.encode() for option in options)),
        option_count=len(options),
        **rest,
    )


def check_source(target: str, *arguments: Any, **settings: Any) -> None:
    check(library.gstep_kernel_check(target.encode(), c.byref(source(*arguments, **settings))))


class Kernel(Handle):
    """After the device's name, takes the arguments of source()."""

    def __init__(self, device_name: str, *arguments: Any, **settings: Any) -> None:
        self.device = open_device(device_name)
        super().__init__("kernel", library.gstep_kernel_create, self.device, c.byref(source(*arguments, **settings)))
        self.parameters: list[Parameter] = []
        while parameter := library.gstep_kernel_parameter(self, len(self.parameters)):
            self.parameters.append(parameter[0])

    def run(self, work: int, *values: Given, queue: Handle | None = None) -> None:
        check(library.gstep_kernel_run(self, c.c_int64(work), value_list(values), len(values), queue))

    def launch(self, grid: Grid, *values: Given, queue: Handle | None = None) -> None:
        check(library.gstep_kernel_launch(self, c.byref(grid), value_list(values), len(values), queue))

    def resident_blocks(self, grid: Grid) -> int:
        blocks = c.c_int64()
        check(library.gstep_kernel_resident_blocks(self, c.byref(grid), c.byref(blocks)))
        return blocks.value


def example(device_name: str, file: str, name: str | None = None) -> Kernel:
    return Kernel(device_name, None, name or file, file_name=ROOT / f"examples/kernels/{file}.kernel")
