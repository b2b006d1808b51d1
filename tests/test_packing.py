"""Steps on small whole numbers, which a stream or a wavefront takes two or four cells at a time."""

import numpy as np
import pytest

from harness import capi

from .support import assert_same_bits, simulate

PROGRAMS = {
    "walls": """
field c: u8[y: reflect, x: (constant(200), symmetric)]
step:
    c[1:, :-3] = u8(3*c[-1, 1] + c[0, -2] + (c[1, 0] >> 2) + xor(c, 77))
    c[:, 9] = c[0, 1]
""",
    "wrapping": """
field c: u8[y: constant(250), x: (edge, constant(3))]
field d: bool[y, x]
step:
    let n = u8(sum([c[j, i] for j in [-1, 0, 1] for i in [-2, 0, 1]]) + (c >> 3) + 77)
    c[:, 2:-1], d = n if n < 200 or d else minimum(c, n), n <= c
""",
    "choices": """
field c: u8[y, x] periodic
field d: bool[y, x] periodic
step:
    let n = c[0, 1] + c[-1, -1]*100 + d[1, 0]
    c, d = u8(n) if d and n != 7 else maximum(c[1, 0], u8(c & 15 | 32)), xor(d[0, -1], n < 9000) or n <= c[0, 1]
    c = u8(c + u8(step))
""",
}


@pytest.mark.parametrize("shape", [(21, 300), (9, 131)])
@pytest.mark.parametrize("name", PROGRAMS)
def test_packed_cells_equal_the_reference(name, shape, compiled_device):
    rng, program = np.random.default_rng(1), capi.Program(PROGRAMS[name])
    inputs = {"c": rng.integers(0, 256, shape, "uint8"), "d": rng.random(shape) < 0.5}
    inputs = {name: values for name, values in inputs.items() if name in program.symbols}
    on_cpu = compiled_device == "cpu"
    schedule = "wavefront:depth=3,patch=2x7,team=2x1" if on_cpu else "stream:depth=3,patch=1x4,team=2x32"
    cells = 4 if on_cpu and name == "wrapping" else 2
    assert f"for {cells} cells" in program.explain(compiled_device, 7, shape=shape, schedule=schedule)["plan"]
    expected = simulate(PROGRAMS[name], "reference", 7, inputs)
    got = simulate(PROGRAMS[name], compiled_device, 7, inputs, schedule=schedule)
    for field in inputs:
        assert_same_bits(got[field], expected[field], field)


def test_a_sum_that_could_carry_is_not_packed():
    program = capi.Program("field c: u8[y, x] periodic\nstep:\n    c = u8((c[0, 1]*130) >> 8)\n")
    assert "for 1 cell;" in program.explain("opencl", 7, shape=(21, 300), schedule="stream")["plan"]
