"""A CPU's plain pass leaves out the tests of walls, regions and points wherever they all have their usual answer."""

import numpy as np
import pytest

from .support import assert_same_bits, simulate

# The shifted reads of `a` move its tests, also across a periodic seam.
SOURCE = """
    param top = 0, bottom = 1, left = 0, right = 1, row = 0, column = 0
    field a, b: f32[z, y, x] {rule}
    step:
        a[:, top:bottom, left:right] = 2*a + b[0, 1, -2]
        a(1, row, column) += 5
        a[-1, :, :] = 3
        b[:, :, 1:-11] = a[0, 0, 9] - a[1, -1, -3] + b[-1, 0, 0]/4
"""


@pytest.mark.parametrize("rule", ["periodic", "constant(7)", "reflect"])
@pytest.mark.parametrize("shape", [(8, 37, 150), (8, 19, 2100)], ids=["tasks start within rows", "several bands"])
def test_regions_and_points_act_wherever_they_lie(rule, shape):
    source, rng = SOURCE.format(rule=rule), np.random.default_rng(0)
    for _ in range(6):
        (top, bottom), (left, right) = (np.sort(rng.integers(size + 1, size=2)).tolist() for size in shape[1:])
        row, column = (int(rng.integers(size)) for size in shape[1:])
        places = {"top": top, "bottom": bottom, "left": left, "right": right, "row": row, "column": column}
        inputs = {name: rng.random(shape, "float32") for name in "ab"} | places
        expected, got = simulate(source, "reference", 1, inputs), simulate(source, "cpu", 1, inputs, schedule="plain")
        for field in "ab":
            assert_same_bits(got[field], expected[field], f"{field} with {places}")
