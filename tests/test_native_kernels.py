"""Kernels in CUDA C++, PTX, cubins and OpenCL C."""

import re
import shutil
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from harness import capi, kernels
from harness.capi import download, upload
from harness.kernels import CUDA, CUDA_BINARY, OPENCL, Grid, Kernel, Local, check_source

from .conftest import DEVICES, available
from .test_portable_kernels import refusal

# The same kernels in both languages.
WORDS = {
    CUDA: """#define KERNEL extern "C" __global__
#define GLOBAL
#define BLOCK(axis) (axis == 0 ? blockIdx.x : axis == 1 ? blockIdx.y : blockIdx.z)
#define THREAD(axis) (axis == 0 ? threadIdx.x : axis == 1 ? threadIdx.y : threadIdx.z)
""",
    OPENCL: """#define KERNEL __kernel
#define GLOBAL __global
#define BLOCK get_group_id
#define THREAD get_local_id
""",
}
COMMON = """
typedef float real;
typedef struct { char tag; double weight; int more[3]; } settings;
KERNEL void scale(char c, const GLOBAL real *x, real a, GLOBAL real *y, settings s, unsigned short n) {
    int i = 32 * BLOCK(0) + THREAD(0);
    if (i < n) y[i] = a * x[i] + c + s.tag + (real)s.weight + s.more[2];
}
KERNEL void place(GLOBAL int *out) {
    out[(((BLOCK(2) * 3 + BLOCK(1)) * 2 + BLOCK(0)) * 2 + THREAD(1)) * 5 + THREAD(0)] += 1 + BLOCK(2);
}
"""
SETTINGS = struct.pack("bdiii4x", 10, 100, 0, 0, 1000)


@pytest.fixture(params=[name for name in DEVICES if name.startswith(("cuda", "opencl"))])
def gpu(request):
    return available(request.param)


@pytest.fixture
def opencl(gpu):
    return gpu if gpu.startswith("opencl") else pytest.skip("it is about OpenCL")


def language_of(target):
    return OPENCL if target.startswith("opencl") else CUDA


def common(gpu, name):
    return Kernel(gpu, WORDS[language_of(gpu)] + COMMON, name, language_of(gpu))


def check_scale(kernel, a=2.0):
    x, y = (upload(kernel.device, np.arange(70, dtype=np.float32)) for _ in range(2))
    kernel.launch(Grid((3,), (32,)), -1, x, a, y, SETTINGS, 69)
    assert download(y).tolist() == [a * i + 1109 for i in range(69)] + [69]


def test_parameters_are_described_and_aligned(gpu):
    kernel = common(gpu, "scale")
    assert [(p.kind, capi.TYPES[p.type], p.size, p.is_const) for p in kernel.parameters] == [
        (kernels.INTEGER, None, 1, False),
        (kernels.ARRAY, "float32", 8, True),
        (kernels.REAL, "float32", 4, False),
        (kernels.ARRAY, "float32", 8, False),
        (kernels.BYTES, None, 32, False),
        (kernels.INTEGER, None, 2, False),
    ]
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda a: check_scale(kernel, a), range(200)))


def test_wrong_values_and_grids(gpu):
    kernel = common(gpu, "scale")
    x, wide = upload(kernel.device, np.zeros(1, np.float32)), upload(kernel.device, np.zeros(1))
    one, right = Grid((1,), (1,)), (1, x, 1, x, SETTINGS, 1)
    for grid, values, words in (
        (one, right[:5], "takes 6 values"),
        (one, (1, wide, 1, x, SETTINGS, 1), "an array of f32, not of f64"),
        (one, (1, x, 1, x, SETTINGS[:24], 1), "32 bytes, not 24"),
        (one, (1, x, 1, x, 1, 1), "takes bytes, not an integer"),
        (one, (1, x, 1, x, SETTINGS, 65536), "0 to 65535"),
        (Grid((1,), (0,)), right, "0 threads along x"),
        (Grid((1, -1), (1,)), right, "-1 blocks"),
        (Grid((1,), (2**40,)), right, "threads along x"),
        (Grid((1,), (128, 128)), right, "not 16384"),
        (Grid((1,), (1,), 2**30), right, "shared memory"),
    ):
        assert words in refusal(capi.ARGUMENT, kernel.launch, grid, *values)
    assert "gstep_kernel_launch" in refusal(capi.ARGUMENT, kernel.run, 1, *right)
    kernel.launch(Grid((0,), (1,)), *right)
    assert download(x) == 0


