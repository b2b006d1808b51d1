"""What the planner prepares for a run of many steps: aligned rows, stored invariants, and reductions inside tiles."""

import functools
import resource

import numpy as np
import pytest

from harness import capi

from .support import assert_same_bits, blocked_schedules, command, simulate, unsanitized

WALLS = """
field u, v: f32[y: periodic, x: {rule}]
field untouched, rate: f32[y, x]
field alive: u8[y, x]
step:
    u, v = 0.2*(u[0, -2] + u[1, 1] + u[-1, 0]) + rate*v[0, 1], u
    alive = u8(alive + (u > v))
    record peak = max(v) every 7
    record mass = sum(u, y) every 9
"""

INVARIANTS = """
param width = 7.0
field u: f32[y: periodic, x: edge]
field depth: f32[y, x]
table gain: f32[k] periodic
step:
    let fade = sqrt(depth + real(x)/width)/(1 + real(y)/width) + 1/(2 + depth)
    u = 0.25*(u[0, -1] + u[1, 0])*fade + 0.01*gain(x*y//i64(1 + 5*fade))
    u -= 0.01*(sqrt(real(x + 2))/sqrt(width + real(y))/width)[0, 1]
"""

FOLDS = """
field u: f32[y: periodic, x: {rule}]
field n: i32[y, x]
step:
    u = (u[0, -1] + 0.5*u[0, 1] - min(u, x))/(1 + max(abs(u)[:, 1:], x)[1, 0])
    n = n//2 + i32(sum(n + (u > 0.3), x) % 7) + any(u > 0.9, x)
"""


def random_inputs(names, shape):
    rng = np.random.default_rng(0)
    return {name: rng.random(shape, "float32") for name in names.split()}


def compare(source, device, inputs, steps, schedule):
    """Returns the plan."""
    expected = simulate(source, "reference", steps, inputs).results()
    got = simulate(source, device, steps, inputs, schedule=schedule).results()
    for name in expected:
        if name == "mass":
            np.testing.assert_allclose(got[name], expected[name], rtol=1e-12)
        else:
            assert_same_bits(got[name], expected[name], f"{schedule}: {name}")
    return capi.Program(source).explain(device, steps, shape=inputs["u"].shape, schedule=schedule)["plan"]


@pytest.mark.parametrize(("rule", "columns"), [("periodic", 133), ("symmetric", 70), ("constant(2)", 71)])
def test_ragged_rows_are_aligned(rule, columns, compiled_device):
    device, blocked = compiled_device, ["tiles:depth=4,patch=2x4,team=16x16", "stream:depth=4,patch=1x4"]
    source = WALLS.format(rule=rule)
    inputs = random_inputs("u v untouched rate", (19, columns))
    for schedule in ["plain", *blocked * (device != "cpu")]:
        assert "cells apart" in compare(source, device, inputs, 36, schedule)
    assert "cells apart" not in compare(source, device, inputs, 2, "plain")


@pytest.mark.parametrize("rule", ["periodic", "edge"])
def test_a_single_ragged_row_is_aligned(rule, gpu_device):
    source = f"field u: f32[x] {rule}\nstep:\n    u = 0.5*(u[-1] + u[2])\n    record peak = max(u) every 19\n"
    assert "cells apart" in compare(source, gpu_device, random_inputs("u", 1001), 40, "tiles:depth=3,patch=4,team=256")


def test_invariants_are_stored_and_follow_parameters(compiled_device):
    device = compiled_device
    inputs = random_inputs("u depth", (13, 37)) | random_inputs("gain", 11)
    for schedule in ["plain", blocked_schedules(device, 2)[-1]]:
        assert "makes an invariant" in compare(INVARIANTS, device, inputs, 12, schedule)
    results = []
    for name in (device, "reference"):
        simulation = simulate(INVARIANTS, name, 12, inputs, schedule="plain")
        simulation["width"] = 3.0
        simulation.run(12)
        results.append(simulation["u"])
    assert_same_bits(*results)


def test_a_sum_has_one_order_with_and_without_invariants(fast_device):
    source = """
field u, c: f64[z, y, x] periodic
step:
    u = 0.5*u[1, 0, 0] + sqrt(c[-2, 0, 0]/(1 + c[2, 0, 0]))
    record total = sum(u)
"""
    shape = (3, 100, 501)
    inputs = {name: np.random.default_rng(0).random(shape) for name in "uc"}
    assert "makes an invariant" in capi.Program(source).explain(fast_device, 36, shape=shape, schedule="plain")["plan"]
    stepwise = simulate(source, fast_device, 0, inputs, schedule="plain")
    for _ in range(36):
        stepwise.run(1)
    assert_same_bits(simulate(source, fast_device, 36, inputs, schedule="plain")["total"], stepwise["total"])


@unsanitized
def test_a_run_does_without_invariants_if_memory_is_short(tmp_path):
    """The field takes 64 MB, and the invariant would take 512."""
    program = tmp_path / "p.gstep"
    program.write_text("field c: u8[y, x]\nstep:\n    c = u8(c + (c < sqrt(sqrt(sqrt(sqrt(1.0*x + y))))/(x + 1)))\n")
    options = "--shape 8000x8000 --steps 4 --device cpu --threads 1 --schedule plain"
    arguments = [program, *options.split()]
    assert "makes an invariant" in command("explain", *arguments).stdout
    command("run", *arguments, "-o", f"c[:99,:]={tmp_path}/ample.npy")
    limit = functools.partial(resource.setrlimit, resource.RLIMIT_AS, (400 << 20, 400 << 20))
    command("run", *arguments, "-o", f"c[:99,:]={tmp_path}/short.npy", preexec_fn=limit)
    assert np.load(tmp_path / "ample.npy").max() == 2
    assert_same_bits(np.load(tmp_path / "short.npy"), np.load(tmp_path / "ample.npy"))


@pytest.mark.parametrize("rule", ["periodic", "reflect"])
def test_rows_are_reduced_inside_tiles(rule, fast_device):
    device, source = fast_device, FOLDS.format(rule=rule)
    inputs = random_inputs("u", (45, 37))
    for schedule in blocked_schedules(device, 2) + ["resident"] * device.startswith("cuda"):
        assert f"{schedule}:depth=3" in compare(source, device, inputs, 7, f"{schedule}:depth=3")
