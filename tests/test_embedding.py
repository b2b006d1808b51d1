"""gridstep inside an application: typed memory, the C examples, soaking, and a GPU's failures."""

import json
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from harness import capi
from harness.operators import apply, parse

from .conftest import available
from .support import assert_same_bits, command, output_of, simulate, unsanitized

HUGE = os.environ.get("GRIDSTEP_TEST_HUGE")
TYPED = """
#include <gridstep_typed.h>
void takes_host(gstep_host_f32 array);
void use(gstep_host_f32 host, gstep_device_f32 device, gstep_device_f64 wide, gstep_host_i32 whole, float *raw) { %s; }
"""


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("gstep_copy(device, host)", "gstep_copy(wide, host)"),
        ("gstep_copy(host, device)", "gstep_copy(whole, device)"),
        ("gstep_copy(device, gstep_view(raw, 3))", "gstep_copy(device, raw)"),
        ("host.at[0] = 1", "device.at[0] = 1"),
        ("takes_host(host)", "takes_host(device)"),
        ("gstep_iterate(0, device.array, 1, 0)", "gstep_iterate(0, host.array, 1, 0)"),
    ],
)
def test_mix_ups_do_not_compile(right, wrong):
    def compiles(statement):
        arguments = ["cc", "-std=c23", "-fsyntax-only", f"-I{capi.ROOT}/include", "-xc", "-"]
        return not subprocess.run(arguments, input=TYPED % statement, text=True, capture_output=True).returncode

    assert compiles(right) and not compiles(wrong)


def test_examples():
    assert output_of(capi.BUILD / "example_operators", "add", "square", "x[1]") == "16 25 36 49 9\n"
    assert output_of(capi.BUILD / "example_axpy") == "y[999] = 2997\n"


def test_sharing_with_cublas(tmp_path):
    available("cuda")
    if not shutil.which("nvcc"):
        pytest.skip("nvcc is not installed")
    inputs = capi.ROOT / "examples/share_with_cublas.cu", capi.BUILD / "libgridstep.a", f"-I{capi.ROOT}/include"
    output_of("nvcc", *inputs, "-lcublas", "-o", tmp_path / "share")
    assert output_of(tmp_path / "share") == f"norm {16 * 1024}\n"


@pytest.fixture
def ask():
    with subprocess.Popen([capi.BUILD / "example_server"], stdout=subprocess.PIPE, text=True) as server:
        port = int(server.stdout.readline().split(":")[1])

        def ask(line):
            with socket.create_connection(("127.0.0.1", port), 60) as connection:
                connection.sendall(line.encode() + b"\n")
                return connection.makefile().readline().strip()

        yield ask
        server.kill()


def test_server(ask):
    with ThreadPoolExecutor(20) as pool:
        replies = pool.map(ask, (f"t(i32(x)) + 1; {i * i} 4" for i in range(200)))
    assert list(replies) == [f"{i + 1} 3" for i in range(200)]
    assert ask("x +; 1").startswith("error:")
    assert "1024 numbers" in ask("x;" + " 1" * 1025)
    assert "too long" in ask("x;" + " " * 8189)
    assert ["too many" in ask(f"x + y{i}; 1") for i in range(10)] == [False] * 9 + [True]
    assert ask("t(i32(x)) + 1; 9") == "4"


def soak(*devices, **settings):
    named = (word for device in devices for word in ("--device", device))
    return command("soak", *named, "--requests", 20000, "--json", **settings)


@unsanitized
def test_soak(compiled_device):
    outcome = json.loads(soak(compiled_device).stdout)
    assert outcome["well"] and outcome["requests"] == 20000


@unsanitized
def test_two_devices_from_two_processes():
    devices = ("opencl:0", "opencl:1") if capi.why_unavailable("cuda") else ("cuda", "opencl")
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(soak, *devices, environment={"POCL_DEVICES": "pthread pthread"}) for _ in range(2)]
    assert all(json.loads(run.result().stdout)["well"] for run in runs)


@unsanitized
def test_soak_catches_a_leak(tmp_path):
    leaky = "void __libc_free(void *); void free(void *p) { static _Atomic int n; if (++n % 5) __libc_free(p); }"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "leak.so"], input=leaky, text=True, check=True
    )
    assert "memory_bytes grew" in soak("cpu", environment={"LD_PRELOAD": f"{tmp_path}/leak.so"}, status=1).stderr


def holdings():
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * 4096
    return np.array(
        [resident, Path("/proc/self/maps").read_text().count("\n"), len(list(Path("/proc/self/fd").iterdir()))]
    )


@unsanitized
def test_one_program_again_and_again(fast_device):
    def repeat(times):
        for _ in range(times):
            simulate("field u: f32[x] edge\nstep: u = u[1] + 77", fast_device, 3, shape=[100])
        return holdings()

    held, before = capi.open_device(fast_device), capi.library.gstep_get_usage().compilations
    warm = repeat(1000)
    assert (repeat(10000) - warm <= [1e6, 8, 0]).all()
    assert capi.library.gstep_get_usage().compilations == before + 1
    del held


@unsanitized
def test_many_different_programs(fast_device):
    def add(amount):
        assert simulate(f"field u: i32[x]\nstep: u += {amount}", fast_device, shape=[1])["u"] == amount

    def run(amounts):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(add, amounts))
        return holdings()

    held = capi.open_device(fast_device)
    others = capi.library.gstep_get_usage().kernels  # Other devices keep theirs.
    warm = run(range(1, 101))
    assert (run(range(101, 1001 if HUGE else 151)) - warm <= [32e6, 32, 0]).all()
    assert capi.library.gstep_get_usage().kernels < others + 100
    del held


def test_grid_barriers_from_two_threads():
    available("cuda")
    start = np.random.default_rng(0).random((4096, 4096), np.float32)
    wide = " + ".join(f"u[{i}, {j}]" for i in range(-2, 3) for j in range(-2, 3))
    blur = parse(f"u = ({wide})/25", "periodic")
    expected = apply(blur, "cuda", start, steps=400, schedule="plain")
    with ThreadPoolExecutor(2) as pool:
        for got in pool.map(lambda _: apply(blur, "cuda", start, steps=400), range(6)):
            assert_same_bits(got, expected)


FATAL = """
import cupy, numpy as np, pytest
from harness import capi, operators
device = capi.open_device("cuda")
array, op = capi.upload(device, np.ones(9)), operators.parse("x + 1")
capi.check(capi.library.gstep_apply(op, array, array, None))
cupy.RawKernel('extern "C" __global__ void crash() { *(int *)8 = 1; }', "crash")((1,), (1,), ())
with pytest.raises(RuntimeError):
    cupy.cuda.runtime.deviceSynchronize()
for attempt in (lambda: capi.check(capi.library.gstep_apply(op, array, array, None)), lambda: capi.download(array)):
    with pytest.raises(capi.Error, match="process") as caught:
        attempt()
    assert caught.value.status == capi.DEVICE
del array, op, device, caught
assert capi.library.gstep_get_usage().used_bytes == 0
"""


def test_after_a_fatal_gpu_error():
    available("cuda")
    pytest.importorskip("cupy")
    result = subprocess.run([sys.executable, "-c", FATAL], cwd=capi.ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