def test_three_axes(gpu):
    kernel = common(gpu, "place")
    kernel.launch(Grid((2, 3, 4), (5, 2)), out := upload(kernel.device, np.zeros(240, np.int32)))
    assert download(out).tolist() == np.repeat([1, 2, 3, 4], 60).tolist()


def test_a_cooperative_launch_must_fit(gpu):
    kernel, grid = common(gpu, "scale"), Grid((0,), (32,), cooperative=True)
    x = upload(kernel.device, np.zeros(1, np.float32))
    most = kernel.resident_blocks(grid)
    assert most == 1 if gpu.startswith("opencl") else most > 8
    grid.blocks[0] = most + 1
    assert f"has {most};" in refusal(capi.ARGUMENT, kernel.launch, grid, 0, x, 0, x, SETTINGS, 1)
    grid.blocks[0] = most
    kernel.launch(grid, 0, x, 0, x, SETTINGS, 1)
    assert download(x) == 1110


@pytest.fixture(params=[name for name in DEVICES if name.startswith("opencl")] + ["sm_90"])
def target(request):
    return request.param


def test_errors(target):
    language = language_of(target)
    code = WORDS[language] + COMMON
    check_source(target, code, "scale", language, file_name='a"\n#error injected')
    message = refusal(
        capi.SOURCE, check_source, target, code + "int nonsense = ;", "scale", language, "mine.k", first_line=101
    )
    assert re.search(rf"mine\.k[:(]{101 + code.count(chr(10))}\b", message), message
    assert "absent" in refusal(capi.SOURCE, check_source, target, code, "absent", language)
    assert "--nonsense" in refusal(capi.ARGUMENT, check_source, target, code, "scale", language, options=["--nonsense"])


def test_options_and_headers_that_change(gpu, tmp_path):
    language = language_of(gpu)
    code = WORDS[language] + '#include "mine.h"\nKERNEL void f(GLOBAL int *x) { *x = FIRST + SECOND; }'
    for first, second in ((1, 10), (2, 10), (2, 20)):
        (tmp_path / "mine.h").write_text(f"#define FIRST {first}\n")
        kernel = Kernel(gpu, code, "f", language, options=[f"-I{tmp_path}", f"-DSECOND={second}"])
        kernel.launch(Grid((1,), (1,)), x := upload(kernel.device, np.int32(0)))
        assert download(x) == first + second


def test_local_memory(opencl):
    code = """__kernel __attribute__((reqd_work_group_size(64, 1, 1)))
    void flip(__global int *x, __local int *held, __constant int *extra) {
        held[get_local_id(0)] = x[get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        x[get_local_id(0)] = held[63 - get_local_id(0)] + *extra;
    }"""
    kernel, grid = Kernel(opencl, code, "flip", OPENCL), Grid((1,), (64,))
    assert [(p.name, p.is_const) for p in kernel.parameters] == [(b"x", False), (b"held", False), (b"extra", True)]
    x, extra = upload(kernel.device, np.arange(64, dtype=np.int32)), upload(kernel.device, np.int32(1))
    assert "local memory" in refusal(capi.ARGUMENT, kernel.launch, grid, x, Local(2**30), extra)
    assert "takes local memory" in refusal(capi.ARGUMENT, kernel.launch, grid, x, x, extra)
    assert "64x1x1" in refusal(capi.ARGUMENT, kernel.launch, Grid((2,), (32,)), x, Local(256), extra)
    kernel.launch(grid, x, Local(256), extra)
    assert download(x).tolist() == list(range(64, 0, -1))


