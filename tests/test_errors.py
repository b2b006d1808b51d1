"""A bad program is refused with its line, its column and a remedy."""

import numpy as np
import pytest

from harness import capi

from .support import command, simulate

HEADER = "param n = 2\nfield u, f[2]: f32[x] edge\nfield bare, count: i32[x]\ntable w: f32[k]\nscalar t = 0.0\n"

# `@` marks where the caret must be.
STATEMENTS = {
    "u = @nosuch": "`nosuch` is not declared",
    "u = @cuont": "Did you mean `count`?",
    "u = u @^ 2": "Write `**`",
    "u = u < 1 @& u > 0": "Add parentheses",
    "u = @2x": "not a number",
    "u = @(u + 1": "never closed",
    "u = np@.exp(u)": "no attributes",
    "u = u@.*u": "take no dot",
    "u = u[@..., 0]": "there is no `...`",
    "u = @roll(u, 1)": "is `u[-1, 0]`",
    "u = @arctan2(u, 1)": "`atan2`",
    "@u[u > 1] = 1": "if mask else u",
    "for q in range(@n): u = 1": "`repeat n:`",
    "u = u @× 2": "no meaning here",
    "u = u +@": "expected a value",
    "@if u > 0: u = 1": "no `if` statement",
    "@u[1] = 0": "is a shift",
    "u[1:] = @u[:-1]": "a region can only be",
    "u = @u[1, 0]": "needs 1 entry, not 2",
    "u = u[@n]": "must be a constant",
    "u = u[@0.5]": "must be an integer",
    "u = u[@2000000]": "more than 1000000 cells away",
    "u[@step:] = 0": "cannot change during a run",
    "u, @u = 1, 2": "written twice",
    "u, count @= 1": "2 targets on the left",
    "@n = 1": "cannot be written",
    "@new = 1": "let new = ...",
    "let @u = 1": "already declared",
    "count @= u": "Cast it with `i32(...)`",
    "count @= i64(count)": "i64 does not convert to i32",
    "count = count @+ 3000000000": "does not fit in i32",
    "u @= 1e60": "does not fit in f32",
    "u = 1 if @count else 0": "must be a bool",
    "u = u @<< 1": "needs integers",
    "u = f @+ 1": "a list cannot be used as a number",
    "u = f[@2]": "has no item 2",
    "u @= w": "can only be read at a position",
    "u = w(@count)": "no boundary rule",
    "u = (@u)(0, 1)": "needs 1 entry",
    "u = @sqrt(u, u)": "takes 1 argument, not 2",
    "u = max(u, @0)": "use `minimum` or `maximum`",
    "t @= u": "cannot hold an array",
    "t = @sum(t)": "this is one number",
    "for q in @n: u = 1": "needs a list",
    "u = sum([1 for q in range(2) if u @> 0])": "filter must be a constant",
    "until u @> 0": "one condition for the whole grid",
    "@until t > 0; u = 1": "last line",
    "repeat 2: @record r = t": "directly in `step:`",
    "record r = @u": "this is a whole array",
    "record @u = t": "already declared",
    "@return u": "belongs in a def",
}
DECLARATIONS = {
    "field v: @float[x]": "is not a type",
    "field v: f32[@y]": "All fields name the same axes",
    "field v: f32[x] @wrap": "not a boundary rule",
    "field v: f32[x] constant(@x)": "cannot vary",
    "table v: f32[a, b, c, @d]": "at most 3 axes",
    "param @nx = 100": "the size of an axis",
    "param a = @n": "must be a constant",
    "let a = @u": "only inside `init:` and `step:`",
    "def twice(a) = 2*@twice(a)\nstep: u = twice(u)": "`twice` is not declared",
    "def early() = @late\nparam late = 1\nstep: u = early()": "`late` is not declared",
    "assert x @> 0": "parameters and sizes",
    "@u = 1": "Statements go under `step:`",
    "step:\n@u = 1": "Indent the block",
    "step:\n    u = 1\n  @u = 2": "matches no outer block",
    "step: u = 1\n@step: u = 2": "already one",
}
# These depend on sizes or parameters, so they come before the first step.
RUNS = {
    "@bare = bare[1]": "reads `bare` outside the grid along `x`",
    "@u = bare[-1] if x > 0 else 0": "reads `bare` outside the grid",
    "@bare[1:] = (bare[1] - bare)[-1] + bare[1]": "reads `bare` outside the grid",
    "t = @sum(bare[1])": "reads `bare` outside the grid",
    "@u = w(x)": "reads `w` past its end",
    "u = w(@n)": "this position is outside `w`",
    "u(@-1) = 0": "outside the grid's axis `x`",
    "u[::@-1] = 0": "step must be positive",
    "t = @max(u[9:])": "no cells to choose from",
    "repeat @-n: u = 1": "is negative",
    "record r = t every @0": "less than 1",
}
CASES = {f"step:\n    {text}": words for text, words in (STATEMENTS | RUNS).items()} | DECLARATIONS


