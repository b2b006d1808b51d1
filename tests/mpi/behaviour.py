"""Runs on four ranks: gridstep.mpi, and the kinds of program that random ones leave out. Usage: DEVICE FOLDER"""

import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from mpi4py import MPI

import gridstep as gs
import gridstep.mpi
from tests.python.support import DRIFT, drifted
from tests.support import assert_same_bits

from .same_bits import results_of, serial_results

WORLD, DEVICE, FOLDER = MPI.COMM_WORLD, sys.argv[1], Path(sys.argv[2])
NOISE = "field u: i64[y, x] {}\nscalar s = 0\ninit: u = i64(1000*uniform())\nstep:\n"
PROGRAMS = [
    (NOISE.format("edge") + "    u = (u(y, nx - 1 - x) + u(y, 0)[-1, 0] + u[1, 0]) % 1009", (9, 6), (4, 1)),
    (NOISE.format("periodic") + "    u = (u(0, x)[0, 1] + 3*u[0, -1]) % 1009", (5, 9), (1, 4)),
    (NOISE.format("periodic") + "    s = u(s % ny, step)\n    u = (u[1, 1] + s) % 1009", (9, 6), (2, 2)),
    (NOISE.format("periodic") + "    u = (sum(u, x)[1, 0] + max(u + min(u, y), y) + u[0, 1]) % 1009", (9, 6), (2, 2)),
    (NOISE.format("reflect") + "    u = (u[2, -3] + u) % 1009\n    record r = sum((u - max(u))**2)", (3, 2), (4, 1)),
    (
        NOISE.format("edge")
        + "    repeat 50:\n        u = minimum(u, u[1, 0] + step)\n        until all(u <= u[1, 0] + step) every 2\n"
        + "    s += sum(u)\n    record rows = sum(u, x) every 2",
        (12, 5),
        (2, 2),
    ),
    (
        "field u: i64[y, x] constant(1)\nscalar s = 0\nstep:\n    u += u[1, 0]\n    s += sum(u) + u(0, 0)",
        (3, 0),
        (2, 2),
    ),
    (
        "field u, map: i64[y, x] reflect\ninit: map = i64(1000*uniform())\nstep: u = map(u % 11 - 1, u[0, 1] % 7) + x",
        (9, 6),
        (2, 2),
    ),
]


def check_programs():
    for text, shape, cuts in PROGRAMS:
        program, settings = gs.Program(text), {"shape": shape, "device": DEVICE}
        got = results_of(gs.mpi.Simulation(program, division=gs.mpi.Division(cuts, 2), **settings), [2, 3])
        for name, expected in {} if WORLD.rank else serial_results(program, {}, 5, **settings).items():
            assert_same_bits(got[name], expected, f"{text}\n{name}")


def check_a_float_sum_ignores_threads_and_the_length_of_runs():
    program = gs.Program("field u: f64[y, x] edge\ninit: u = normal()\nstep: u = u[1, 0] + u[0, -1] - mean(u)")
    results = []
    for threads, runs in (1, [6]), (3, [1, 3, 2]):
        simulation = gs.mpi.Simulation(program, shape=(1200, 700), device="cpu", options=gs.Options(threads=threads))
        results.append(results_of(simulation, runs)["u"])
    if not WORLD.rank:
        assert_same_bits(*results)


