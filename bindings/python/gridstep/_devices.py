"""Devices, queues and events."""

from typing import Any, NamedTuple, Self

from . import _core


class DeviceInfo(NamedTuple):
    id: str
    name: str
    driver: str
    reason: str
    """Why it is unavailable; empty if it is available."""
    free_bytes: int
    total_bytes: int


def devices() -> list[DeviceInfo]:
    """Every device, and every back end that has none. This loads each back end's driver."""
    return [DeviceInfo(*info) for info in _core.list_devices()]


class Usage(NamedTuple):
    arrays: int
    programs: int
    operators: int
    simulations: int
    queues: int
    events: int
    kernels: int
    compilations: int
    used_bytes: int
    pooled_bytes: int
    pinned_bytes: int
    user_kernels: int


def usage() -> Usage:
    """What the library has alive in this process."""
    return Usage(*_core.usage())


class Device(_core.Handle):
    """One of "auto", "cpu", "cuda[:i]", "opencl[:i]" and "reference". Its id serves wherever a device does."""

    def __init__(self, id: "str | Device" = "auto") -> None:
        _core.open_device(self, str(id))
        self.id = _core.device_id(self)

    def limit_pool(self, size: int) -> None:
        """Bounds the bytes that released arrays leave for reuse."""
        _core.limit_pool(self, size)

    def trim(self) -> None:
        """Frees all pooled memory, and all kernels that nothing is using."""
        _core.trim(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __str__(self) -> str:
        return self.id

    def __repr__(self) -> str:
        return f"Device({self.id!r})"


def _address_of(stream: Any) -> int:
    if isinstance(stream, int):
        return stream
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    for name in "ptr", "cuda_stream", "handle":  # Older CuPy, PyTorch and Numba.
        stream = getattr(stream, name, stream)
    return int(getattr(stream, "value", stream) or 0)


class Queue(_core.Handle):
    """Work that is given a queue runs in order, and the call may return before it is done."""

    def __init__(self, device: str | Device = "auto") -> None:
        self.device = Device(device)
        _core.create_queue(self, self.device)

    @classmethod
    def wrap(cls, stream: Any, device: str | Device = "cuda") -> Self:
        """A queue on a stream of CuPy, PyTorch or Numba, or on a CUstream given as an integer."""
        queue = cls.__new__(cls)
        queue.device = device if isinstance(device, Device) else Device(device)
        _core.create_queue(queue, queue.device, _address_of(stream), stream)
        return queue

    @property
    def native(self) -> int:
        """The CUstream or cl_command_queue; 0 on the CPU."""
        return _core.queue_native(self)

    def finish(self) -> None:
        _core.finish(self)


class Event(_core.Handle):
    """It happens when all that the queue has been given so far is done."""

    def __init__(self, queue: Queue) -> None:
        _core.record_event(self, queue)

    def wait(self, queue: Queue | None = None) -> None:
        """Holds back the queue's later work until the event; with no queue, waits for it."""
        _core.await_event(self, queue)
