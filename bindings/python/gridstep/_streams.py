"""Lends the GPU arrays of CuPy and PyTorch to one call, on their own stream, so that nothing waits before it."""

import sys
from typing import Any

from . import _core
from ._arrays import Array
from ._devices import Device, Queue
from ._protocols import export, library_of


def _gpu_index(data: Any) -> int | None:
    library = library_of(data)
    if library == "cupy":
        return int(data.device.id)
    return int(data.get_device()) if library == "torch" and data.is_cuda else None


def _current_stream(data: Any, index: int) -> int:
    if library_of(data) == "cupy":
        return int(sys.modules["cupy"].cuda.get_current_stream(index).ptr)
    return int(sys.modules["torch"].cuda.current_stream(index).cuda_stream)


class StreamLoans:
    """The call goes on `queue`, and must finish that before it returns."""

    def __init__(self, model: Any, index: int, queue: Queue | None) -> None:
        self._device, self._index = Device(f"cuda:{index}"), index
        self.queue = queue or Queue.wrap(_current_stream(model, index), self._device)
        self._stream = self.queue.native
        self._lent: dict[int, Array | None] = {}

    @classmethod
    def beside(cls, model: Any, queue: Queue | None) -> "StreamLoans | None":
        index = _gpu_index(model)
        if index is None or (queue and queue.device.id != f"cuda:{index}"):
            return None
        return cls(model, index, queue)

    def lend(self, data: Any) -> Any:
        """A number as it is, or an Array; None for data that needs the general way."""
        if isinstance(data, (int, float)):
            return data
        if id(data) not in self._lent and _gpu_index(data) == self._index:
            self._lent[id(data)] = _core.wrap_capsule(export(data, self._stream), self._device, self._index)
        return self._lent.get(id(data))
