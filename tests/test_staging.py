"""Steps with reductions, whose stages a CPU takes in one pass between the reductions."""

import numpy as np
import pytest

from harness import capi

from .support import assert_same_bits, simulate

HEADER = """
field u, v, before: f32[y: periodic, x: edge]
scalar t = 0.0
def lap(a) = a[-1, 0] + a[1, 0] + a[0, -1] + a[0, 1] - 4*a
step:
"""
STEPS = {
    "before": "let dt = 0.1/max(abs(u)); v = u + dt*lap(u); u, before = v + dt*lap(v), u; t += dt",
    "after": "v = u + 0.1*lap(u); u = v + 0.1*lap(v); t += sum(lap(u)**2 + v); record line = lap(u)[3, :]",
    "between": "u += 0.1*lap(u); let top = max(u); u = (u + 0.1*lap(u))/top; record probe = u(2, 3); until top < 0",
    "in a repeat": "repeat 3:\n        u += 0.1*lap(u)/max(u)\n        until sum(u) < 0\n    v += u",
}


@pytest.mark.parametrize("name", STEPS)
def test_staged_steps_equal_plain_ones(name):
    source = HEADER + "    " + STEPS[name].replace("; ", "\n    ") + "\n"
    inputs, schedule = {"u": np.random.default_rng(0).random((23, 70), "float32")}, "wavefront:patch=2x3,team=2x1"
    assert "stages" in capi.Program(source).explain("cpu", 5, shape=(23, 70), schedule=schedule)["plan"]
    got = simulate(source, "cpu", 5, inputs, schedule=schedule).results()
    for field, values in simulate(source, "cpu", 5, inputs, schedule="plain").results().items():
        assert_same_bits(got[field], values, field)


@pytest.mark.parametrize(
    ("example", "shape", "is_staged"), [("sod", [10**7], True), ("sod", [400], False), ("cg2d", [4000, 4000], False)]
)
def test_only_large_grids_with_many_passes_are_staged(example, shape, is_staged):
    program = capi.Program((capi.ROOT / f"examples/{example}.gstep").read_text())
    assert ("stages" in program.explain("cpu", 100, shape=shape)["plan"]) == is_staged
