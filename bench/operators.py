"""Times operators beside their peers, and the wait for a first result: python -m bench.operators [cpu | cuda]"""

import ctypes
import functools
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from harness import capi
from harness.operators import parse

Row = tuple[str, str, float]  # The case, the contender, and microseconds.
FIRST_RESULT = """
import sys, time
from harness import capi
device, began = capi.open_device(sys.argv[1]), time.perf_counter()
capi.Simulation(capi.example("heat2d"), sys.argv[1], shape=[1024, 1024]).run(100)
print(1e6 * (time.perf_counter() - began))
"""


def microseconds(work: Callable[[], object], calls: int, wait: Callable[[], object] = lambda: None) -> float:
    def one_round() -> None:
        for _ in range(calls):
            work()
        wait()

    return 1e6 * statistics.median(timeit.repeat(one_round, number=1, repeat=6)[1:]) / calls


def wrap(device: capi.Handle, data: capi.Array) -> capi.Handle:
    layout = capi.Layout(capi.TYPES.index(data.dtype.name), 1, data.shape)
    address = ctypes.c_void_p(data.ctypes.data)
    return capi.Handle("array", capi.library.gstep_array_wrap, device, address, ctypes.byref(layout))


def on_cpu() -> Iterator[Row]:
    import numba
    import numexpr

    apply = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_size_t] * 4)(("gstep_apply", capi.library))

    def apply_often(calls: int, operator: int, x: int, y: int) -> None:
        for _ in range(calls):
            apply(operator, x, y, 0)

    device, from_compiled_code = capi.open_device("cpu"), numba.njit(apply_often)
    for text in ("(x + 3)**2", "exp(-x)*sin(x)"):
        operator, scope = parse(text), {"exp": np.exp, "sin": np.sin, "prange": numba.prange}
        loops = {}
        for label, parallel in (("Numba", False), ("Numba, parallel", True)):
            exec(f"def loop(v, y):\n for i in prange(len(v)):\n  x = v[i]\n  y[i] = {text}", scope)
            loops[label] = numba.njit(scope["loop"], parallel=parallel, fastmath=True)
        for power in (3, 6, 8):
            x = np.linspace(0, 4, 10**power)
            y, expected = np.zeros_like(x), numexpr.evaluate(text, {"x": x})
            arrays = wrap(device, x), wrap(device, y)
            handles = [handle._as_parameter_.value for handle in (operator, *arrays)]
            case, calls = f"{text}, 10^{power}", max(1, 10 ** (7 - power))
            yield case, "gridstep", microseconds(functools.partial(from_compiled_code, calls, *handles), 1) / calls
            contenders = {
                "gridstep through ctypes": functools.partial(apply, *handles, 0),
                "numexpr": functools.partial(numexpr.evaluate, text, {"x": x}, out=y),
            } | {label: functools.partial(loop, x, y) for label, loop in loops.items()}
            for label, work in contenders.items():
                y[:] = 0
                yield case, label, microseconds(work, calls)
                np.testing.assert_allclose(y[:: 1 + len(y) // 10**5], expected[:: 1 + len(y) // 10**5], rtol=1e-12)


def on_cuda() -> Iterator[Row]:
    import cupy

    with tempfile.TemporaryDirectory() as folder:
        inputs = [str(Path(__file__).with_name("calls.cu")), str(capi.BUILD / "libgridstep.a")]
        subprocess.run(
            ["nvcc", "-O2", "-arch=native", f"-I{capi.ROOT}/include", *inputs, "-o", f"{folder}/calls"], check=True
        )
        for line in subprocess.check_output(f"{folder}/calls", text=True).splitlines():
            case, contender, time = line.split("\t")
            yield case, contender, float(time)
    square = cupy.ElementwiseKernel("float64 x", "float64 y", "y = (x + 3)*(x + 3)")
    for case, count, calls in (("(x + 3)**2", 2**27, 20), ("11 elements", 11, 10000)):
        work = functools.partial(square, cupy.ones(count), cupy.ones(count))
        yield case, "CuPy", microseconds(work, calls, cupy.cuda.runtime.deviceSynchronize)


def first_results(device: str) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:
        settings = ["env", f"GRIDSTEP_CACHE_DIR={cache}", "CUDA_CACHE_DISABLE=1"]
        for case in ("first result, cold", "first result, from disk"):
            yield (
                case,
                "gridstep",
                float(subprocess.check_output([*settings, sys.executable, "-c", FIRST_RESULT, device])),
            )


def main() -> None:
    device = sys.argv[1] if sys.argv[1:] else "cpu" if capi.why_unavailable("cuda") else "cuda"
    table: dict[str, dict[str, float]] = {}
    for case, contender, time in (*(on_cpu() if device == "cpu" else on_cuda()), *first_results(device)):
        table.setdefault(case, {})[contender] = time
    print(f"Microseconds per call on {device}.\n\n| case | gridstep | others |\n|---|--:|---|")
    for case, times in table.items():
        peers = "; ".join(f"{name} {time:.4g}" for name, time in times.items() if name != "gridstep")
        print(f"| {case} | {times['gridstep']:.4g} | {peers} |")


if __name__ == "__main__":
    main()
