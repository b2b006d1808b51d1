"""The settings that every CPU peer is tried at."""

import math
import os
from collections.abc import Sequence

import numpy as np

from harness.case import Case
from harness.library import Array

CACHE_WAY, STAGGER = 2**17, 64 * 1111  # Bytes.


def thread_counts(case: Case) -> list[int]:
    """Fewer threads can win on a small grid, and half of them where pairs share a core."""
    most = len(os.sched_getaffinity(0))
    if math.prod(case.shape) < 2 * 10**6:
        return sorted({1, max(1, most // 4), max(1, most // 2), most})
    return [most // 2, most] if most >= 4 else [most]


def staggered(arrays: Sequence[Array]) -> list[Array]:
    """Room for each: aligned, with spare bytes around it, and placed so as not to compete for the same cache sets."""
    rooms = []
    for number, a in enumerate(arrays, 1):
        memory = np.zeros(a.nbytes + 3 * CACHE_WAY, np.uint8)
        first = -memory.ctypes.data % CACHE_WAY + CACHE_WAY + number * STAGGER % CACHE_WAY
        rooms.append(memory[first : first + a.nbytes].view(a.dtype).reshape(a.shape))
    return rooms
