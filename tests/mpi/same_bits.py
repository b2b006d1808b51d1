"""Runs on every rank, and compares spread simulations with those of one process.

Usage: python -m tests.mpi.same_bits DEVICE JOB..., where a job is FIRST_SEED:END, an example's name, or "examples".
Rank 0 prints counts as JSON.
"""

import collections
import json
import random
import sys

import numpy as np
from mpi4py import MPI

import gridstep as gs
import gridstep.mpi
from harness import capi
from tests.random_programs.programs import RandomProgram
from tests.random_programs.suite import SCHEDULES, SHAPES, compare
from tests.support import assert_same_bits
from tests.test_examples import EXAMPLES, small_case

WORLD = MPI.COMM_WORLD
FLOAT_SUMS = {
    "cg2d": {"x", "r", "p", "rr"},
    "lbm_cylinder": {"drag", "lift"},
    "sod": {"mass"},
    "spots": {"mass"},
    "sweep_norms": {"energy"},
    "semi_lagrangian": {"mass"},
    "lorenz": {"mean_z"},
}


def results_of(simulation, runs):
    """Only rank 0 has them all."""
    for steps in runs:
        if simulation.run(steps).stopped:
            break
    results, is_spread = {"step": np.int64(simulation.step)}, isinstance(simulation, gs.mpi.Simulation)
    for name, symbol in simulation.program.symbols.items():
        if symbol.kind == "field" and is_spread:
            results[name] = simulation.gather(name)
        elif symbol.kind in ("field", "scalar", "record") and not WORLD.rank:
            results[name] = np.asarray(simulation[name])
        if symbol.kind == "record" and not WORLD.rank:
            results[f"{name}.steps"] = simulation.record(name).steps
    return results


def serial_results(program, inputs, steps, **settings):
    copies = {name: np.copy(value) if np.ndim(value) else value for name, value in inputs.items()}
    return results_of(gs.Simulation(program, copies, **settings), [steps])


def random_division(rng, axes):
    cuts, left = [1] * axes, WORLD.size
    for factor in range(2, WORLD.size + 1):
        while left % factor == 0:
            cuts[rng.randrange(axes)] *= factor
            left //= factor
    return gs.mpi.Division(cuts if rng.random() < 0.8 else (), rng.randint(0, 5), rng.random() < 0.5)


def spread_results(program, inputs, runs, division, options, counts, **settings):
    """None if the program is refused. What only these cuts, or this schedule, cannot do is left to gridstep."""
    try:
        simulation = gs.mpi.Simulation(program, inputs, division=division, options=options, **settings)
        results = results_of(simulation, runs)
    except gs.SourceError as error:
        assert "a position that another rank may hold" in str(error) and error.line, error
        if not division.cuts:
            counts["refused"] += 1
            return None
        return spread_results(program, inputs, runs, division._replace(cuts=()), options, counts, **settings)
    except gs.ArgumentError as error:
        assert "declines" in str(error), error
        return spread_results(program, inputs, runs, division, options._replace(schedule=None), counts, **settings)
    counts["compared"] += 1
    counts["exchanged"] += simulation.traffic.exchanges > 1
    counts["overlapped"] += simulation.division.overlap and simulation.traffic.exchanges > 1
    counts["blocked"] += options.schedule is not None
    return results


def check_random(seed, device, counts):
    case, rng = RandomProgram(seed), random.Random(seed * 100 + WORLD.size)
    program, runs = gs.Program(case.source), [rng.randint(0, 7), rng.randint(1, 7)]
    options, division = gs.Options(seed=seed), random_division(rng, case.rank)
    forced = options
    if schedules := [name for name in SCHEDULES.get(device, []) if (name, case.rank) in SHAPES]:
        name = rng.choice(schedules)
        forced = options._replace(schedule=f"{name}:depth={rng.randint(2, 3)},{rng.choice(SHAPES[name, case.rank])}")
    got = spread_results(program, case.inputs, runs, division, forced, counts, device=device)
    if got and not WORLD.rank:
        expected = serial_results(program, case.inputs, sum(runs), device="reference", options=options)
        compare(case, got, expected, f"{case.source}seed {seed}, {case.shape}, {division}, {forced.schedule}, {runs}")


def check_example(name, device, counts):
    """The reference device takes gridstep's own division too."""
    _, inputs, shape = small_case(name)
    program, options = gs.Program.load(capi.ROOT / f"examples/{name}.gstep"), gs.Options(real="float64")
    axes = next(symbol.axes for symbol in program.symbols.values() if symbol.kind == "field")
    steps = 21 if device != "reference" or axes < 3 else 3
    settings = {"device": device, "shape": shape}
    expected = None if WORLD.rank else serial_results(program, inputs, steps, options=options, **settings)
    for division in [random_division(random.Random(name), axes), gs.mpi.Division()][: 1 + (device == "reference")]:
        got = spread_results(program, inputs, [1, steps - 1], division, options, counts, **settings)
        assert (got is None) == (name == "semi_lagrangian" and WORLD.size > 1)
        for key in expected if got and expected else []:
            if key in FLOAT_SUMS.get(name, ()):
                np.testing.assert_allclose(got[key], expected[key], rtol=1e-9, atol=1e-9, err_msg=f"{name}: {key}")
            else:
                assert_same_bits(got[key], expected[key], f"{name}, {division}: {key}")


def main(device, *jobs):
    counts = collections.defaultdict(collections.Counter)
    for job in jobs:
        if ":" in job:
            for seed in range(*map(int, job.split(":"))):
                check_random(seed, device, counts["random"])
        else:
            for name in EXAMPLES if job == "examples" else [job]:
                check_example(name, device, counts["examples"])
    if not WORLD.rank:
        print(json.dumps(counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
