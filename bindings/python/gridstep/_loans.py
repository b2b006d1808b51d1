"""Puts the caller's arrays on a device for a piece of work, and brings back what it wrote."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from ._arrays import Array, asarray, await_owner, is_dense, reach, require_writable, zeros
from ._devices import Device, Queue
from ._errors import ArgumentError
from ._types import HostArray


class Loan:
    """One array. It is used in place if the device can reach it, and else through a copy."""

    array: Array
    copied_host: "HostArray | None" = None

    def __init__(self, data: Any) -> None:
        self.data, self.source, self.is_written = data, reach(data), False

    def place(self, device: Device) -> None:
        if self.is_written:
            require_writable(self.source)
        if isinstance(self.source, Array) or (device.id == "cpu" and is_dense(self.source)):
            self.array = asarray(self.source)
        else:
            self.array, self.copied_host = zeros(self.source.shape, self.source.dtype, device), self.source

    def refresh(self) -> None:
        """Takes up what the caller has done to the array since."""
        if self.copied_host is None:
            await_owner(self.array)
        else:
            self.array.copy_from(self.copied_host)

    def give_back(self) -> None:
        if self.copied_host is not None:
            self.copied_host[...] = self.array.numpy()


class Loans:
    """The arrays of one call. As a context, it makes the copies before the call and after it."""

    def __init__(self, queue: Queue | None = None) -> None:
        self._loans: dict[int, Loan] = {}
        self._queue = queue

    def add(self, data: Any, is_written: bool = False) -> Loan:
        if id(data) not in self._loans:
            self._loans[id(data)] = Loan(data)
        loan = self._loans[id(data)]
        loan.is_written |= is_written
        return loan

    def __enter__(self) -> None:
        for loan in self._loans.values():
            if loan.copied_host is not None:
                loan.refresh()

    def __exit__(self, *error: object) -> None:
        """An interrupted run has done whole steps, which belong in the caller's arrays too."""
        if self._queue and not all(isinstance(loan.data, Array) for loan in self._loans.values()):
            self._queue.finish()
        for loan in self._loans.values():
            if loan.is_written:
                loan.give_back()

    def place(self, device: Device) -> None:
        for loan in self._loans.values():
            loan.place(device)
        # The library sees overlaps only among arrays that are used in place.
        written = [loan for loan in self._loans.values() if loan.is_written]
        for a, b in itertools.permutations(written, 2):
            if a.copied_host is not None and _is_on_host(b.source) and np.shares_memory(a.copied_host, b.source):
                raise ArgumentError("two arrays share memory, and both are written; give each its own copy")

    def await_owners(self) -> None:
        for loan in self._loans.values():
            await_owner(loan.array)

    def device(self, default: str) -> Device:
        return device_of((loan.source for loan in self._loans.values()), default)


def _is_on_host(source: "Array | HostArray") -> bool:
    return not isinstance(source, Array) or source.device.id == "cpu"


def device_of(sources: Iterable["Array | HostArray"], default: str) -> Device:
    """Work goes to the first array that has a device."""
    return next((source.device for source in sources if isinstance(source, Array)), None) or Device(default)
