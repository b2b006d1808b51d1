"""The peers that a careful C or CUDA programmer would write."""

import ctypes
import math
import re
import subprocess
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np

from bench.contender import Contender, Spellings
from bench.peers.host import staggered, thread_counts
from harness.case import Case, Named
from harness.library import Array
from harness.workloads import cg2d, life, wave3d

HERE = Path(__file__).parent
C_TYPES = {"float32": "float", "float64": "double", "uint8": "unsigned char"}


def is_written(case: Case) -> bool:
    return case.step is cg2d or case.program in re.findall(r"defined (\w+)", (HERE / "cells.h").read_text())


def source(case: Case, file_name: str, **more: object) -> str:
    sizes = {1: (1, 1, *case.shape), 2: (case.shape[0], 1, case.shape[-1]), 3: case.shape}[len(case.shape)]
    macros = {case.program: 1, "T": C_TYPES[case.dtype], "NZ": sizes[0], "NY": sizes[1], "NX": sizes[2]} | more
    return "".join(f"#define {name} {value}\n" for name, value in macros.items()) + (HERE / file_name).read_text()


def first_buffers(case: Case) -> list[Array]:
    """The two copies of the state that steps go back and forth between; or the arguments in cg.c."""
    if case.step is cg2d:
        x, r, p, rr = case.start()
        return [x, r, p, p.copy(), np.pad(rr[None], (0, 2 * case.steps))]
    state = np.stack(case.start())
    other = state.copy()
    if case.step is wave3d:
        other[0] = state[1]
    return [state, other]


def result(case: Case, buffers: list[Array]) -> Named:
    if case.step is cg2d:
        return {"x": buffers[0]}
    names = case.workload.names
    return case.named(tuple(buffers[case.steps % 2][: names.count(names[0])]))


def openmp(case: Case, device: str) -> Spellings:
    if not is_written(case):
        return {}
    with tempfile.TemporaryDirectory() as directory:
        flags = ["-O3", "-march=native", "-fopenmp", "-shared", "-fPIC", f"-I{HERE}"]
        if "avx512" in Path("/proc/cpuinfo").read_text():
            flags.append("-mprefer-vector-width=512")
        text = source(case, "cg.c" if case.step is cg2d else "openmp.c")
        subprocess.run(["cc", *flags, "-xc", "-", "-o", f"{directory}/peer.so"], input=text, text=True, check=True)
        library = ctypes.CDLL(f"{directory}/peer.so")
    start = first_buffers(case)
    buffers = staggered(start)
    pointers = [ctypes.c_void_p(buffer.ctypes.data) for buffer in buffers]

    def contender(threads: int) -> Contender:
        return Contender(
            lambda: library.run(*pointers, case.steps, threads),
            lambda: result(case, buffers),
            lambda: list(map(np.copyto, buffers, start)),
        )

    return {f"{threads} threads": partial(contender, threads) for threads in thread_counts(case)}


def launches(case: Case, vector: int) -> list[tuple[str, int, int]]:
    """The source, the threads of a block and the cells of a thread."""
    if case.step is cg2d:
        return [("cg.cu", threads, cells) for threads in (256, 512, 1024) for cells in (1, 2, 4, 8)]
    ways = [("one_step.cu", vector)]
    if case.step is life and vector == 16:
        ways.append(("life.cu", vector))
    if case.step is wave3d and case.shape[1] % 32 == 0 and case.shape[2] % 32 == 0:
        ways += [("march.cu", vector * length) for length in (16, 32, 64) if case.shape[0] % length == 0]
    return [(file_name, threads, cells) for file_name, cells in ways for threads in (128, 256)]


def cuda_graph(case: Case, device: str) -> Spellings:
    if not is_written(case):
        return {}
    import cupy

    start = [cupy.asarray(buffer) for buffer in first_buffers(case)]
    buffers, stream = [buffer.copy() for buffer in start], cupy.cuda.Stream(non_blocking=True)
    vector = math.gcd(case.shape[-1], 16 // start[0].itemsize)

    @cache
    def kernels(file_name: str) -> list[Array]:
        module = cupy.RawModule(code=source(case, file_name, RUN=vector), options=(f"-I{HERE}",))
        return [module.get_function(name) for name in (("first", "second") if case.step is cg2d else ("step",))]

    def arguments(step: int) -> tuple[Array, ...]:
        if case.step is cg2d:
            return *buffers[:2], buffers[2 + step % 2], buffers[3 - step % 2], buffers[4], np.int32(step)
        return buffers[step % 2], buffers[1 - step % 2]

    def reset() -> None:
        for buffer, values in zip(buffers, start):
            buffer[...] = values
        cupy.cuda.runtime.deviceSynchronize()

    def contender(file_name: str, threads: int, cells: int) -> Contender:
        compiled = kernels(file_name)
        with stream:
            stream.begin_capture()
            for step in range(case.steps):
                for kernel in compiled:
                    kernel((-(-math.prod(case.shape) // (cells * threads)),), (threads,), arguments(step))
            graph = stream.end_capture()

        def run() -> None:
            graph.launch(stream)
            stream.synchronize()

        return Contender(run, lambda: result(case, [buffer.get() for buffer in buffers]), reset)

    return {
        "{}, {} threads of {} cells".format(*launch): partial(contender, *launch) for launch in launches(case, vector)
    }