@pytest.mark.parametrize("marked", CASES)
def test_error_points_at_the_cause(marked):
    source = HEADER + marked + "\n"
    before = source[: source.index("@")].split("\n")
    source = source.replace("@", "")
    with pytest.raises(capi.Error) as raised:
        simulate(source, shape=[5], inputs={"w": np.zeros(2, np.float32)})
    cause, line, caret, remedy = str(raised.value).split("\n")
    assert raised.value.status == capi.SOURCE and CASES[marked] in cause + remedy
    assert cause.startswith(f"test.gstep:{len(before)}:{len(before[-1]) + 1}: ")
    assert line == "    " + source.split("\n")[len(before) - 1] and caret == " " * (4 + len(before[-1])) + "^"
    assert remedy.endswith((".", "?"))


def test_periodic_belongs_to_the_axis():
    assert simulate("field a: f32[x]\nfield b: f32[x] periodic\nstep: b = a[1]", inputs={"a": np.float32([1, 2])})[
        "b"
    ].tolist() == [2, 1]
    with pytest.raises(capi.Error, match="holds for every field"):
        capi.Program("field a: f32[x] edge\nfield b: f32[x] periodic")


def test_constant_too_large_for_f32_suits_f64():
    assert simulate("field u: real[x]\nstep: u = 1e60", shape=[1], real="float64")["u"] == 1e60


def test_text_stays_text():
    with pytest.raises(capi.Error, match=r'%s%n \*/ "\$T'):
        simulate("field main, int, RUN: f32[x]\nassert nx > 1, '%s%n */ \"$T'", "cpu", shape=[1])
    assert simulate("field main, int, RUN: f32[x]\nstep: main, int = RUN + 1, 2", "cpu", shape=[1])["main"] == 1


def test_forced_schedule_that_declines():
    with pytest.raises(capi.Error, match="pipeline schedule declines this program: a reduction"):
        simulate("field u: f32[x]\nfield v: f32[x]\nstep: u += 1; v = u/sum(u)", "cpu", shape=[9], schedule="pipeline")
    with pytest.raises(capi.Error, match="tiles schedule declines this program: it runs only on a GPU"):
        simulate("field u: f32[x]\nstep: u += 1", "cpu", shape=[9], schedule="tiles")


def test_first_nonfinite_value_is_located(tmp_path):
    program = tmp_path / "p.gstep"
    program.write_text(
        "field u, v: f32[y, x] edge\ninit: u = 9 - x*y\nstep:\n    u -= 1\n    v = 1/(u + v*0)\n    v = 0\n"
    )
    message = command("run", program, "--shape", "3x4", "--steps", 10, "--stop-at-nonfinite", status=1).stderr
    assert message.startswith(
        f"{program}:5:5: in step 3 `v` becomes infinite at y = 2, x = 3\n        v = 1/(u + v*0)\n"
    )
    message = command("run", program, "v=nan", "--shape", "3x4", "--steps", 10, "--stop-at-nonfinite", status=1).stderr
    assert "at the start `v` is NaN at y = 0, x = 0" in message
    command("run", program, "--shape", "3x4", "--steps", 2, "--stop-at-nonfinite")
    assert (
        "only the reference device"
        in command(
            "run", program, "--shape", "3x4", "--steps", 2, "--stop-at-nonfinite", "--device", "cpu", status=2
        ).stderr
    )
