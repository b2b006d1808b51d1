"""Calls the shared library through its public API, with NumPy arrays."""

import ctypes as c
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("GRIDSTEP_BUILD", ROOT / "build")).resolve()
TYPES = [None, "bool", "uint8", "int32", "uint32", "int64", "float32", "float64"]
FIELD, TABLE, PARAMETER, SCALAR, RECORD = range(5)
SOURCE, ARGUMENT, MEMORY, DEVICE, COMPILER, NONFINITE = range(1, 7)

Array = NDArray[Any]
library = c.CDLL(str(BUILD / "libgridstep.so"))


Progress = c.CFUNCTYPE(c.c_bool, c.c_void_p, c.c_int64)


class Layout(c.Structure):
    _fields_ = [("type", c.c_int), ("rank", c.c_int), ("shape", c.c_int64 * 4)]

    def empty(self) -> Array:
        return np.empty(self.shape[: self.rank], TYPES[self.type])


class Symbol(c.Structure):
    _fields_ = [("name", c.c_char_p), ("kind", c.c_int), ("type", c.c_int), ("axes", c.c_int), ("items", c.c_int)]


class Options(c.Structure):
    _fields_ = [
        ("axes", c.c_int),
        ("shape", c.c_int64 * 3),
        ("real", c.c_int),
        ("schedule", c.c_char_p),
        ("threads", c.c_int),
        ("seed", c.c_uint64),
        ("strict", c.c_bool),
        ("flush", c.c_bool),
        ("stop_at_nonfinite", c.c_bool),
        ("progress", Progress),
        ("progress_context", c.c_void_p),
    ]


class Binding(c.Structure):
    _fields_ = [("name", c.c_char_p), ("array", c.c_void_p)]


class Report(c.Structure):
    _fields_ = [
        ("steps", c.c_int64),
        ("stopped", c.c_bool),
        ("cancelled", c.c_bool),
        ("schedule", c.c_char_p),
        ("depth", c.c_int),
        ("compile_seconds", c.c_double),
        ("run_seconds", c.c_double),
    ]


class Record(c.Structure):
    _fields_ = [("layout", Layout), ("values", c.c_void_p), ("steps", c.POINTER(c.c_int64))]


class Explanation(c.Structure):
    _fields_ = [
        ("schedule", c.c_char_p),
        ("depth", c.c_int),
        ("tiles", c.c_int64),
        ("spill_bytes", c.c_int),
        ("plan", c.c_char_p),
        ("source", c.c_char_p),
    ]


class Usage(c.Structure):
    _fields_ = [
        (name, c.c_int64)
        for names in (
            ("arrays", "programs", "operators", "simulations", "queues", "events", "kernels", "compilations"),
            ("used_bytes", "pooled_bytes", "pinned_bytes", "user_kernels"),
        )
        for name in names
    ]


library.gstep_get_usage.restype = Usage
library.gstep_last_error.restype = c.c_char_p
library.gstep_program_symbol.restype = c.POINTER(Symbol)
library.gstep_array_layout.restype = Layout


class Error(Exception):
    def __init__(self, status: int) -> None:
        super().__init__(library.gstep_last_error().decode(errors="replace"))
        self.status = status


def check(status: int) -> None:
    if status:
        raise Error(status)


class Handle:
    """Owns one handle, which a function of the library stores through its last argument."""

    def __init__(self, kind: str, create: Any, *arguments: Any) -> None:
        self._as_parameter_ = c.c_void_p()
        self._release = getattr(library, f"gstep_{kind}_release")
        check(create(*arguments, c.byref(self._as_parameter_)))

    def __del__(self) -> None:
        self._release(self._as_parameter_)


def open_device(name: str) -> Handle:
    return Handle("device", library.gstep_device_open, name.encode())


def why_unavailable(name: str) -> str | None:
    try:
        open_device(name)
    except Error as error:
        return str(error)
    return None


def write(array: Handle, data: Array) -> None:
    dense = np.ascontiguousarray(data)
    check(library.gstep_array_write(array, c.c_size_t(0), c.c_size_t(dense.size), c.c_void_p(dense.ctypes.data)))


def upload(device: Handle, data: Array) -> Handle:
    layout = Layout(TYPES.index(data.dtype.name), data.ndim, data.shape)
    array = Handle("array", library.gstep_array_create, device, c.byref(layout))
    write(array, data)
    return array


