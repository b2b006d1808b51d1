"""Programs on NumPy's arrays, errors, signals and progress."""

import os
import pickle
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import gridstep as gs

from .support import DRIFT, drifted, python_output, start_python

ENDLESS = """
import sys, numpy as np, gridstep as gs
u = np.zeros(1000, np.int64)
simulation = gs.Simulation(gs.Program("field u: i64[i] periodic\\nstep: u = u[-1] + 1"), u=u, device=sys.argv[1])
simulation.run(1)
"""


def test_a_run_updates_the_callers_array(device):
    u = np.arange(9.0)
    simulation = gs.Simulation(gs.Program(DRIFT), u=u, rate=np.float32(2), device=device)
    report = simulation.run(4)
    assert_array_equal(u, drifted(np.arange(9.0), 4, 2))
    assert (report.steps, report.stopped, simulation.step, simulation["total"]) == (4, False, 4, 4.0)
    assert simulation["u"] is u and type(simulation["turns"]) is int
    assert_array_equal(simulation.record("first"), [[2, 4], [11, 13]])

    u[:] = 0
    simulation["rate"] = 0.5
    simulation.run(2)
    assert_array_equal(u, np.ones(9))
    simulation["u"] = np.full(9, 7.0)
    simulation.run(2)
    assert_array_equal(u, np.full(9, 8))


def test_a_write_to_a_copy_is_refused():
    simulation = gs.Simulation(gs.Program(DRIFT), shape=3, device="reference")
    with pytest.raises(ValueError, match="read-only"):
        simulation["u"][1] = 1
    simulation["u"] = simulation["u"] + 1
    assert simulation["u"].tolist() == [1, 1, 1]


def test_a_large_record_outlives_its_simulation():
    program = gs.Program("field u: i32[x]\nstep:\n    u += x\n    record all = u[:]")
    simulation = gs.Simulation(program, shape=300_000, device="cpu")
    for _ in range(3):
        simulation.run(4)
    steps, values = simulation.record("all")
    del simulation
    assert_array_equal(values, np.outer(np.arange(1, 13), np.arange(300_000)))
    assert steps.tolist() == list(range(1, 13))


def test_a_newcomers_slips():
    program = gs.Program("param a = 1.0\nfield u: real[x]\nstep: u += a")
    assert gs.Simulation(program, shape=3, device="reference").run(1e3).steps == 1000
    with pytest.raises(ValueError, match="not a whole number"):
        gs.Simulation(program, shape=3, device="reference").run(2.5)
    with pytest.raises(TypeError, match=r"Program\.load"):
        gs.Simulation("heat.gstep")
    with pytest.raises(TypeError, match=r"options=Options\(real="):
        gs.Simulation(program, shape=3, dtype=np.float64)
    with pytest.raises(gs.ArgumentError, match="that is a parameter"):
        gs.Simulation(program, a=np.zeros(3), device="reference")


def test_unbound_fields_options_and_resuming(device):
    program = pickle.loads(pickle.dumps(gs.Program("field u: real[y, x]\ninit: u = uniform()\nstep: u += 1")))
    options = gs.Options(real=float, seed=3)
    first, same, other, resumed = (
        gs.Simulation(program, shape=(2, 3), device=device, options=options._replace(seed=seed))
        for seed in (3, 3, 4, 3)
    )
    resumed.resume(10)
    for simulation in first, same, other, resumed:
        simulation.run(1)
    snapshot = first["u"]
    first.run(1)
    assert snapshot.dtype == np.float64 and (snapshot == same["u"]).all() and (snapshot != other["u"]).all()
    assert resumed.step == 11 and (resumed["u"] == 1).all()
    assert program.symbols["u"] == ("field", None, 2, 0, True)
    assert program.explain((64, 64), 100, "cpu").depth >= 1


@pytest.mark.parametrize("view", [lambda a: a.T, lambda a: a[::2, 1::2], lambda a: a[::-1], lambda a: a[1:3]])
def test_only_the_cells_of_a_view_change(view, device):
    whole = np.arange(24.0).reshape(4, 6)
    expected = whole.copy()
    view(expected)[...] = np.roll(view(expected), 1, 0) + 100
    program = gs.Program("field u: real[y, x] periodic\nstep: u = u[-1, 0] + 100")
    gs.Simulation(program, u=view(whole), device=device).run(1)
    assert_array_equal(whole, expected)


def test_a_read_only_array_is_a_first_value(device):
    start = np.arange(5.0)
    start.flags.writeable = False
    program = gs.Program("field u, v, w: real[i]\nstep: u, v = u + w, 2*v")
    simulation = gs.Simulation(program, u=start, v=start, w=start, device=device)
    simulation.run(1), simulation.run(1)
    assert_array_equal([start, simulation["u"], simulation["v"]], np.outer([1, 3, 4], range(5)))
    with pytest.raises(ValueError, match="read-only"):
        simulation["w"] = np.ones(5)


