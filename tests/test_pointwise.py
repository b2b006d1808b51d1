"""Steps in which no cell reads another: the CPU's schedule for them, and a GPU's tiles that come to rest."""

import numpy as np
import pytest

from harness import capi

from .support import assert_same_bits, simulate

PROGRAMS = {
    "comes to rest": """
field a: f32[AXES]
field n: i32[AXES]
step:
    let goes_on = a < 40 and n < x + 9
    a, n = 1.25*a + 0.01 if goes_on else a, n + goes_on
""",
    "rests until a later step": """
field a: f32[AXES]
field n: i32[AXES]
step:
    a = a + 1 if step % 11 == 10 else a
    n[REGION] += step == 19
""",
    "only the sign of zero changes": """
field a: f64[AXES]
step:
    a = -(0*a) if a < 1 else a
""",
    "comes to rest, with a field that is only written": """
field a, c: f32[AXES]
step:
    c = sqrt(a)/(1 + a)
    a = 2*a + 1 if a < 500 else a
""",
    "hands values on after the rest have settled": """
field a, b, c, d: f32[AXES]
step:
    a, b, c, d = 2*a + 1 if a < 500 else a, a, b, c
""",
    "swaps, with a field that is only written": """
field a, b: f32[AXES]
field c: u8[AXES]
field d: bool[AXES]
step:
    a, b = b, a
    c, d = u8(100*a + COORDINATES), xor(d, a > 0.5)
""",
    "draws and looks up": """
field a: f64[AXES]
table rate: f64[k] periodic
scalar t = 0.0
step:
    a += rate(x)*uniform() + t
    t += 0.5
    record top = max(a) every 9
""",
}


@pytest.mark.parametrize("shape", [(5003,), (37, 45), (3, 5, 2)])
@pytest.mark.parametrize("name", PROGRAMS)
def test_pointwise_equals_the_reference(name, shape, compiled_device):
    axes = "zyx"[-len(shape) :]
    source = PROGRAMS[name].replace("AXES", ", ".join(axes)).replace("COORDINATES", " + ".join(axes))
    source = source.replace("REGION", ", ".join(["1:"] * len(shape)))
    rng = np.random.default_rng(1)
    inputs = {"a": rng.random(shape, "float64" if "f64" in source else "float32")}
    inputs |= {"rate": rng.random(7)} if "rate" in source else {}
    schedule = ("pointwise" if compiled_device == "cpu" else "tiles") + (":depth=13" if len(shape) == 2 else "")
    expected = simulate(source, "reference", 30, inputs).results()
    got = simulate(source, compiled_device, 30, inputs, schedule=schedule).results()
    for field, values in expected.items():
        assert_same_bits(got[field], values, field)


def test_ensembles_get_it_by_default():
    program = capi.Program((capi.ROOT / "examples/lorenz.gstep").read_text())
    assert program.explain("cpu", 400, shape=[100000])["schedule"] == "pointwise"


def test_a_pass_over_a_large_grid_stays_short():
    program = capi.Program("field u: f32[y, x]\nstep: u = sin(u) + 0.7")
    small, large = (program.explain("cpu", 5000, shape=[size, size], threads=2)["depth"] for size in (100, 8192))
    assert small == 1024 and 4 <= large <= 32


@pytest.mark.parametrize(
    ("step", "reason"),
    [("u += u[1]", "a cell reads other cells"), ("u += 1\n    record r = u[:3]", "it records cells")],
)
def test_it_declines_other_steps(step, reason):
    with pytest.raises(capi.Error, match=f"pointwise schedule declines this program: {reason}"):
        simulate(f"field u: f32[x] periodic\nstep:\n    {step}\n", "cpu", shape=[9], schedule="pointwise")
