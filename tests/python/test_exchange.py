"""DLPack and the buffer protocol on the host, and CuPy, PyTorch, JAX and Numba on a GPU."""

import array
import contextlib
import os
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gridstep as gs

from ..conftest import available
from .support import DRIFT, drifted

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
START = np.arange(4096, dtype=np.float32)
DELAY_CYCLES = 200_000_000  # A tenth of a second, so that a missing wait is sure to show.


class OnlyDLPack:
    def __init__(self, data):
        self.__dlpack__, self.__dlpack_device__ = data.__dlpack__, data.__dlpack_device__


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "uint32", "int64", "float32", "float64"])
def test_memory_is_shared_both_ways(dtype):
    data = np.zeros((2, 3), dtype)
    shared, alive = gs.asarray(OnlyDLPack(data)), weakref.ref(data)
    views = np.from_dlpack(shared), np.asarray(shared), np.from_dlpack(shared, copy=True)
    data[1, 2] = 1
    assert [(view.dtype, view[1, 2]) for view in views] == [(dtype, 1), (dtype, 1), (dtype, 0)]
    unconsumed = shared.__dlpack__()
    del data, shared, views
    assert alive() is not None
    del unconsumed
    assert alive() is None


def test_strides_old_producers_and_plain_buffers():
    data, double = np.arange(6.0), gs.Operator("2*x")
    double.iterate(OnlyDLPack(data[::-2]), 1)
    old = SimpleNamespace(__dlpack__=lambda stream: data.__dlpack__(), __dlpack_device__=data.__dlpack_device__)
    double.iterate(old, 1)
    assert data.tolist() == [0, 4, 4, 12, 8, 20]
    plain = array.array("i", [1, 2])
    double.iterate(plain, 2)
    assert list(plain) == [4, 8]
    with pytest.raises(gs.ArgumentError, match="dense"):
        gs.asarray(data[::2])


def test_read_only_survives_every_exchange():
    shared = gs.asarray(OnlyDLPack(np.frombuffer(bytes(16))))
    assert shared.is_read_only and not np.from_dlpack(shared).flags.writeable and not np.asarray(shared).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        shared.__dlpack__()


def test_copies(device):
    copied = gs.array(START.reshape(64, 64).T, device)
    assert_array_equal(gs.array(copied, "cpu"), START.reshape(64, 64).T)
    with pytest.raises(gs.ArgumentError, match="cannot copy"):
        copied.copy_from(START)


# For each library: a context that gives a stream, an upload, a download, and a slow x += 1 that is left running.


def with_cupy(cupy):
    code = "long long end = clock64() + cycles; while (clock64() < end) {} x += 1"
    slow = cupy.ElementwiseKernel("int64 cycles", "float32 x", code)
    return lambda: cupy.cuda.Stream(non_blocking=True), cupy.asarray, cupy.asnumpy, lambda x, _: slow(DELAY_CYCLES, x)


def with_torch(torch):
    @contextlib.contextmanager
    def stream():
        with torch.cuda.stream(made := torch.cuda.Stream()):
            yield made

    def delay(x, _):
        torch.cuda._sleep(DELAY_CYCLES)
        x += 1

    return stream, lambda data: torch.tensor(data, device="cuda"), lambda x: x.cpu().numpy(), delay


