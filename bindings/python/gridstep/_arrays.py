"""Arrays on a device, and their exchange with other libraries."""

import math
from typing import Any

import numpy as np

from . import _core
from ._devices import Device
from ._errors import ArgumentError
from ._protocols import DLPACK_CPU, DLPACK_CUDA, DeviceMemory, expose
from ._types import DTYPES, DType, HostArray, Shape, as_shape, type_number


class Array(_core.Handle):
    """Dense, row-major elements on one device. Make one with array(), asarray() or zeros()."""

    @property
    def shape(self) -> tuple[int, ...]:
        return _core.describe_array(self)[0][1]

    @property
    def dtype(self) -> DType:
        return DTYPES[_core.describe_array(self)[0][0]]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def device(self) -> Device:
        return Device(_core.describe_array(self)[1])

    @property
    def is_read_only(self) -> bool:
        return _core.describe_array(self)[2]

    def numpy(self) -> HostArray:
        """A copy on the host."""
        await_owner(self)
        host = np.empty(self.shape, self.dtype)
        _core.read_array(self, host)
        return host

    def copy_from(self, data: Any) -> None:
        """Overwrites it with any array of the same shape and type."""
        require_writable(self)
        source = reach(data)
        if (source.shape, source.dtype) != (self.shape, self.dtype):
            raise ArgumentError(
                f"cannot copy {source.dtype}{list(source.shape)} to {self.dtype}{list(self.shape)}; convert the data"
            )
        await_owner(self)
        if not isinstance(source, np.ndarray):
            _core.copy_array(self, source)
        elif self.device.id == "cpu" and np.may_share_memory(source, np.asarray(self)):
            _core.write_array(self, source.copy())
        else:
            _core.write_array(self, np.ascontiguousarray(source))

    def __repr__(self) -> str:
        return f"<gridstep.Array {self.dtype}{list(self.shape)} on {self.device}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> HostArray:
        if copy is False:
            raise ValueError(f"an array on {self.device} reaches NumPy only as a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        backend, _, index = self.device.id.partition(":")
        if backend == "opencl":
            raise BufferError("DLPack cannot share an OpenCL context; copy the array with numpy()")
        return (DLPACK_CUDA, int(index)) if backend == "cuda" else (DLPACK_CPU, 0)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """All work on the array has ended on return, so it is ready for any stream."""
        is_moved = dl_device is not None and tuple(dl_device) != self.__dlpack_device__()
        if is_moved and (copy is False or dl_device != (DLPACK_CPU, 0)):
            raise BufferError(f"an array on {self.device} can go only to the host, and only as a copy")
        await_owner(self)
        shared = array(self, "cpu" if is_moved else None) if is_moved or copy else self
        is_versioned = max_version is not None and max_version[0] >= 1
        if shared.is_read_only and not is_versioned:
            raise BufferError("DLPack before version 1 cannot say that the array is read-only; export a copy")
        return _core.make_capsule(shared, shared.__dlpack_device__(), is_versioned, shared is not self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if not self.device.id.startswith("cuda"):
            raise AttributeError("only an array on a CUDA device has __cuda_array_interface__")
        await_owner(self)
        data = _core.array_native(self) if self.size else 0, self.is_read_only
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": data,
            "strides": None,
            "stream": None,
        }


def await_owner(shared: Array) -> None:
    """Waits for the work of the library whose device memory it shares."""
    if isinstance(owner := _core.describe_array(shared)[3], DeviceMemory):
        expose(owner.source)


def is_read_only(data: "Array | HostArray") -> bool:
    return data.is_read_only if isinstance(data, Array) else not data.flags.writeable


def require_writable(data: "Array | HostArray") -> None:
    if is_read_only(data):
        raise ArgumentError("the array to write is read-only, as all of JAX's are; give a copy, from gridstep.array()")


def _wrap(device: str, data: "DeviceMemory | HostArray", address: int, read_only: bool) -> Array:
    made = Array()
    _core.create_array(made, Device(device), type_number(data.dtype), data.shape, address, data, read_only)
    return made


def reach(data: Any) -> "Array | HostArray":
    """Any array as one of gridstep's or of NumPy's, with no copy, once its library's work on it has ended."""
    if isinstance(data, Array):
        await_owner(data)
        return data
    memory = expose(data)
    if not isinstance(memory, DeviceMemory):
        return memory
    if not memory.is_dense():
        raise ArgumentError("a device array must be dense and row-major; give a contiguous copy, and assign that back")
    return _wrap(memory.device, memory, memory.address, memory.is_read_only)


def is_dense(host: HostArray) -> bool:
    return bool(host.flags.c_contiguous and host.flags.aligned)


def zeros(shape: Shape, dtype: Any = "float32", device: str | Device = "auto") -> Array:
    made = Array()
    _core.create_array(made, Device(device), type_number(dtype), as_shape(shape))
    return made


def array(data: Any, device: str | Device | None = None) -> Array:
    """A copy of any array. By default device data stays where it is, and host data goes to "auto"."""
    source = reach(data)
    made = zeros(source.shape, source.dtype, device or (source.device if isinstance(source, Array) else "auto"))
    made.copy_from(source)
    return made


def asarray(data: Any) -> Array:
    """Shares the memory of any dense array, on the device where it is. It never copies."""
    source = reach(data)
    if isinstance(source, Array):
        return source
    if not is_dense(source):
        raise ArgumentError("only a dense, row-major array can be shared; copy it with gridstep.array()")
    return _wrap("cpu", source, source.__array_interface__["data"][0], is_read_only(source))
