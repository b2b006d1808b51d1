"""Runs random programs under every schedule of some devices, and counts what that exercised.

Usage: python -m tests.random_programs.suite FIRST_SEED COUNT DEVICE...
"""

import collections
import concurrent.futures
import functools
import os
import random
import sys

import numpy as np

from harness import capi
from tests.support import assert_same_bits

from .programs import RandomProgram

SHAPES = {
    ("pipeline", 1): ["patch=8", "patch=16,team=2", "patch=4,team=1", "patch=32,team=3"],
    ("wavefront", 2): ["patch=4x2,team=3x1", "patch=3x4,team=2x1", "patch=2x8,team=2x1", "patch=1x6,team=4x1"],
    ("wavefront", 3): ["patch=2x16x2,team=2x1x1", "patch=1x24x4,team=2x1x1", "patch=2x48x8,team=2x1x1"],
    ("tiles", 1): ["patch=2,team=32", "patch=4,team=32", "patch=1,team=64", "patch=1,team=256", "patch=2,team=256"],
    ("tiles", 2): [
        "patch=4x1,team=8x32",
        "patch=2x2,team=16x16",
        "patch=3x4,team=8x8",
        "patch=1x1,team=32x32",
        "patch=8x2,team=8x32",
        "patch=4x4,team=16x16",
    ],
    ("tiles", 3): [
        "patch=2x2x2,team=8x8x4",
        "patch=4x4x2,team=4x4x16",
        "patch=3x3x4,team=8x8x4",
        "patch=4x4x4,team=8x8x4",
    ],
    ("stream", 2): [
        "patch=1x1,team=2x32",
        "patch=1x2,team=3x32",
        "patch=1x4,team=2x32",
        "patch=1x1,team=2x64",
        "patch=1x1,team=2x256",
    ],
    ("stream", 3): [
        "patch=1x2x2,team=2x16x16",
        "patch=1x1x1,team=2x16x32",
        "patch=1x4x1,team=3x8x32",
        "patch=1x4x4,team=2x16x16",
    ],
}
SHAPES |= {("resident", rank): SHAPES["tiles", rank] for rank in (1, 2, 3)}
SCHEDULES = {"cpu": ["pipeline", "wavefront"], "opencl": ["tiles", "stream"], "cuda": ["tiles", "stream", "resident"]}


def covers(shape, sizes):
    patch, team = (map(int, setting.split("=")[1].split("x")) for setting in shape.split(","))
    return all(cells * threads >= size for cells, threads, size in zip(patch, team, sizes))


def choose_shape(case, program, device, schedule, steps, options):
    """A small shape that the schedule accepts, and whether it is 2 or more deep over several tiles."""
    rng = random.Random(case.seed)
    depth, fallback = rng.randint(2, 5), (None, False)
    shapes = rng.sample(SHAPES[schedule, case.rank], len(SHAPES[schedule, case.rank]))
    shapes.sort(key=lambda shape: schedule in ("tiles", "resident") and covers(shape, case.shape))
    accepted = 0
    for text in [f"{schedule}:depth={d},{shape}" for shape in shapes for d in dict.fromkeys([depth, 2])] + [schedule]:
        try:
            plan = program.explain(device, steps, shape=case.shape, schedule=text, **options)
        except capi.Error as error:
            if "declines" not in str(error):
                raise
            continue
        if plan["tiles"] > 1 and plan["depth"] > 1:
            return text, True
        fallback = fallback if fallback[0] else (text, False)
        accepted += 1
        if accepted == 2:  # For CUDA, each costs a compilation.
            break
    return fallback


def compare(case, got, expected, label):
    for name, wanted in expected.items():
        if name in case.float_sums:
            np.testing.assert_allclose(got[name], wanted, rtol=1e-9, atol=1e-6, err_msg=f"{label}: {name}")
        elif np.size(wanted) or np.size(got[name]):
            assert_same_bits(got[name], np.asarray(wanted), f"{label}: {name}")


def results_of(case, program, device, runs, **options):
    simulation = capi.Simulation(program, device, case.inputs, seed=case.seed, **options)
    for steps in runs:
        if simulation.run(steps).stopped:
            break
    return simulation.results() | {"step": simulation["step"]}


def check_program(seed, devices):
    """Returns counts of (device, schedule, outcome)."""
    case = RandomProgram(seed)
    rng, counts = random.Random(seed), collections.Counter()
    half, options = rng.randint(1, 6), {"strict": rng.random() < 0.3}
    try:
        program = capi.Program(case.source)
        strict = results_of(case, program, "reference", [2 * half], strict=True)
        compare(case, strict, case.results(2 * half), "reference against NumPy")
        expected = strict if options["strict"] else results_of(case, program, "reference", [2 * half])
        for device in devices:
            schedules = {"plain": "plain"}
            for schedule in SCHEDULES[device.split(":")[0]]:
                if (schedule, case.rank) not in SHAPES:
                    continue
                schedules[schedule], is_deep = choose_shape(case, program, device, schedule, 2 * half, options)
                counts[device, schedule, "eligible"] += not case.has_reduction
                counts[device, schedule, "deep"] += is_deep and not case.has_reduction
            for schedule, text in schedules.items():
                for runs in [[2 * half], [half, half]] if text else []:
                    compare(
                        case,
                        results_of(case, program, device, runs, schedule=text, **options),
                        expected,
                        f"{device} {text} {runs}",
                    )
                counts[device, schedule, "ran"] += text is not None
    except (AssertionError, capi.Error) as error:
        raise AssertionError(f"seed {seed}, shape {case.shape}, {options}:\n{case.source}{error}") from None
    return counts


def shortfalls(counts):
    """The blocked schedules that ran under 80% of the reduction-free programs deep and over several tiles."""
    return [
        key[:2]
        for key, eligible in counts.items()
        if key[2] == "eligible" and counts[*key[:2], "deep"] < 0.8 * eligible
    ]


def main(first, count, *devices):
    counts, failures = collections.Counter(), 0
    with concurrent.futures.ProcessPoolExecutor(int(os.environ.get("JOBS", os.cpu_count()))) as pool:
        check = functools.partial(check_program, devices=devices)
        for done, job in enumerate(
            [pool.submit(check, seed) for seed in range(int(first), int(first) + int(count))], 1
        ):
            try:
                counts += job.result()
            except AssertionError as error:
                failures += 1
                print(error, flush=True)
            if done % 20 == 0:
                print(f"{done} checked, {failures} failed", flush=True)
    for device, schedule in sorted({key[:2] for key in counts}):
        ran, deep, eligible = (counts[device, schedule, outcome] for outcome in ("ran", "deep", "eligible"))
        print(
            f"{device} {schedule}: ran {ran}"
            + (f"; {deep} of {eligible} reduction-free ones deep over several tiles" if eligible else "")
        )
    print(f"{int(count) - failures} passed, {failures} failed")
    return bool(failures or shortfalls(counts))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
