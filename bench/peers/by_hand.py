"""The peers that a careful C or CUDA programmer would write."""

import ctypes
import math
import os
import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from bench.contender import Contender, Spellings
from harness.case import Case, Named
from harness.library import Array
from harness.workloads import wave3d

HERE = Path(__file__).parent
STAGGER_BYTES = 64 * 1111
C_TYPES = {"float32": "float", "float64": "double", "uint8": "unsigned char"}


def is_written(case: Case) -> bool:
    return case.program in re.findall(r"defined (\w+)", (HERE / "cells.h").read_text())


def first_field(case: Case, buffer: Array) -> Named:
    name = case.workload.names[0]
    return case.named(tuple(buffer[: case.workload.names.count(name)]))


def thread_counts(case: Case) -> list[int]:
    """One thread can win on a small grid, and some of them on a large machine."""
    most = len(os.sched_getaffinity(0))
    return sorted({1, max(1, most // 4), max(1, most // 2), most}) if math.prod(case.shape) < 2 * 10**6 else [most]


def definitions(case: Case) -> dict[str, object]:
    sizes = {1: (1, 1, *case.shape), 2: (case.shape[0], 1, case.shape[-1]), 3: case.shape}[len(case.shape)]
    return {case.program: 1, "T": C_TYPES[case.dtype], "NZ": sizes[0], "NY": sizes[1], "NX": sizes[2]}


def both_buffers(case: Case) -> Array:
    buffers = np.stack([np.stack(case.start())] * 2)
    if case.step is wave3d:
        buffers[1, 0] = buffers[0, 1]
    return buffers


def openmp(case: Case, device: str) -> Spellings:
    if not is_written(case):
        return {}
    with tempfile.TemporaryDirectory() as directory:
        flags = [
            "-O3",
            "-march=native",
            "-fopenmp",
            "-shared",
            "-fPIC",
            *(f"-D{name}={value}" for name, value in definitions(case).items()),
        ]
        if "avx512" in Path("/proc/cpuinfo").read_text():
            flags.append("-mprefer-vector-width=512")
        subprocess.run(["cc", *flags, str(HERE / "openmp.c"), "-o", f"{directory}/peer.so"], check=True)
        library = ctypes.CDLL(f"{directory}/peer.so")
    start = both_buffers(case)
    # Aligned, with room around them, and staggered so that they do not compete for the same cache sets.
    memory = np.zeros(start.nbytes + 3 * STAGGER_BYTES, np.uint8)
    offsets = [-memory.ctypes.data % 64 + (1 + i) * STAGGER_BYTES + i * (start[0].nbytes // 64 * 64) for i in range(2)]
    buffers = [
        memory[offset : offset + start[0].nbytes].view(start.dtype).reshape(start[0].shape) for offset in offsets
    ]
    pointers = [ctypes.c_void_p(buffer.ctypes.data) for buffer in buffers]

    def contender(threads: int) -> Contender:
        return Contender(
            lambda: library.run(*pointers, case.steps, threads),
            lambda: first_field(case, buffers[case.steps % 2]),
            lambda: list(map(np.copyto, buffers, start)),
        )

    return {f"{threads} threads": partial(contender, threads) for threads in thread_counts(case)}


def cuda_graph(case: Case, device: str) -> Spellings:
    if not is_written(case):
        return {}
    import cupy

    start = cupy.asarray(both_buffers(case))
    buffers, stream = start.copy(), cupy.cuda.Stream(non_blocking=True)
    cells_per_thread = math.gcd(case.shape[-1], 16 // start.itemsize)
    macros = "".join(
        f"#define {name} {value}\n" for name, value in (definitions(case) | {"RUN": cells_per_thread}).items()
    )
    kernel = cupy.RawKernel(macros + (HERE / "one_step.cu").read_text(), "step", (f"-I{HERE}",))
    kernel.compile()

    def reset() -> None:
        buffers[...] = start
        cupy.cuda.runtime.deviceSynchronize()

    def contender(threads: int) -> Contender:
        with stream:
            stream.begin_capture()
            for step in range(case.steps):
                kernel(
                    (-(-math.prod(case.shape) // (cells_per_thread * threads)),),
                    (threads,),
                    (buffers[step % 2], buffers[1 - step % 2]),
                )
            graph = stream.end_capture()

        def run() -> None:
            graph.launch(stream)
            stream.synchronize()

        return Contender(run, lambda: first_field(case, buffers[case.steps % 2].get()), reset)

    return {f"{threads} threads": partial(contender, threads) for threads in (128, 256)}
