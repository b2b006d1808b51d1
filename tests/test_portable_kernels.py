"""Portable kernels: the language, syncs, reductions, atomics, errors and debugging."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from harness import capi, kernels
from harness.capi import download, upload
from harness.kernels import Kernel, check_source

from .conftest import DEVICES, available
from .support import assert_same_bits, oclgrind_settings, require_tool, unsanitized

# One warp, one block, one cluster, a few blocks, and more than can be resident.
SIZES = [2, 33, 1000, 1025, 7000, 32000, 600001]
TYPES = {"int": "i4", "unsigned": "u4", "long": "i8", "float": "f4", "double": "f8"}


@pytest.fixture(params=[name for name in DEVICES if name != "reference"] + ["sm_75"])
def target(request):
    return available(request.param)


def refusal(status, work, *arguments, **settings):
    with pytest.raises(capi.Error) as caught:
        work(*arguments, **settings)
    assert caught.value.status == status, str(caught.value)
    return str(caught.value)


def two_phase(x, steps):
    x = x.copy()
    for _ in range(steps):
        x[1:] -= (x[1:] - x[:-1]) / 2
    return x


def check_two_phase(kernel, cells, steps, seed=0):
    start = 1 + np.random.default_rng(seed).random(cells, np.float32)
    x = upload(kernel.device, start)
    kernel.run(cells, x, upload(kernel.device, start), cells, steps)
    assert_same_bits(download(x), two_phase(start, steps), f"{cells} cells")


def check_shortest_paths(kernel, nodes, seed=0):
    start, end, length = np.random.default_rng(seed).integers(0, [[nodes], [nodes], [99]], (3, 4 * nodes), np.int32)
    expected, before = np.where(np.arange(nodes), np.inf, 0), None
    while not np.array_equal(expected, before):
        before = expected.copy()
        np.minimum.at(expected, end, before[start] + length)
    arrays = [upload(kernel.device, data) for data in (start, end, length, np.zeros(nodes, np.int32))]
    kernel.run(len(start), *arrays[:3], len(start), arrays[3], nodes)
    assert_same_bits(download(arrays[3]), np.minimum(expected, 2**31 - 1).astype(np.int32))


def test_syncs_at_every_size(compiled_device):
    kernel = kernels.example(compiled_device, "two_phase")
    for cells in [0, 1, *SIZES]:
        check_two_phase(kernel, cells, 50)
    check_two_phase(kernel, 5000, 5000)


def test_examples_from_16_threads(compiled_device):
    phases, paths = kernels.example(compiled_device, "two_phase"), kernels.example(compiled_device, "shortest_paths")
    axpy = Kernel(compiled_device, AXPY, "axpy")

    def work(seed):
        size = SIZES[seed % len(SIZES)]
        check_two_phase(phases, size, 20, seed)
        check_shortest_paths(paths, 1 + size // 16, seed)
        x, y = np.random.default_rng(seed).random((2, size), np.float32)
        out = upload(axpy.device, y)
        axpy.run(size, 0.3, upload(axpy.device, x), out, size)
        assert_same_bits(download(out), np.float32(0.3) * x + y)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(48)))


def example_output(name, *arguments, **settings):
    command = [capi.BUILD / f"example_{name}", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, **settings)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_example_programs(compiled_device):
    assert example_output("axpy_kernel", compiled_device) == "y[999] = 2997\n"
    assert example_output("shortest_paths", compiled_device) == "99289 nodes reached, at a total distance of 24145103\n"
    checksum = 0
    start = 1 + (np.arange(32000) ** 2 % 1009).astype(np.float32) / np.float32(1009)
    for bits in two_phase(start, 100).view(np.uint32).tolist():
        checksum = (31 * checksum + bits) % 2**32
    assert example_output("two_phase", compiled_device, 100, 32000).split()[-3:] == [f"{checksum:08x}"] * 3


AXPY = "KERNEL void axpy(float a, const float *x, float *y, long n) { grid_for(i, 0, n) y[i] += a * x[i]; }"
VISIT = "KERNEL void visit(int *seen, long first, long end) { grid_for(i, first, end) seen[i + 50]++; %s }"


@pytest.mark.parametrize("ending", ["", "grid_sync();"])
def test_a_range_is_covered_once_whatever_the_work(compiled_device, ending):
    kernel = Kernel(compiled_device, VISIT % ending, "visit")
    for work in (0, 1, 7, 5000, 2**62):
        for first, end in ((0, 0), (9, 3), (-50, -3), (-17, 40), (31, 33), (5, 70001)):
            seen, expected = upload(kernel.device, np.zeros(70100, np.int32)), np.zeros(70100, np.int32)
            kernel.run(work, seen, first, end)
            expected[first + 50 : end + 50] = 1
            assert_same_bits(download(seen), expected, f"{first} to {end}, for work of {work}")


REDUCE = """
#define REDUCE(T) \\
    { T sum = 0, low = T##s[0], high = T##s[0]; \\
      grid_for(i, 0, n) sum += T##s[i], low = min(low, T##s[i]), high = max(high, T##s[i]); \\
      sum = grid_sum(sum), low = grid_min(low), high = grid_max(high); \\
      grid_for(i, 0, n) T##s[i] = i % 3 == 0 ? sum : i % 3 == 1 ? low : high; }
KERNEL void reduce(int *ints, unsigned *unsigneds, long *longs, float *floats, double *doubles, long n) {
    REDUCE(int) REDUCE(unsigned) REDUCE(long) REDUCE(float) REDUCE(double)
}
KERNEL void poison(float *out) {
    float own = worker_index() == worker_count() - 1 ? NAN : 1, low = grid_min(own), high = grid_max(own);
    long workers = grid_sum(1L);
    if (worker_index() == 0) out[0] = low, out[1] = high, out[2] = workers == worker_count();
}
"""


def test_every_worker_gets_each_reduction(compiled_device):
    kernel, poison = Kernel(compiled_device, REDUCE, "reduce"), Kernel(compiled_device, REDUCE, "poison")
    for n in SIZES:
        numbers = np.random.default_rng(n).integers(2, 9, n)
        numbers[[n // 3, -1]] = 11, 1
        data = [(numbers * scale).astype(dtype) for scale, dtype in zip((-1, 1, 2**33, -0.5, 2**-40), TYPES.values())]
        arrays = [upload(kernel.device, values) for values in data]
        kernel.run(n, *arrays, n)
        for array, values in zip(arrays, data):
            assert_same_bits(
                download(array), np.resize([values.sum(dtype=values.dtype), values.min(), values.max()], n)
            )
        poison.run(n, out := upload(kernel.device, np.zeros(3, np.float32)))
        assert_same_bits(download(out), np.float32([np.nan, np.nan, 1]))


def test_float_sums_do_not_depend_on_the_threads():
    code = """KERNEL void total(float *x, long n) {
        float own = 0;
        grid_for(i, 0, n) own += x[i];
        own = grid_sum(own);
        grid_for(i, 0, 1) x[i] = own;
    }"""
    values = np.random.default_rng(0).random(100000, np.float32)

    def total(threads):
        kernel = Kernel("cpu", code, "total", threads=threads)
        kernel.run(len(values), x := upload(kernel.device, values), len(values))
        return download(x)[0]

    with ThreadPoolExecutor(8) as pool:
        (only,) = set(pool.map(total, [0, 1, 2, 3] * 8))
    assert only == pytest.approx(values.sum(dtype=float), rel=1e-4)


ATOMICS = """
#define NUMBERS(T) \\
    atomic_add(&T##s[0], 2); atomic_min(&T##s[1], (T)(i + 3)); atomic_max(&T##s[2], (T)i); \\
    atomic_add(&T##s[3], atomic_exchange(&T##s[4], 1));
#define BITS(T) \\
    atomic_and(&T##s[5], ~((T)1 << i % 5)); atomic_or(&T##s[6], (T)1 << i % 9); atomic_xor(&T##s[7], (T)i); \\
    if (i < 500) \\
        for (T old = atomic_load(&T##s[8]), seen; (seen = atomic_cas(&T##s[8], old, old + 3)) != old;) old = seen;
KERNEL void hammer(int *ints, unsigned *unsigneds, long *longs, float *floats, double *doubles, int *tickets, long n) {
    grid_for(i, 0, n) {
        NUMBERS(int) NUMBERS(unsigned) NUMBERS(long) NUMBERS(float) NUMBERS(double) BITS(int) BITS(unsigned) BITS(long)
        tickets[1 + atomic_add(tickets, 1)] = i;
    }
}
"""


def test_atomics(compiled_device):
    kernel, n = Kernel(compiled_device, ATOMICS, "hammer"), 20002
    arrays = [upload(kernel.device, np.full(9, 100, dtype)) for dtype in TYPES.values()]
    kernel.run(n, *arrays, tickets := upload(kernel.device, np.zeros(n + 1, np.int32)), n)
    bits = [100 & ~31, 511, 100 ^ int(np.bitwise_xor.reduce(np.arange(n))), 1600]
    for array, dtype in zip(arrays, TYPES.values()):
        rest = [100] * 4 if dtype[0] == "f" else bits
        assert download(array).tolist() == [100 + 2 * n, 3, n - 1, 199 + n, 1, *rest], dtype
    assert sorted(download(tickets)) == list(range(n + 1))


MISSES = """
KERNEL void leaky(int *x, long n, int how, long who) {
    for (int step = 0; step < 3; step++) {
        grid_for(i, 0, n) if (how < 2 && step == 1 && i == who) return;
        if (how == 2 && worker_index() == worker_count() - 1) return;
        if (how == 3 && worker_index() >= worker_count() / 2) return;
        if (how == 4 && worker_index() == 0) grid_sync();
        if (how == 5 && worker_index() == 1) grid_sync();
        if (how > 5 && worker_index() == 0) return;
        grid_for(i, 0, n) x[i]++;
        if (how % 2) { SECOND; } else grid_sync();
    }
    grid_for(i, 0, n) if (i % 2) return;
}
"""


@pytest.mark.parametrize("second", ["grid_sync()", "while (grid_sum(1L) != worker_count()) {}"])
def test_a_missed_sync_is_an_error(compiled_device, second):
    kernel = Kernel(compiled_device, MISSES.replace("SECOND", second), "leaky")
    count = Kernel(compiled_device, "KERNEL void count(long *n) { grid_sync(); *n = worker_count(); }", "count")
    count.run(2, workers := upload(kernel.device, np.zeros((), np.int64)))
    ways = 2 if download(workers) == 1 else 8  # OpenCL on a CPU has no other workers to leave waiting.
    for n in SIZES:
        x = upload(kernel.device, np.zeros(n, np.int32))
        for how, who in [(0, 0), (1, 0)] + [(how, n - 1) for how in range(ways)]:
            assert "left the kernel `leaky`" in refusal(capi.SOURCE, kernel.run, n, x, n, how, who), (n, how)
        capi.write(x, np.zeros(n, np.int32))
        kernel.run(n, x, n, 1, -1)  # Leaving after the last sync is fine.
        assert (download(x) == 3).all()


HEAVY = """
KERNEL void heavy(unsigned *x, unsigned *spare, long n) {
    unsigned held[120];
    _Pragma("unroll") for (int k = 0; k < 120; k++) held[k] = x[k];
    grid_sync();
    for (int step = 0; step < 4; step++) {
        unsigned mix = 0;
        _Pragma("unroll") for (int k = 0; k < 120; k++) mix += held[k] *= held[(k + 1) % 120] | 1;
        grid_for(i, 0, n) spare[n - 1 - i] = x[i] + mix;
        grid_sync();
        grid_for(i, 0, n) x[i] = spare[i];
        grid_sync();
    }
}
"""


def test_many_registers_from_two_threads(fast_device):
    kernel = Kernel(fast_device, HEAVY, "heavy")
    held, total = list(range(1, 121)), 0
    for k in range(4 * 120):
        held[k % 120] = held[k % 120] * (held[(k + 1) % 120] | 1) % 2**32
        total += held[k % 120]

    def work(n):
        start = np.arange(1, n + 1, dtype=np.uint32)
        kernel.run(n, x := upload(kernel.device, start), upload(kernel.device, start), n)
        assert np.array_equal(download(x), start + np.uint32(total % 2**32))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, [4096**2, 4096**2, 200, 1000, 32000]))


def test_a_slow_worker_is_waited_for(compiled_device):
    code = """KERNEL void slow(unsigned *x, int rounds) {
        if (worker_index() == worker_count() - 1) {
            unsigned state = 1;
            for (int i = 0; i < rounds; i++) state = state * state + 12345;
            x[0] = state | 1;
        }
        grid_sync();
        if (worker_index() == 0) x[1] = x[0];
    }"""
    kernel = Kernel(compiled_device, code, "slow")
    kernel.run(100000, x := upload(kernel.device, np.zeros(2, np.uint32)), 10**8)
    assert download(x)[1] == download(x)[0] != 0


LANGUAGE = """
#include <math.h>
#include <stdint.h>
#define real float
#define BARRIER() grid_sync()
typedef unsigned char byte;
typedef struct { float x, y; } point;
CONSTANT real weights[3] = {1, 2, 4};

static real total(GLOBAL const real *x, long n); // grid_sync() in a comment, and a { too
static int step_of(void) { return worker_count() > 0; }
static real length(point p) { return sqrtf(p.x * p.x + p.y * p.y); }
static void pause_all() { BARRIER(); }
KERNEL void only_syncs(void) { pause_all(); }
KERNEL void idle() {}

KERNEL void mixed(bool flag, const point points[], byte small, real *restrict out, short medium, uint64_t large,
                  double wide, GLOBAL const byte *mask, long n) {
    grid_for(i, 0, n) out[i] = mask[i] ? length(points[i]) * weights[i % 3] : fmax(-INFINITY, (real)0);
    pause_all();
    real sum = total(out, n);
    if (n)
        grid_for(i, 0, step_of()) out[i] = sum + flag + small + medium + (large >> 62) + (real)(wide * sizeof "}");
}

static real total(GLOBAL const real *x, long n) {
    real own = 0;
    grid_for(i, 0, n) own += x[n - 1 - i];
    return grid_sum(own);
}
"""


def test_helpers_macros_and_types(compiled_device):
    kernel = Kernel(compiled_device, LANGUAGE, "mixed")
    described = [(p.name.decode(), p.kind, capi.TYPES[p.type], p.size, p.is_const) for p in kernel.parameters]
    assert described == [
        ("flag", kernels.INTEGER, "bool", 1, False),
        ("points", kernels.ARRAY, None, 8, True),
        ("small", kernels.INTEGER, "uint8", 1, False),
        ("out", kernels.ARRAY, "float32", 8, False),
        ("medium", kernels.INTEGER, None, 2, False),
        ("large", kernels.INTEGER, None, 8, False),
        ("wide", kernels.REAL, "float64", 8, False),
        ("mask", kernels.ARRAY, "uint8", 8, True),
        ("n", kernels.INTEGER, "int64", 8, False),
    ]
    points, out, mask = (
        upload(kernel.device, data)
        for data in (np.float32([[3, 4]] * 4), np.zeros(4, np.float32), np.uint8([1, 1, 1, 0]))
    )
    kernel.run(4, 1, points, 200, out, -300, b"\xff" * 8, 500, mask, 4)
    assert download(out).tolist() == [35 + 1 + 200 - 300 + 3 + 1000, 10, 20, 0]


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
def test_compiles_for_cuda(architecture):
    for code, name in ((LANGUAGE, "mixed"), (LANGUAGE, "only_syncs"), (ATOMICS, "hammer"), (REDUCE, "reduce")):
        check_source(architecture, code, name, debug=name == "only_syncs")


def test_kernels_that_need_less_than_their_neighbours(compiled_device):
    for name in ("only_syncs", "idle"):
        kernel = Kernel(compiled_device, LANGUAGE, name)
        assert kernel.parameters == []
        kernel.run(5000)


def test_a_variable_named_after_a_function_that_syncs(compiled_device):
    def workers(name):
        code = f"{LANGUAGE}KERNEL void count(long *{name}) {{ if (worker_index() == 0) *{name} = worker_count(); }}"
        kernel = Kernel(compiled_device, code, "count")
        kernel.run(10**6, count := upload(kernel.device, np.zeros((), np.int64)))
        return download(count)

    assert workers("total") == workers("other") > 0


def test_break_and_continue(compiled_device):
    code = """KERNEL void skip(int *x, long n) {
        int taken = 0;
        grid_for(i, 1, n) {
            if (i % 2) continue;
            x[i] = 1;
        }
        grid_for(i, 1, n) if (++taken) break;
        atomic_max(x, taken);
    }"""
    kernel = Kernel(compiled_device, code, "skip")
    kernel.run(2, x := upload(kernel.device, np.zeros(5000, np.int32)), 5000)
    assert download(x).tolist() == [1, 0] * 2500


def test_wrong_values():
    kernel = Kernel("cpu", "KERNEL void f(float a, float *x, unsigned n, bool b, signed char c) { *x = 1; }", "f")
    x, wide = upload(kernel.device, np.float32([0])), upload(kernel.device, np.float64([0]))
    for values, words in (
        ((1, x, 1), "takes 5 values, not 3; give one for each of (a, x, n, b, c)"),
        ((x, 1, 1, 1, 1), "parameter 1 (a) of `f`: it takes a real number, not an array"),
        ((1, 0, 1, 1, 1), "(x) of `f`: it takes an array, not an integer"),
        ((1, wide, 1, 1, 1), "an array of f32, not of f64"),
        ((1, x, 1.0, 1, 1), "an integer, not a real"),
        ((1, x, -1, 1, 1), "0 to 4294967295, not -1"),
        ((1, x, 1, 2, 1), "0 to 1, not 2"),
        ((1, x, 1, 1, 128), "-128 to 127, not 128"),
        ((1e39, x, 1, 1, 1), "too large for a float"),
        ((bytes(8), x, 1, 1, 1), "4 bytes, not 8"),
    ):
        assert words in refusal(capi.ARGUMENT, kernel.run, 1, *values)
    assert download(x) == 0


def test_compiler_errors_name_the_users_line(target):
    code = "KERNEL void f(float *x) {\n    grid_sync();\n    grid_for(i, 0, 1) x[i] = missing;\n}"
    message = refusal(capi.SOURCE, check_source, target, code, "f", file_name="my kernels.c", first_line=40)
    assert re.search(r"my kernels\.c[:(]42\b.*missing", message), message
    for wrong in ("x[0] = 1;", "unheard_of(x);"):
        code = f"KERNEL void f(const float *x) {{\n{wrong}\n}}"
        message = refusal(capi.SOURCE, check_source, target, code, "f")
        assert re.search(r"<source>[:(]2\b|function 'unheard_of'", message)  # NVIDIA's OpenCL leaves it to its linker.


def test_names_stay_text(target):
    check_source(target, AXPY, "axpy", file_name='a"\n#error injected ??/\\')
    assert "it has axpy" in refusal(capi.SOURCE, check_source, target, AXPY, "axpy(); evil")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("void f(void) {}", "put KERNEL before"),
        ("\nKERNEL int f(void) { return 0; }", ":2: a kernel returns void"),
        ("KERNEL void f(void) {\n{", ":1: this `{` is never closed"),
        ("KERNEL void f(void) {}\n/* ", ":2: this comment"),
        ("KERNEL void f(void) {}\nKERNEL void f(void) {}", "defined twice"),
        ('#include "mine.h"\nKERNEL void f(void) {}', "cannot include"),
        ("KERNEL void f(float **x) {}", "`x` must be a number or a pointer"),
        ("struct s { int a; };\nKERNEL void f(struct s x) {}", "`x` must be a number or a pointer"),
        ("#if A\n#define T int\n#else\n#define T float\n#endif\nKERNEL void f(T x) {}", "depend on #if"),
        ("#define T T\nKERNEL void f(T x) {}", "`x` must be a number"),
        ("KERNEL void f(long long x) {}", "differs between devices"),
        ("KERNEL void f(int) {}", "cannot be read"),
        ("KERNEL void f(" + ", ".join(f"int a{i}" for i in range(257)) + ") {}", "at most 256"),
        ("int absent(void);\nKERNEL void f(int *x) { *x = absent(); }", "absent"),
        (b"KERNEL void f(void) {}\0 more", "has a NUL"),
    ],
    ids=lambda value: None if len(value) < 25 else "",
)
def test_bad_sources(code, words):
    assert words in refusal(capi.SOURCE, check_source, "cpu", code, "f")


def test_a_source_cut_anywhere_is_refused_cleanly():
    for end in range(len(LANGUAGE)):
        assert "<source>" in refusal(capi.SOURCE, check_source, "cpu", LANGUAGE[:end], "absent")


def in_a_process(statement, environment):
    script = f"from tests.test_portable_kernels import *\n{statement}"
    result = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | environment, cwd=capi.ROOT, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")


@unsanitized
def test_with_clang():
    require_tool("clang-22")
    tests = "test_helpers_macros_and_types", "test_atomics", "test_compiler_errors_name_the_users_line"
    in_a_process("\n".join(f"{test}('cpu')" for test in tests), {"GRIDSTEP_CC": "clang-22"})


@unsanitized
def test_a_whole_work_group_under_oclgrind():
    """It stands for the GPUs of other makers, and reports races and divergent barriers."""
    in_a_process(
        "SIZES[:] = [70]\n"
        "check_two_phase(kernels.example('opencl', 'two_phase'), 1500, 3)\n"
        "test_every_worker_gets_each_reduction('opencl')",
        oclgrind_settings(),
    )


@unsanitized
def test_gdb_steps_through_a_kernel():
    require_tool("gdb")
    steps = "set breakpoint pending on", "tbreak two_phase.kernel:13", "run", "next", "next", "step", "backtrace 2"
    output = subprocess.run(
        ["gdb", "-nx", "-batch", *(f"-ex={step}" for step in (*steps, "print n", "kill")), "--args"]
        + [capi.BUILD / "example_two_phase", "cpu", "3", "777"],
        env=os.environ | {"GRIDSTEP_DEBUG_KERNELS": "1", "DEBUGINFOD_URLS": ""},
        capture_output=True,
        text=True,
        timeout=120,
    )
    if "ptrace" in output.stderr:
        pytest.skip("gdb may not trace processes here")
    expected = (
        r"13\s+differences\(x, d, n\);\n14\s+grid_sync\(\);\n15\s+subtract.*#1 .* two_phase \(.*steps=1.*\$1 = 777"
    )
    assert re.search(expected, output.stdout, re.DOTALL), output.stdout + output.stderr