def download(array: Handle) -> Array:
    data: Array = library.gstep_array_layout(array).empty()
    check(library.gstep_array_read(array, c.c_size_t(0), c.c_size_t(data.size), c.c_void_p(data.ctypes.data)))
    return data


def make_options(
    shape: Sequence[int] = (), real: str | None = None, schedule: str | None = None, **rest: Any
) -> Options:
    return Options(len(shape), tuple(shape), TYPES.index(real), schedule.encode() if schedule else None, **rest)


class Program(Handle):
    def __init__(self, source: str, file_name: str = "test.gstep") -> None:
        super().__init__("program", library.gstep_program_parse, source.encode(), file_name.encode())
        self.symbols: dict[str, tuple[int, str | None]] = {}
        while symbol := library.gstep_program_symbol(self, len(self.symbols)):
            self.symbols[symbol[0].name.decode()] = symbol[0].kind, TYPES[symbol[0].type]

    def explain(self, target: str, steps: int, **options: Any) -> dict[str, Any]:
        out = Explanation()
        check(
            library.gstep_explain(
                self, target.encode(), c.byref(make_options(**options)), c.c_int64(steps), c.byref(out)
            )
        )
        values = {field[0]: getattr(out, field[0]) for field in out._fields_}
        library.gstep_explanation_free(c.byref(out))
        return {name: value.decode() if isinstance(value, bytes) else value for name, value in values.items()}


def example(name: str) -> Program:
    return Program((ROOT / "examples" / f"{name}.gstep").read_text(), f"{name}.gstep")


class Simulation(Handle):
    """`inputs` gives arrays for fields and tables, and numbers for parameters and scalars."""

    def __init__(
        self, program: Program, device_name: str, inputs: Mapping[str, Any] | None = None, **options: Any
    ) -> None:
        self.program, inputs = program, inputs or {}
        device = open_device(device_name)
        arrays = {name: upload(device, data) for name, data in inputs.items() if np.ndim(data)}
        bindings = (Binding * len(arrays))(*(Binding(name.encode(), a._as_parameter_) for name, a in arrays.items()))
        settings = c.byref(make_options(**options))
        super().__init__(
            "simulation", library.gstep_simulation_create, program, device, bindings, len(arrays), settings
        )
        for name in inputs.keys() - arrays.keys():
            self[name] = inputs[name]

    def run(self, steps: int) -> Report:
        report = Report()
        check(library.gstep_simulation_run(self, c.c_int64(steps), c.byref(report)))
        return report

    def resume(self, step: int) -> None:
        check(library.gstep_simulation_resume(self, c.c_int64(step)))

    def _array(self, name: str) -> Handle:
        return Handle("array", library.gstep_simulation_array, self, name.encode())

    def __setitem__(self, name: str, value: Any) -> None:
        if np.ndim(value):
            write(self._array(name), value)
        elif np.issubdtype(np.asarray(value).dtype, np.integer):
            check(library.gstep_simulation_set_integer(self, name.encode(), c.c_int64(int(value))))
        else:
            check(library.gstep_simulation_set(self, name.encode(), c.c_double(float(value))))

    def record(self, name: str) -> tuple[list[int], Array]:
        """The labels and the rows."""
        record = Record()
        check(library.gstep_simulation_record(self, name.encode(), c.byref(record)))
        values = record.layout.empty()
        c.memmove(values.ctypes.data, record.values, values.nbytes)
        labels = record.steps[: len(values)]
        library.gstep_record_free(c.byref(record))
        return labels, values

    def __getitem__(self, name: str) -> Array:
        kind, dtype = (SCALAR, "int64") if name == "step" else self.program.symbols[name]
        if kind == RECORD:
            return self.record(name)[1]
        if kind in (FIELD, TABLE):
            return download(self._array(name))
        number = np.zeros((), dtype)
        get = library.gstep_simulation_get_integer if dtype == "int64" else library.gstep_simulation_get
        check(get(self, name.encode(), c.c_void_p(number.ctypes.data)))
        return number

    def results(self) -> dict[str, Array]:
        return {name: self[name] for name, (kind, _) in self.program.symbols.items() if kind not in (TABLE, PARAMETER)}
