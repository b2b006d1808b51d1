"""The peers that a careful C or CUDA programmer would write."""

import ctypes
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from bench.contender import Contender
from harness.workloads import Array, Case, cg2d, wave3d

HERE = Path(__file__).parent
STAGGER_BYTES = 64 * 1111
C_TYPES = {"float32": "float", "float64": "double", "uint8": "unsigned char"}


def definitions(case: Case) -> dict[str, object]:
    sizes = {1: (1, 1, *case.shape), 2: (case.shape[0], 1, case.shape[-1]), 3: case.shape}[len(case.shape)]
    return {case.program: 1, "T": C_TYPES[case.dtype], "NZ": sizes[0], "NY": sizes[1], "NX": sizes[2]}


def both_buffers(case: Case) -> Array:
    buffers = np.stack([np.stack(case.start())] * 2)
    if case.step is wave3d:
        buffers[1, 0] = buffers[0, 1]
    return buffers


def openmp(case: Case) -> Iterator[Contender]:
    if case.step is cg2d:
        return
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
    for threads in sorted(
        {1, len(os.sched_getaffinity(0))} if math.prod(case.shape) < 10**6 else {len(os.sched_getaffinity(0))}
    ):

        def run(threads: int = threads) -> None:
            library.run(*pointers, case.steps, threads)

        yield Contender(
            f"{threads} threads",
            run,
            lambda: buffers[case.steps % 2][0],
            case.steps,
            lambda: list(map(np.copyto, buffers, start)),
        )


def cuda_graph(case: Case) -> Iterator[Contender]:
    if case.step is cg2d:
        return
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

    for threads in (128, 256):
        with stream:
            stream.begin_capture()
            for step in range(case.steps):
                kernel(
                    (-(-math.prod(case.shape) // (cells_per_thread * threads)),),
                    (threads,),
                    (buffers[step % 2], buffers[1 - step % 2]),
                )
            graph = stream.end_capture()

        def run(graph: Array = graph) -> None:
            graph.launch(stream)
            stream.synchronize()

        yield Contender(f"{threads} threads", run, lambda: buffers[case.steps % 2, 0].get(), case.steps, reset)
