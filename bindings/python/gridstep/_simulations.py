"""Simulations: a program, its state and a device."""

import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import Array, array, is_read_only, reach, require_writable
from ._devices import Device
from ._loans import Loan, Loans, device_of
from ._options import Options, Report, packed
from ._programs import Program
from ._progress import Progress, reporting
from ._protocols import host_view
from ._results import copy_like, sealed
from ._types import DTYPES, HostArray, Shape, as_count, as_number


class Record(NamedTuple):
    steps: HostArray
    values: HostArray


class Simulation(_core.Handle):
    """Gives fields and tables their arrays, and parameters and scalars their numbers, by name.

    Each run updates the arrays in place. One that is read-only, as JAX's are, only gives its field a first value. The
    device is that of the first device array, else "auto". `values` is for names that the keywords would hide.
    """

    def __init__(
        self,
        program: Program,
        values: Mapping[str, Any] | None = None,
        /,
        *,
        device: str | Device | None = None,
        shape: Shape = (),
        options: Options | None = None,
        **named: Any,
    ) -> None:
        if not isinstance(program, Program):
            raise TypeError("the first argument must be a Program; make one with Program(text) or Program.load(path)")
        given = {**(values or {}), **named}
        for name in sorted(given.keys() - program.symbols.keys()):
            if name in Options._fields or name == "dtype":
                raise TypeError(
                    f"the program has no `{name}`; pass options=Options({name.replace('dtype', 'real')}=...)"
                )
        self._start(program, {name: value for name, value in given.items() if as_number(value) is None})
        sources = {name: reach(data) for name, data in self._given.items()}
        self.device = Device(device) if device else device_of(sources.values(), "auto")
        for name, data in self._given.items():
            is_written = name in program.symbols and program.symbols[name].is_written
            is_detached = is_written and is_read_only(sources[name])
            self._lent[name] = self._loans.add(array(data, self.device) if is_detached else data, is_written)
        self._loans.place(self.device)
        bindings = tuple((name, loan.array) for name, loan in self._lent.items())
        _core.create_simulation(self, program, self.device, bindings, packed(options, shape))
        for name in given.keys() - self._given.keys():
            _core.set_number(self, name, as_number(given[name]))

    def _start(self, program: Program, arrays: dict[str, Any]) -> None:
        self.program, self._given = program, arrays
        self._loans, self._lock = Loans(), threading.RLock()
        self._lent: dict[str, Loan] = {}

    def run(self, steps: int | float, progress: Progress = None) -> Report:
        """Runs `init:` if it is still due, then at most `steps` steps. Ctrl-C ends it after a whole step.

        `progress` is whether to show a bar, or a function that is given the steps done about every 50 ms.
        """
        steps = as_count(steps)
        with self._lock, self._loans, reporting(progress, steps) as report_steps:
            self._loans.await_owners()
            return Report(*_core.run_simulation(self, steps, report_steps))

    def cancel(self) -> None:
        """Ends the run in progress, or else the next one, after a whole step."""
        _core.cancel(self)

    def resume(self, step: int) -> None:
        """Declares that the fields and scalars hold a state saved after `step` steps, so that `init:` does not run."""
        _core.resume(self, step)

    @property
    def step(self) -> int:
        return int(_core.get_number(self, "step", True))

    def array(self, name: str) -> Array:
        """The live array of a field or table. If it stands in for a host array, each run first copies that over it."""
        if name not in self._lent:
            return _core.get_array(self, name)
        with self._lock:
            self._lent[name].refresh()
        return self._lent[name].array

    def record(self, name: str) -> Record:
        """The rows that a `record` has gathered over all runs."""
        (element, shape), steps, values, owner = _core.get_record(self, name)
        return Record(
            host_view(owner, steps, np.dtype(np.int64), shape[:1]), host_view(owner, values, DTYPES[element], shape)
        )

    def __getitem__(self, name: str) -> Any:
        """A number, a record's values, or an array: the caller's own if runs use that, else a copy of its kind."""
        if (symbol := self.program.symbols.get(name)) is None:
            raise KeyError(f"the program has no `{name}`; it has {', '.join(self.program.symbols)}")
        if symbol.kind == "record":
            return self.record(name).values
        if symbol.kind in ("parameter", "scalar"):
            return _core.get_number(self, name, symbol.dtype is not None and symbol.dtype.kind != "f")
        if name in self._lent and self._lent[name].data is self._given[name]:
            return self._given[name]
        return sealed(copy_like(self.array(name), self._given.get(name, next(iter(self._given.values()), None))))

    def __setitem__(self, name: str, value: Any) -> None:
        """Sets a number with no recompilation, or overwrites an array."""
        if (number := as_number(value)) is not None:
            _core.set_number(self, name, number)
        elif loan := self._lent.get(name):
            require_writable(loan.source)
            with self._lock:
                loan.array.copy_from(value)
                loan.give_back()
        else:
            self.array(name).copy_from(value)
