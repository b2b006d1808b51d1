"""Numba vectorises a maximum of integers but not one of floats, and magnitudes are ordered as their bits are."""

import numpy as np

from harness.library import Array


def size_bits(x: float) -> Array:
    return np.float32(abs(x)).view(np.int32)


def size_of(bits: Array) -> Array:
    return np.int32(bits).view(np.float32)
