"""Makes results in the library that the caller's arrays came from."""

import importlib
from typing import Any

import numpy as np

from ._arrays import Array, array, asarray
from ._protocols import DLPACK_CUDA, library_of
from ._types import DType

OWN_ALLOCATORS = "cupy", "numba", "torch"


def allocate_like(model: Any, shape: tuple[int, ...], dtype: DType) -> Any:
    """For a library in OWN_ALLOCATORS. Its allocator knows its streams, and so when memory is safe to reuse."""
    library = library_of(model)
    if library == "cupy":
        with model.device:
            return importlib.import_module("cupy").empty(shape, dtype)
    if library == "torch":
        return model.new_empty(shape, dtype=getattr(importlib.import_module("torch"), dtype.name))
    return importlib.import_module("numba.cuda").device_array(shape, dtype, stream=model.stream)


def hand_over(result: Array, model: Any) -> Any:
    """Converts an array that gridstep will never write again. Device arrays of unknown libraries get it as it is."""
    if isinstance(model, Array):
        return result
    if isinstance(model, np.ndarray):
        return np.asarray(result)
    library = library_of(model)
    if library in OWN_ALLOCATORS:
        return copy_like(result, model)
    if library == "jax":
        jax = importlib.import_module("jax")
        is_shared = result.device.id.startswith("cuda") and model.__dlpack_device__()[0] == DLPACK_CUDA
        return jax.numpy.from_dlpack(result) if is_shared else jax.device_put(np.asarray(result), model.sharding)
    return result if hasattr(model, "__cuda_array_interface__") else np.asarray(result)


def sealed(copy: Any) -> Any:
    """Read-only if it is NumPy's, since `simulation["u"][0] = 1` would otherwise be lost in silence."""
    if isinstance(copy, np.ndarray):
        copy.flags.writeable = False
    return copy


def copy_like(source: Array, model: Any) -> Any:
    if model is None or isinstance(model, np.ndarray):
        return source.numpy()
    if library_of(model) not in OWN_ALLOCATORS:
        return hand_over(array(source), model)
    copy = allocate_like(model, source.shape, source.dtype)
    asarray(copy).copy_from(source)
    return copy