@pytest.mark.parametrize("views", [lambda a: (a, a), lambda a: (a[1:], a[:-1]), lambda a: (a[::-1], a)])
def test_written_arrays_that_overlap_are_refused(views, device):
    u, v = views(np.zeros(8))
    with pytest.raises(gs.ArgumentError, match="copy"):
        gs.Simulation(gs.Program("field u, v: real[i]\nstep: u, v = v, u + 1"), u=u, v=v, device=device)


def test_errors_carry_their_place(tmp_path):
    path = tmp_path / "my model.gstep"
    path.write_text("field u: f32[i]\nstep:\n    u = u + nothing\n")
    with pytest.raises(gs.SourceError, match="nothing") as caught:
        gs.Program.load(path)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.filename, error.line, error.column) == (str(path), 3, 13)
    program = gs.Program("field u: f32[i]\nstep: u = 1/u")
    with pytest.raises(gs.NonFiniteError) as caught:
        gs.Simulation(program, shape=3, device="reference", options=gs.Options(stop_at_nonfinite=True)).run(1)
    assert caught.value.line == 2
    with pytest.raises(gs.ArgumentError, match="holds f64") as caught:
        gs.Simulation(program, u=np.ones(3))
    assert caught.value.line is None
    with pytest.raises(TypeError, match="float16"):
        gs.Simulation(program, u=np.ones(3, np.float16))
    with pytest.raises(KeyError, match="it has u"):
        gs.Simulation(program, shape=3)["v"]


def test_other_threads_run_and_can_cancel(fast_device):
    simulation, started = (
        gs.Simulation(gs.Program(DRIFT.split("total +=")[0]), shape=99, device=fast_device),
        threading.Event(),
    )
    with ThreadPoolExecutor() as pool:
        report = pool.submit(simulation.run, 10**15, lambda _: started.set())
        assert started.wait(60)
        simulation.cancel()
        assert report.result(60).cancelled and report.result().steps == simulation.step


def test_threads_that_share_a_simulation_lose_no_step(device):
    u = np.zeros(16)[::2]
    simulation = gs.Simulation(gs.Program(DRIFT), u=u, device=device)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(simulation.run, [1] * 40))
    assert (u == 40).all()


def test_a_progress_function_that_uses_the_run_gets_an_error():
    simulation = gs.Simulation(gs.Program(DRIFT), shape=1000, device="reference")
    with pytest.raises(RuntimeError, match="only cancel"):
        simulation.run(10**9, lambda _: simulation["total"])
    assert simulation["total"] == simulation.step > 0


def test_ctrl_c_leaves_whole_steps(fast_device):
    script = """
try:
    print(flush=True)
    simulation.run(10**15)
except KeyboardInterrupt:
    print((u == simulation.step).all(), simulation.step > 1, simulation.run(5).steps)
"""
    process = start_python(ENDLESS + "simulation.run(10**4)" + script, fast_device)
    process.stdout.readline()
    threading.Timer(0.5, process.send_signal, [signal.SIGINT]).start()
    assert process.communicate(timeout=60)[0] == "True True 5\n"


def test_progress_shows_in_terminals_and_notebooks_only():
    script = ENDLESS + "import threading\nthreading.Timer(1.2, simulation.cancel).start()\n{}\nsimulation.run(10**15)"
    notebook = """
import io
sys.stdout = type("Out", (io.TextIOWrapper,), {"__module__": "ipykernel.iostream"})(sys.stdout.detach())"""
    ours, terminal = os.openpty()
    runs = [
        start_python(script.format(setup), "reference", stderr=stderr, text=False)
        for setup, stderr in (("", terminal), (notebook, subprocess.STDOUT), ("", subprocess.STDOUT))
    ]
    _, in_notebook, in_pipe = (run.communicate(timeout=60)[0] for run in runs)
    os.set_blocking(ours, False)
    for drawn in os.read(ours, 9999), in_notebook:
        assert b"%  step " in drawn and b" left" in drawn and drawn.endswith(b" \r")
    assert in_pipe == b""
    os.close(ours), os.close(terminal)


def test_fork_and_exit_with_live_handles():
    script = """
import os
queue, capsule = gs.Queue("cpu"), gs.asarray(u).__dlpack__()
if not os.fork():
    simulation.run(1)
    print(u[0], flush=True)
    os._exit(0)
os.wait()
import threading
threading.Thread(target=simulation.run, args=[10**15], daemon=True).start()
"""
    assert python_output(ENDLESS + script, "cpu") == "2\n"


def test_devices_are_described():
    cpu = gs.devices()[0]
    assert cpu.id == "cpu" and not cpu.reason and 0 < cpu.free_bytes <= cpu.total_bytes
    assert gs.Device("opencl") == gs.Device("opencl:0") != gs.Device("cpu")
    with pytest.raises(gs.ArgumentError, match="no device `gpu`"):
        gs.Device("gpu")


def test_nvrtc_is_found_in_nvidias_wheel():
    pytest.importorskip("nvidia")
    script = """
import gridstep as gs
assert gs.Program("field u: f32[i]\\nstep: u += 1").explain(100, 10, "sm_90").spill_bytes == 0
print(next(line for line in open("/proc/self/maps") if "libnvrtc.so" in line))
"""
    assert "-packages/nvidia/" in python_output(script, environment={"GRIDSTEP_NVRTC": ""})
