"""Simulations that are spread over the ranks of an mpi4py communicator."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from mpi4py import MPI

from . import _core, _simulations
from ._arrays import Array, array
from ._devices import Device
from ._errors import ArgumentError
from ._options import Options, Report, packed
from ._parallel_files import save_parts
from ._programs import Program
from ._progress import Progress, reporting
from ._results import sealed
from ._signals import deferred_signals
from ._transport import Transport
from ._types import DTYPES, DType, HostArray, Shape, as_count, as_number, as_shape

__all__ = ["Division", "Simulation", "Traffic"]

MOST_AXES = 3


class Division(NamedTuple):
    """The defaults leave the choices to gridstep."""

    cuts: Sequence[int] = ()
    """Ranks along each axis of the grid; a 0 is chosen."""
    halo_steps: int = 0
    """Steps between exchanges."""
    overlap: bool | None = None
    """Whether halos travel while the interior is computed."""


class Traffic(NamedTuple):
    """One rank's work in all runs so far."""

    held_cells: int
    exchanges: int
    messages: int
    bytes: int
    compute_seconds: float
    copy_seconds: float
    message_seconds: float


def _packed_division(division: Division) -> tuple[Any, ...]:
    if len(division.cuts) > MOST_AXES:
        raise ArgumentError("there are more cuts than the grid has axes; give one number for each")
    cuts = *as_shape(division.cuts), *[0] * MOST_AXES
    return cuts[:MOST_AXES], division.halo_steps, {None: 0, True: 1, False: 2}[division.overlap]


def _bytes_of(cells: HostArray) -> memoryview:
    return cells.reshape(-1).view(np.uint8).data


def _element(name: str, number: float, dtype: DType) -> HostArray:
    with np.errstate(invalid="ignore"):
        element = np.array(number).astype(dtype)
    if dtype.kind != "f" and element != number:
        raise ArgumentError(f"`{name}` is {dtype}, which cannot hold {number}")
    return element


class Simulation(_simulations.Simulation):
    """All ranks create it, run it and gather from it together, and an error in those is raised on all.

    A field is given as a whole array, of which each rank reads only its part, so a memory map of a file will do. Runs
    do not change that array. `simulation[name]` is a copy of this rank's part.
    """

    def __init__(
        self,
        program: Program,
        values: Mapping[str, Any] | None = None,
        /,
        *,
        comm: MPI.Intracomm = MPI.COMM_WORLD,
        device: str | Device = "auto",
        shape: Shape = (),
        options: Options | None = None,
        division: Division | None = None,
        **named: Any,
    ) -> None:
        self._start(program, {})
        self._transport = Transport(comm)
        self.device = Device(_core.open_rank_device(self._transport, str(device)))
        with self._transport.together():
            given = {**(values or {}), **named}
            fields = {name: data for name, data in given.items() if self._is_field(name)}
            tables = {
                name: array(data, self.device)
                for name, data in given.items()
                if name not in fields and as_number(data) is None
            }
            settings = self._settings(fields, as_shape(shape), options or Options())
            arguments = tuple(tables.items()), settings, _packed_division(division or Division())
        _core.create_spread(self, self._transport, program, self.device, *arguments)
        with self._transport.together():
            for name, value in given.items():
                if name not in tables:
                    self[name] = value

    def _is_field(self, name: str) -> bool:
        return name in self.program.symbols and self.program.symbols[name].kind == "field"

    def _settings(self, fields: Mapping[str, Any], shape: tuple[int, ...], options: Options) -> tuple[Any, ...]:
        """Takes what is left open from the fields, as a simulation in one process does."""
        for name, data in fields.items():
            symbol = self.program.symbols[name]
            shape = shape or tuple(np.shape(data)[-symbol.axes :])
            if options.real is None and symbol.dtype is None and getattr(data, "dtype", None) in ("f4", "f8"):
                options = options._replace(real=data.dtype)
        return packed(options, shape)

    def run(self, steps: int | float, progress: Progress = None) -> Report:
        steps = as_count(steps)
        # A signal handler that raised inside the transport would leave the other ranks waiting.
        with self._transport.together(), deferred_signals() as handle_signals, reporting(progress, steps) as report:

            def between_steps(done: int) -> None:
                handle_signals()
                if report:
                    report(done)

            return super().run(steps, between_steps)

    def _describe(self, name: str, rank: int | None = None) -> tuple[DType, tuple[int, ...], tuple[slice, ...]]:
        (element, shape), start, sizes = _core.get_part(self, name, self._transport.comm.rank if rank is None else rank)
        return DTYPES[element], shape, tuple(slice(i, i + n) for i, n in zip(start, sizes[: len(shape)]))

    def part(self, name: str, rank: int | None = None) -> tuple[slice, ...]:
        """The cells of a field that this rank owns, or another."""
        return self._describe(name, rank)[2]

    @property
    def division(self) -> Division:
        cuts, *others = _core.get_division(self)
        return Division(tuple(filter(None, cuts)), *others)

    @property
    def traffic(self) -> Traffic:
        return Traffic(*_core.get_traffic(self))

    def __getitem__(self, name: str) -> Any:
        if not self._is_field(name):
            return super().__getitem__(name)
        dtype, _, part = self._describe(name)
        cells = np.empty([axis.stop - axis.start for axis in part], dtype)
        _core.move_part(self, name, cells, False)
        return sealed(cells)

    def __setitem__(self, name: str, value: Any) -> None:
        """A field takes a number, this rank's part, or the whole."""
        if not self._is_field(name):
            return super().__setitem__(name, value)
        dtype, shape, part = self._describe(name)
        own_shape = tuple(axis.stop - axis.start for axis in part)
        if (number := as_number(value)) is not None:
            value = np.full(own_shape, _element(name, number, dtype))
        if np.shape(value) not in (shape, own_shape):
            raise ArgumentError(
                f"`{name}` is {shape} and this rank's part {own_shape}, but the data is {np.shape(value)}"
            )
        cells = value.numpy() if isinstance(value, Array) else np.asarray(value)
        if cells.dtype != dtype:
            raise ArgumentError(f"`{name}` is {dtype}, but its array holds {cells.dtype}; convert the data")
        _core.move_part(self, name, np.ascontiguousarray(cells[part] if cells.shape == shape else cells), True)

    def gather(self, name: str) -> "HostArray | None":
        """The whole field on rank 0, and None on the others."""
        comm = self._transport.comm
        with self._transport.together():
            dtype, shape, _ = self._describe(name)
            whole, own = None if comm.rank else np.empty(shape, dtype), self[name]
            places = [] if whole is None else [whole[self.part(name, rank)] for rank in range(comm.size)]
            inbox = np.empty(max((place.size for place in places[1:]), default=0), dtype)
        if comm.rank:
            self._transport.trade([(_bytes_of(own), 0, True)])
        for rank, place in enumerate(places):
            if rank:
                own = inbox[: place.size].reshape(place.shape)
                self._transport.trade([(_bytes_of(own), rank, False)])
            place[...] = own
        return whole

    def save(self, name: str, path: str | os.PathLike[str]) -> None:
        """Each rank writes its part of a .npy file, which takes the place of any other only when it is whole."""
        with self._transport.together():
            _, shape, part = self._describe(name)
            cells = self[name]
        save_parts(self._transport, os.fspath(path), cells, shape, part)