TEMPLATES = """
namespace space {
enum class way : short { up, down };
template <class T, int N> __global__ void __launch_bounds__(128) flip(T *__restrict__ x, const void *, way w, bool b) {
    extern __shared__ char memory[];
    T *held = (T *)memory + N;
    held[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    if (b && w == way::down) x[threadIdx.x] = held[blockDim.x - 1 - threadIdx.x];
}
}
"""


def test_cuda_names():
    check_source("sm_75", TEMPLATES, "space::flip<double, 3>", CUDA)
    assert "cannot name" in refusal(capi.ARGUMENT, check_source, "sm_75", TEMPLATES, "f)) x; int y((", CUDA)


def test_templates_and_large_shared_memory():
    kernel = Kernel(available("cuda"), TEMPLATES, "space::flip<double, 7000>", CUDA)
    assert [(p.name, capi.TYPES[p.type], p.is_const, p.highest) for p in kernel.parameters] == [
        (b"x", "float64", False, 0),
        (b"", None, True, 0),
        (b"w", None, False, 32767),
        (b"b", "bool", False, 1),
    ]
    x = upload(kernel.device, np.arange(128.0))
    assert "at most 128 threads" in refusal(capi.ARGUMENT, kernel.launch, Grid((1,), (129,), 8 * 7129), x, x, 1, 1)
    kernel.launch(Grid((1,), (128,), 8 * 7128), x, x, 1, 1)
    assert download(x).tolist() == list(range(127, -1, -1))


def needs_toolkit():
    if not shutil.which("nvcc"):
        pytest.skip("the CUDA toolkit is not installed")


def test_cooperative_groups():
    needs_toolkit()
    code = """#include <cooperative_groups.h>
    __global__ void count(unsigned *x) {
        atomicAdd(x, 1);
        cooperative_groups::this_grid().sync();
        if (*(volatile unsigned *)x == gridDim.x * blockDim.x) atomicAdd(x + 1, 1);
    }"""
    kernel, grid = Kernel(available("cuda"), code, "count", CUDA), Grid((0,), (256,), cooperative=True)
    grid.blocks[0] = kernel.resident_blocks(grid)
    kernel.launch(grid, x := upload(kernel.device, np.zeros(2, np.uint32)))
    assert download(x).tolist() == [256 * grid.blocks[0]] * 2


@pytest.mark.parametrize("form", ["ptx", "cubin", "fatbin"])
def test_binaries(form, tmp_path):
    available("cuda"), needs_toolkit()
    (tmp_path / "k.cu").write_text(WORDS[CUDA] + COMMON)
    subprocess.run(["nvcc", "-arch=native", f"--{form}", tmp_path / "k.cu", "-o", tmp_path / "k"], check=True)
    kernel, image = Kernel("cuda", None, "scale", CUDA_BINARY, tmp_path / "k"), (tmp_path / "k").read_bytes()
    assert [p.size for p in kernel.parameters] == [1, 8, 4, 8, 32, 2]
    check_scale(kernel)
    x, one = upload(kernel.device, np.zeros(1, np.float32)), Grid((1,), (1,))
    for values in ((1, x, x, x, SETTINGS, 1), (1, x, 1.0, x, SETTINGS[:8], 1), (1, x, 1.0, x, SETTINGS, 2**16)):
        assert "of `scale`" in refusal(capi.ARGUMENT, kernel.launch, one, *values)
    if form == "ptx":
        check_scale(kernel, 3)  # It tells that this integer is for a float.
    assert "no kernel `absent`" in refusal(capi.SOURCE, Kernel, "cuda", image, "absent", CUDA_BINARY)
    for broken in (image[: len(image) * 2 // 3], image[:9], b"rubbish"):
        refusal(capi.SOURCE, Kernel, "cuda", broken, "scale", CUDA_BINARY)
    check_scale(kernel)