def check_parts_and_files():
    start = np.arange(11.0)
    simulation = gs.mpi.Simulation(gs.Program(DRIFT), u=start, rate=2, device=DEVICE)
    simulation.run(4)
    assert_same_bits(simulation["u"], drifted(start, 4, 2)[simulation.part("u")])
    assert simulation["total"] == 4 and list(simulation["first"]) == [drifted(start, n, 2)[0] for n in (2, 4)]

    expected = drifted(start, 4, 2)
    expected[simulation.part("u", 1)] = -5
    if WORLD.rank == 1:
        simulation["u"] = np.full_like(simulation["u"], -5)
    simulation.run(1)
    simulation.save("u", FOLDER / "u.npy")
    assert_same_bits(np.load(FOLDER / "u.npy"), drifted(expected, 1, 2))
    cells, program = np.arange(2 * 5 * 7, dtype="i4").reshape(2, 5, 7), gs.Program("field f[2]: i32[y, x]\nstep: f = f")
    gs.mpi.Simulation(program, f=cells, device=DEVICE, division=gs.mpi.Division((2, 2))).save("f", FOLDER / "u.npy")
    assert_same_bits(np.load(FOLDER / "u.npy"), cells)
    awkward = FOLDER / "12:30" / ("long" * 60) / "u.npy"
    awkward.parent.mkdir(parents=True, exist_ok=True)
    simulation.save("u", awkward)
    assert_same_bits(np.load(awkward), drifted(expected, 1, 2))
    with pytest.raises(FileNotFoundError):
        simulation.save("u", FOLDER / "missing/u.npy")


def check_halves_run_apart():
    half = WORLD.Split(WORLD.rank % 2)
    simulation = gs.mpi.Simulation(gs.Program(DRIFT), u=np.arange(6.0), comm=half, device=DEVICE)
    simulation.run(3 + WORLD.rank % 2)
    assert_same_bits(simulation["u"], drifted(np.arange(6.0), 3 + WORLD.rank % 2)[simulation.part("u")])


def check_one_rank_cancels_all():
    simulation = gs.mpi.Simulation(gs.Program(DRIFT), u=np.arange(9.0), device=DEVICE)
    report = simulation.run(10**15, progress=lambda steps: WORLD.rank == 2 and steps > 20 and simulation.cancel())
    assert report.cancelled and WORLD.allgather(report.steps) == [report.steps] * WORLD.size
    assert_same_bits(simulation["u"], drifted(np.arange(9.0), report.steps)[simulation.part("u")])


def check_a_signal_or_a_progress_function_stops_all_after_a_whole_step():
    def give_up(*_):
        raise TimeoutError

    simulation = gs.mpi.Simulation(gs.Program(DRIFT), u=np.arange(9.0), device=DEVICE)
    signal.signal(signal.SIGALRM, give_up)
    for progress in None, give_up:
        if WORLD.rank == 1 and not progress:
            signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(TimeoutError):
            simulation.run(10**15, progress if WORLD.rank == 2 else None)
        assert_same_bits(simulation["u"], drifted(np.arange(9.0), simulation.step)[simulation.part("u")])
    assert signal.getsignal(signal.SIGALRM) is give_up


def check_errors_reach_every_rank():
    program = gs.Program(DRIFT)
    with pytest.raises(gs.ArgumentError, match="holds int32"):
        gs.mpi.Simulation(program, u=np.zeros(8, "int32" if WORLD.rank == 3 else "float32"), device=DEVICE)
    for number in 0.5, 2**31, float("nan"):
        with pytest.raises(gs.ArgumentError, match="cannot hold"):
            gs.mpi.Simulation(gs.Program("field n: i32[x]\nstep: n += 1"), shape=8, n=number, device=DEVICE)
    with pytest.raises(gs.ArgumentError, match="the ranks differ"):
        gs.mpi.Simulation(program, shape=8, rate=WORLD.rank, device=DEVICE).run(1)
    with pytest.raises(gs.SourceError, match="`y` cannot be divided") as refusal:
        text, shape, _ = PROGRAMS[1]
        gs.mpi.Simulation(gs.Program(text), shape=shape, device=DEVICE, division=gs.mpi.Division((2, 2)))
    assert refusal.value.line == 5
    simulation = gs.mpi.Simulation(gs.Program("field u: f32[x]\nstep: record all = u[:]"), shape=8, device=DEVICE)
    simulation.run(1)
    if WORLD.rank:
        with pytest.raises(gs.ArgumentError, match="only rank 0"):
            simulation["all"]


if __name__ == "__main__":
    checks = [check for name, check in list(globals().items()) if name.startswith("check_")]
    for check in checks:
        check()
    if not WORLD.rank:
        print(len(checks), "passed")
