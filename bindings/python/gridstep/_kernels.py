"""The caller's own device code."""

import ctypes
import os
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np

from . import _core
from ._devices import Device, Queue
from ._loans import Loan, Loans
from ._streams import StreamLoans
from ._types import DTYPES, DType, Shape, as_number, as_shape

Language = Literal["portable", "cuda", "cuda_binary", "opencl"]
Kind = Literal["unknown", "array", "integer", "real", "bytes", "local"]


class Local(NamedTuple):
    """The value for an OpenCL `__local` pointer."""

    size: int


class Parameter(NamedTuple):
    name: str
    kind: Kind
    dtype: "DType | None"
    size: int
    is_const: bool


class Kernel(_core.Handle):
    """Compiled for one device. Its values are arrays, numbers, Local, and for a struct its bytes."""

    def __init__(
        self,
        code: str | bytes,
        name: str,
        device: str | Device = "auto",
        *,
        language: Language = "portable",
        options: Iterable[str] = (),
        filename: str | None = None,
        first_line: int = 1,
        threads: int = 0,
        debug: bool = False,
    ) -> None:
        if language not in get_args(Language):
            raise ValueError(f"there is no language {language!r}; choose one of {', '.join(get_args(Language))}")
        self.device = Device(device)
        text, number = code.encode() if isinstance(code, str) else code, get_args(Language).index(language)
        _core.create_kernel(
            self, self.device, (text, name, number, filename, first_line, tuple(options), threads, debug)
        )
        self.parameters = tuple(
            Parameter(label, get_args(Kind)[kind], DTYPES.get(element), *others)
            for label, kind, element, *others in _core.list_parameters(self)
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str], name: str, device: str | Device = "auto", **settings: Any) -> Self:
        with open(path, "rb") as file:
            return cls(file.read(), name, device, filename=os.fspath(path), **settings)

    def run(self, work: int, *values: Any, queue: Queue | None = None) -> None:
        """Runs a portable kernel. `work` is the length of its longest grid_for."""
        self._start(work, values, queue)

    def launch(
        self,
        blocks: Shape,
        threads: Shape,
        *values: Any,
        shared_bytes: int = 0,
        cooperative: bool = False,
        queue: Queue | None = None,
    ) -> None:
        """Launches a kernel in any other language. Sizes are x, y and z."""
        self._start((as_shape(blocks), as_shape(threads), shared_bytes, cooperative), values, queue)

    def resident_blocks(self, threads: Shape, shared_bytes: int = 0) -> int:
        """The most blocks of a cooperative launch."""
        return _core.resident_blocks(self, ((1,), as_shape(threads), shared_bytes, True))

    def _start(self, extent: object, values: tuple[Any, ...], queue: Queue | None) -> None:
        if _core.run_kernel(self, self.device, extent, values, queue, False) is not NotImplemented:
            return
        if self._start_on_stream(extent, values, queue):
            return
        loans = Loans(queue)
        operands = [self._operand(index, value, loans) for index, value in enumerate(values)]
        loans.place(self.device)
        values = tuple(operand.array if isinstance(operand, Loan) else operand for operand in operands)
        with loans:
            if _core.run_kernel(self, self.device, extent, values, queue, True) is NotImplemented:
                raise ValueError(f"the kernel is on {self.device}, but an array is not; copy it with gridstep.array()")

    def _start_on_stream(self, extent: object, values: tuple[Any, ...], queue: Queue | None) -> bool:
        loans = StreamLoans.beside(next((value for value in values if as_number(value) is None), None), queue)
        if not loans or loans.queue.device != self.device or None in (lent := tuple(map(loans.lend, values))):
            return False
        result = _core.run_kernel(self, self.device, extent, lent, loans.queue, True)
        loans.queue.finish()
        return result is not NotImplemented

    def _operand(self, index: int, value: Any, loans: Loans) -> object:
        if (number := as_number(value)) is not None:
            return number
        if isinstance(value, np.void | ctypes.Structure):
            return bytes(memoryview(value))  # type: ignore[arg-type]
        if isinstance(value, bytes | Local):
            return value
        return loans.add(value, is_written=index < len(self.parameters) and not self.parameters[index].is_const)
