"""The nine workloads against their NumPy references, and under every schedule."""

import pytest

from harness import capi
from harness.workloads import Case, cg2d, fdtd2d, gray_scott, heat2d, heat3d, lbm2d, life, upwind1d, wave3d

from .support import assert_same_bits, blocked_schedules

GRIDS = {
    upwind1d: [(1,), (2,), (4099,)],
    heat2d: [(1, 1), (3, 2), (67, 259), (64, 256)],
    gray_scott: [(1, 1), (2, 3), (67, 259)],
    fdtd2d: [(1, 2), (131, 67)],
    life: [(2, 1), (67, 131)],
    lbm2d: [(1, 3), (35, 67)],
    heat3d: [(1, 2, 3), (19, 21, 35)],
    wave3d: [(2, 9, 1), (19, 21, 35)],
}
CASES = [
    Case(step, shape, "uint8" if step is life else "float32", 11) for step, shapes in GRIDS.items() for shape in shapes
]
CASES.append(Case(heat2d, (67, 131), "float64", 11))


def results(case, device, **options):
    simulation = capi.Simulation(capi.example(case.program), device, case.named(case.start()), **options)
    simulation.run(case.steps)
    return simulation.results()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_strict_results_equal_numpy(case, device):
    got = results(case, device, strict=True)
    for name, expected in case.named(case.advance(case.start(), case.steps)).items():
        assert_same_bits(got[name], expected, name)


@pytest.mark.parametrize("case", [case for case in CASES if min(case.shape) > 9], ids=lambda case: case.name)
def test_every_schedule_gives_the_same_bits(case, compiled_device):
    expected = results(case, "reference")
    blocked = [f"{name}:depth=3" for name in blocked_schedules(compiled_device, len(case.shape))]
    if case.step is wave3d:  # Its halo is too wide for most tiles.
        blocked = [blocked[-1].replace("3", "1")]
    for schedule in ["plain", *blocked]:
        got = results(case, compiled_device, schedule=schedule)
        for name in expected:
            assert_same_bits(got[name], expected[name], f"{schedule}: {name}")


@pytest.mark.parametrize("shape", [(3, 5), (67, 131)])
def test_conjugate_gradients(shape, device):
    case = Case(cg2d, shape, "float64", 5)
    expected = case.advance(case.start(), case.steps)[0]
    assert abs(results(case, device, strict=True)["x"] - expected).max() <= 1e-10 * abs(expected).max()


@pytest.mark.parametrize(
    "case",
    [
        Case(upwind1d, (300001,), steps=700),
        Case(heat2d, (1023, 1537), steps=101),
        Case(gray_scott, (2100, 2300), steps=37),
    ],
    ids=lambda case: case.name,
)
def test_large_grids_are_blocked_by_default(case, fast_device):
    simulation = capi.Simulation(capi.example(case.program), fast_device, case.named(case.start()))
    report = simulation.run(case.steps)
    assert report.schedule != b"plain" and report.depth >= 4
    for name, expected in results(case, fast_device, schedule="plain").items():
        assert_same_bits(simulation[name], expected, name)


@pytest.mark.parametrize(("program", "shape"), [("heat3d", (512, 512, 512)), ("lbm2d", (2048, 2048))])
def test_grids_far_beyond_the_cache_are_blocked_on_any_cpu(program, shape):
    assert capi.example(program).explain("cpu", 120, shape=shape)["schedule"] == "wavefront"
