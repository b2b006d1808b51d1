"""Finds another library's memory, through the buffer protocol, DLPack or the CUDA array interface."""

import functools
import math
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._devices import Queue
from ._types import DTYPES, DType, HostArray, unsupported

DLPACK_CPU, DLPACK_CUDA, DLPACK_PINNED, DLPACK_MANAGED = 1, 2, 3, 13
_LEGACY_STREAM = 1
_LIBRARIES = {"jaxlib": "jax", "numba_cuda": "numba"} | {name: name for name in ("cupy", "jax", "numba", "torch")}


class DeviceMemory(NamedTuple):
    source: object
    keeper: object  # It keeps the memory alive.
    device: str
    address: int
    dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None  # In bytes.
    is_read_only: bool

    def is_dense(self) -> bool:
        if not self.strides or 0 in self.shape:
            return True
        return all(
            self.shape[axis] == 1 or stride == self.dtype.itemsize * math.prod(self.shape[axis + 1 :])
            for axis, stride in enumerate(self.strides)
        )


@functools.lru_cache
def _library_of_class(kind: type) -> str | None:
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((_LIBRARIES[package] for package in packages if package in _LIBRARIES), None)


def library_of(data: object) -> str | None:
    kind: type = type(data)
    return _library_of_class(kind)


def export(data: Any, stream: int | None) -> object:
    try:
        return data.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # The protocol's way to tell that a producer is older than version 1.
        return data.__dlpack__(stream=stream)


def host_view(
    keeper: object,
    address: int,
    dtype: DType,
    shape: tuple[int, ...],
    strides: tuple[int, ...] | None = None,
    is_read_only: bool = False,
) -> HostArray:
    if 0 in shape:
        return np.empty(shape, dtype)
    interface = {
        "version": 3,
        "data": (address, is_read_only),
        "typestr": dtype.str,
        "shape": shape,
        "strides": strides,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface, keeper=keeper))


def _through_dlpack(data: Any) -> "HostArray | DeviceMemory":
    kind, index = data.__dlpack_device__()
    device = f"cuda:{index}" if kind in (DLPACK_CUDA, DLPACK_MANAGED) else None
    if device:
        queue = Queue(device)
        capsule = export(data, queue.native)  # The producer holds our stream back until its work is done.
        queue.finish()
    elif kind in (DLPACK_CPU, DLPACK_PINNED):
        capsule = export(data, None)
    else:
        raise BufferError(f"gridstep cannot reach DLPack's device type {int(kind)}; copy the array to the host")
    address, element, shape, steps, is_read_only = _core.read_capsule(capsule)
    if (dtype := DTYPES.get(element)) is None:
        raise unsupported(getattr(data, "dtype", "this type"))
    strides = tuple(step * dtype.itemsize for step in steps) or None
    is_read_only |= library_of(data) == "jax"  # Its arrays are immutable, though its capsules do not say so.
    if device:
        return DeviceMemory(data, capsule, device, address, dtype, tuple(shape), strides, is_read_only)
    return host_view(capsule, address, dtype, tuple(shape), strides, is_read_only)


def _through_cuda_interface(data: Any) -> DeviceMemory:
    interface = data.__cuda_array_interface__
    if interface.get("mask") is not None:
        raise BufferError("gridstep has no masked arrays; fill the masked cells first")
    address, is_read_only = interface["data"]
    device = _core.device_of_memory(address) if address else "cuda"
    # Numba names no stream for work on the default one.
    for stream in {interface.get("stream") or _LEGACY_STREAM, _LEGACY_STREAM}:
        Queue.wrap(stream, device).finish()
    dtype, shape = np.dtype(interface["typestr"]), tuple(interface["shape"])
    return DeviceMemory(data, data, device, address or 0, dtype, shape, interface.get("strides"), is_read_only)


def expose(data: Any) -> "HostArray | DeviceMemory":
    """The memory of any array, once its library's work on it has ended. What may be a copy is read-only."""
    if isinstance(data, np.ndarray):
        return data
    if hasattr(data, "__dlpack__") and library_of(data) != "numba":
        return _through_dlpack(data)
    if hasattr(data, "__cuda_array_interface__"):
        return _through_cuda_interface(data)
    try:
        return np.asarray(memoryview(data))
    except TypeError:
        host: HostArray = np.asarray(data).view()
        host.flags.writeable = False
        return host
