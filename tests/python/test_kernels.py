"""Users' kernels."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gridstep as gs

AXPY = "KERNEL void axpy(float *y, const float *x, float a, long n) { grid_for(i, 0, n) y[i] += a*x[i]; }"


def test_a_portable_kernel_takes_host_and_device_arrays(compiled_device):
    kernel, x = gs.Kernel(AXPY, "axpy", compiled_device), np.arange(50, dtype=np.float32)
    x.flags.writeable = False
    whole, on_device = np.zeros(100, np.float32), gs.zeros(50, device=compiled_device)
    kernel.run(50, whole[::2], x, np.float32(2), np.int64(50))
    kernel.run(50, on_device, x, 3, 50, queue=gs.Queue(compiled_device))
    assert_array_equal([whole[::2], whole[1::2], on_device], [2 * x, 0 * x, 3 * x])
    assert [(p.name, p.kind, p.is_const) for p in kernel.parameters[:2]] == [
        ("y", "array", False),
        ("x", "array", True),
    ]
    with pytest.raises(gs.ArgumentError, match="read-only"):
        kernel.run(50, x, x, 1, 50)
    with pytest.raises(gs.ArgumentError, match="takes 4 values"):
        kernel.run(50, on_device)


def test_errors_carry_their_line(compiled_device):
    with pytest.raises(gs.SourceError) as caught:
        gs.Kernel(
            "KERNEL void k(int *a) {\n    a[0] = nothing;\n}", "k", compiled_device, filename="k.c", first_line=10
        )
    assert (caught.value.filename, caught.value.line) == ("k.c", 11)


def test_a_native_kernel_takes_structs_and_local_memory(compiled_device):
    if compiled_device == "cpu":
        pytest.skip("the CPU has no native kernels")
    language, local = compiled_device.partition(":")[0], []
    code = "__global__ void fill(int *y, line l) { y[threadIdx.x] = l.a*threadIdx.x + l.b + EXTRA; }"
    if language == "opencl":
        local = [gs.Local(16)]
        code = """kernel void fill(global int *y, line l, local int *spare) {
            int i = get_local_id(0); spare[i] = l.a*i + l.b + EXTRA; y[i] = spare[i]; }"""
    code = "typedef struct { int a, b; } line;\n" + code
    kernel, y = gs.Kernel(code, "fill", compiled_device, language=language, options=["-DEXTRA=100"]), np.zeros(4, "i4")
    kernel.launch(1, (4, 1), y, np.array((2, 1), "i4, i4")[()], *local)
    assert y.tolist() == [101, 103, 105, 107] and kernel.resident_blocks(4) >= 1