def with_numba(cuda):
    @cuda.jit
    def slow(x):
        for _ in range(200):
            cuda.nanosleep(500_000)
        x[cuda.grid(1)] += 1

    current = [0]

    @contextlib.contextmanager
    def stream():
        current[0] = cuda.stream()
        yield current[0]

    def delay(x, stream):
        slow[len(x) // 32, 32, stream or 0](x)

    return stream, lambda data: cuda.to_device(data, current[0]), lambda x: x.copy_to_host(), delay


@pytest.fixture(params=["cupy", "torch", "numba.cuda"])
def library(request, monkeypatch):
    available("cuda")
    monkeypatch.setattr(np, "row_stack", np.vstack, raising=False)  # Numba's CUDA target still asks for it.
    makers = {"cupy": with_cupy, "torch": with_torch, "numba.cuda": with_numba}
    return makers[request.param](pytest.importorskip(request.param))


@pytest.mark.parametrize("on_own_stream", [False, True])
def test_work_on_a_gpu_is_in_place_and_in_order(library, on_own_stream):
    new_stream, upload, download, add_one_slowly = library
    double, expected = gs.Operator("2*x"), START
    kernel = gs.Kernel("KERNEL void negate(float *x) { grid_for(i, 0, 4096) x[i] = -x[i]; }", "negate", "cuda")
    with new_stream() if on_own_stream else contextlib.nullcontext() as stream:
        x = upload(START)
        simulation, shared = gs.Simulation(gs.Program(DRIFT), u=x), gs.asarray(x)
        assert shared.__cuda_array_interface__["data"][0] == x.__cuda_array_interface__["data"][0]
        queue = gs.Queue.wrap(stream or 0)
        # The first round compiles, which would hide a missing wait.
        for work, effect in 2 * [
            (lambda: simulation.run(3), lambda u: drifted(u, 3)),
            (lambda: double(x, out=x), lambda u: 2 * u),
            (lambda: double(shared, out=shared), lambda u: 2 * u),
            (lambda: double(shared, out=shared, queue=queue), lambda u: 2 * u),
            (lambda: kernel.run(4096, x), lambda u: -u),
        ]:
            add_one_slowly(x, stream)
            work()
            expected = effect(expected + 1)
            assert_array_equal(download(x), expected)
        add_one_slowly(x, stream)
        made = double(x)
        assert type(made) is type(x) and simulation["u"] is x
        assert_array_equal(download(made), 2 * (expected + 1))
        assert gs.Operator("max(x)")(x) == expected.max() + 1
        unbound = gs.Simulation(gs.Program("field u, v: real[i]\nstep: v = u + 1"), u=x)
        unbound.run(1)
        assert_array_equal(download(unbound["v"]), expected + 2)
        with pytest.raises(gs.ArgumentError, match="dense"):
            double(x[::2])
        add_one_slowly(x, stream)
        mixed = gs.Operator("a*x + y", later=["a", "y"])
        assert_array_equal(download(mixed(x, a=2, y=x, queue=gs.Queue("cuda"))), 3 * (expected + 2))
        assert_array_equal(download(mixed(x, a=np.int64(2), y=START)), 2 * (expected + 2) + START)


@pytest.mark.parametrize("name", ["cupy", "torch", "jax.numpy", "numba.cuda"])
def test_a_gpu_library_sees_queued_work(name, monkeypatch):
    ours, queue = gs.zeros(4096, device=available("cuda")), gs.Queue("cuda")
    monkeypatch.setattr(np, "row_stack", np.vstack, raising=False)
    module = pytest.importorskip(name)
    code = "__global__ void slow(float *x, long n) { for (long end = clock64() + n; clock64() < end;) {} x[5] += 1; }"
    slow = gs.Kernel(code, "slow", "cuda", language="cuda")
    for expected in 1, 2:
        slow.launch(1, 1, ours, DELAY_CYCLES, queue=queue)
        theirs = module.as_cuda_array(ours) if name == "numba.cuda" else module.from_dlpack(ours)
        assert float(theirs[5]) == expected
        assert theirs.__cuda_array_interface__["data"][0] == ours.__cuda_array_interface__["data"][0]


def test_memory_that_cupy_still_reads_is_not_reused():
    ours = gs.array(START, available("cuda"))
    cupy = pytest.importorskip("cupy")
    new_stream, _, _, add_one_slowly = with_cupy(cupy)
    with new_stream():
        theirs, other = cupy.from_dlpack(ours), cupy.zeros(1, "f4")
        theirs.copy(), add_one_slowly(other, None)
        copy = theirs.copy()
        del ours, theirs
        gs.Operator("0*x").iterate(gs.zeros(4096, device="cuda"), 1)
        assert_array_equal(copy.get(), START)


@pytest.mark.parametrize("platform", ["cpu", "cuda"])
def test_jax_arrays_are_never_written(platform):
    available(platform)
    jax = pytest.importorskip("jax")
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 5000, lambda _, u: u + 1, x) - 5000)
    double, start = gs.Operator("2*x"), jax.device_put(START, jax.devices(platform)[0])
    for _ in range(2):
        doubled = double(slow(start))
        simulation = gs.Simulation(gs.Program(DRIFT), u=(x := slow(start)))
        simulation.run(3)
        result = simulation["u"]
        simulation.run(1)
        assert all(isinstance(made, jax.Array) and made.device == x.device for made in (doubled, result))
        assert_array_equal([x, doubled, result], [START, 2 * START, drifted(START, 3)])
    assert np.asarray(gs.asarray(x)).tolist() == START.tolist() and gs.asarray(x).is_read_only
    with pytest.raises(gs.ArgumentError, match="read-only"):
        double(x, out=x)


def test_torch_on_the_host():
    x = pytest.importorskip("torch").arange(6.0)
    gs.Operator("x + 1").iterate(x[::2], 1)
    assert gs.Operator("2*x")(x).tolist() == [2, 2, 6, 6, 10, 10]
