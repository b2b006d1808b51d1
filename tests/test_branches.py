"""A CPU skips the dear side of a conditional in vectors that have no cell on it."""

import random

import numpy as np
import pytest

from .support import assert_same_bits, command, simulate

CONDITIONS = ["(x + y) % 2 == 0", "a > 0.9", "x < 20", "y % 3 == 1", "step % 2 == 0", "b < 0.02", "flag > 0"]


def branching_program(seed):
    """Values that share their conditions and their parts, so that branches nest and overlap."""
    rng, names, lines = random.Random(seed), ["a", "b", "a[0, 1]", "b[-1, 0]"], []

    def dear():
        one, other = rng.choices(names[-5:], k=2)
        return f"sqrt(abs({one})/(2 + abs({other})))/(1 + sqrt(abs({other}/3)))"

    for i in range(8):
        condition = rng.choice(CONDITIONS)
        condition += rng.choice(["", "", f" and {dear()} < 0.4", f" or {dear()} > 0.3"])
        sides = rng.sample([dear(), rng.choice([dear(), *names])], 2)
        lines.append(f"let v{i} = " + rng.choice([dear(), *[f"{sides[0]} if {condition} else {sides[1]}"] * 3]))
        names.append(f"v{i}")
    lines += [f"a[1:, :] = v7 + {rng.choice(names)}/2", f"b = v6 if {rng.choice(CONDITIONS)} else v5"]
    real = rng.choice(["f32", "f64"])
    return f"param flag = {seed % 2}\nfield a, b: {real}[y, x] edge\nstep:\n    " + "\n    ".join(lines) + "\n"


@pytest.mark.parametrize("seed", range(6))
def test_skipping_keeps_the_bits(seed):
    source, rng = branching_program(seed), np.random.default_rng(seed)
    inputs = {name: rng.random((11, 70), "float32" if "f32" in source else "float64") for name in "ab"}
    expected = simulate(source, "reference", 4, inputs)
    for schedule in ("plain", "wavefront:depth=2,patch=2x6"):
        got = simulate(source, "cpu", 4, inputs, schedule=schedule)
        for field in inputs:
            assert_same_bits(got[field], expected[field], f"{schedule} {field}\n{source}")


@pytest.mark.parametrize(("side", "skips"), [("exp(a)*sin(a)", True), ("2*a", False)])
def test_only_dear_sides_are_skipped(side, skips, tmp_path):
    program = tmp_path / "side.gstep"
    program.write_text(f"field a: f32[x]\nstep:\n    a = {side} if a > 1 else a\n")
    source = command("explain", program, "--shape", 100, "--steps", 1, "--device", "cpu", "--source").stdout
    assert ("if (any_cell(t" in source) == skips


@pytest.mark.parametrize("schedule", ["wavefront:depth=3", "pipeline:depth=5,team=2", "pointwise:depth=4"])
def test_a_field_that_is_only_shown_has_its_last_value(schedule):
    axes, shape = ("x", [300]) if "pipeline" in schedule else ("y, x", [9, 70])
    near = "a" if "pointwise" in schedule else f"a[{', '.join(['1'] * len(shape))}]"
    source = f"""
        field a, shown: f32[{axes}] edge
        scalar n = 0
        step:
            shown = sqrt(a)/(1 + a) + 1
            a = minimum({near} + 0.25, 1)
            n += 1
            until n == 11
    """
    inputs = {"a": np.random.default_rng(0).random(shape, "float32")}
    for steps in (2, 7, 20):
        expected = simulate(source, "reference", steps, inputs)
        assert_same_bits(simulate(source, "cpu", steps, inputs, schedule=schedule)["shown"], expected["shown"])
