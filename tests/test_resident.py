"""The resident schedule, which only CUDA has."""

import numpy as np
import pytest

from harness import capi

from .conftest import DEVICES, available
from .support import assert_same_bits, simulate

NESTED = """
field u: u32[x] periodic
scalar turns = 0
init: u = u32(x)
step:
    u = 3*u + u[1]
    repeat 3:
        repeat 2:
            u += u[-1] >> 1
        turns += 1
        until max(u) % 4 == 0
    record middle = u(5)
"""


@pytest.fixture
def cuda():
    if "cuda" not in DEVICES:
        pytest.skip("cuda is not among GRIDSTEP_TEST_DEVICES")
    return available("cuda")


def run_example(name, device, shape, runs, **options):
    inputs = {"r": np.random.default_rng(0).random(shape)} if name == "cg2d" else {}
    simulation = capi.Simulation(capi.example(name), device, inputs, shape=shape, **options)
    reports = [simulation.run(steps) for steps in runs]
    return simulation.results(), reports[-1].schedule.decode()


def assert_same_results(got, expected):
    for name in expected:
        assert_same_bits(got[name], expected[name], name)


@pytest.mark.parametrize(("name", "shape", "steps"), [("cavity", (41, 41), 3), ("sor", (65, 65), 45)])
def test_loops_walls_and_maxima_equal_the_reference(name, shape, steps, cuda):
    got, schedule = run_example(name, cuda, shape, [steps], schedule="resident")
    assert schedule == "resident"
    expected = run_example(name, cuda if name == "sor" else "reference", shape, [steps], schedule="plain")[0]  # `sin`
    assert_same_results(got, expected)


@pytest.mark.parametrize("shape", [(20, 30), (130, 100)])
def test_float_sums_have_one_order_in_every_schedule_and_length_of_run(shape, cuda):
    got, schedule = run_example("cg2d", cuda, shape, [12])
    assert schedule == "resident"
    assert_same_results(got, run_example("cg2d", cuda, shape, [12], schedule="plain")[0])
    assert_same_results(got, run_example("cg2d", cuda, shape, [1, 11])[0])


def test_fields_parked_in_shared_memory(cuda):
    options = {"shape": (200, 150), "schedule": "resident:depth=2,patch=10x4,team=8x32"}
    assert "HELD1(cx) PARKED" in capi.example("cg2d").explain(cuda, 5, real="float64", **options)["source"]
    got = run_example("cg2d", cuda, runs=[5], **options)[0]
    expected = run_example("cg2d", "reference", options["shape"], [5])[0]
    for name in "xrp":
        np.testing.assert_allclose(got[name], expected[name], rtol=0, atol=1e-9)


def test_a_launch_can_pause_in_any_loop(cuda):
    """The run has many more turns than one launch takes."""
    got = simulate(NESTED, cuda, 6000, shape=[20], schedule="resident:patch=1,team=32")
    assert_same_results(got.results(), simulate(NESTED, "cpu", 6000, shape=[20]).results())


@pytest.mark.parametrize(
    ("name", "shape", "reason"),
    [
        ("heat2d", (8192, 8192), "does not fit on the chip"),
        ("semi_lagrangian", (64, 64), "reads a position in a field that it writes"),
    ],
)
def test_declining_gives_the_reason(name, shape, reason):
    with pytest.raises(capi.Error, match=reason):
        capi.example(name).explain("sm_90", 100, shape=shape, schedule="resident")
