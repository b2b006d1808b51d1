"""The steps that the benchmark's peers run are those of their programs, and its check notices one that is not."""

import numpy as np
import pytest

from bench.cases import CASES, GROUPS
from bench.ours import Mismatch, gridstep
from harness import capi
from harness.case import Case
from harness.library import Lib

# The grid and the steps, where the default ones do not suit the program.
SMALL = {
    "cavity": ((9, 11), 50),
    "elastic2d": ((45, 50), 40),
    "ising": ((96, 128), 40),
    "lbm_cylinder": ((44, 30), 100),
    "lorenz": ((37,), 200),
    "mandelbrot": ((13, 18), 128),
    "sandpile": ((13, 18), 400),
    "seismic3d": ((12, 9, 14), 170),
    "sod": ((37,), 200),
    "sor": ((13, 13), 400),
    "spots": ((44, 47), 100),
}
GRIDS = {1: (37,), 2: (13, 18), 3: (9, 10, 11)}


def small(case):
    shape, steps = SMALL.get(case.program, (GRIDS[len(case.shape)], min(case.steps, max(7, 2 * case.workload.every))))
    return Case(case.step, shape, case.dtype.replace("float32", "float64"), steps)


SMALL_CASES = {case.program: small(case) for group in GROUPS.values() for case in group}


@pytest.mark.parametrize("style", ["slice", "roll"])
@pytest.mark.parametrize("case", SMALL_CASES.values(), ids=SMALL_CASES)
def test_numpy_step_agrees_with_gridstep(case, style):
    start = case.start()
    got = case.results(*case.run(Lib(np, style), start, case.steps))
    simulation = case.simulation("reference", case.named(start))
    simulation.resume(0)
    simulation.run(case.steps)
    records = {name for name, (kind, _) in simulation.program.symbols.items() if kind == capi.RECORD}
    assert records <= got.keys()
    for name in records if case.workload.is_random else got:
        expected = simulation[name].astype(float)
        tolerance = 0.05 if case.workload.is_random else 1e-5 if got[name].dtype == "float32" else 1e-9
        slack = 1 if name == "image" else 1e-12 + tolerance * abs(expected).max()  # A pixel may round either way.
        assert np.shape(got[name])[:1] == expected.shape[:1] and abs(got[name] - expected).max() <= slack, name


def test_every_example_is_a_case():
    assert {path.stem for path in (capi.ROOT / "examples").glob("*.gstep")} <= SMALL_CASES.keys()
    assert len(CASES) == 16


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("u", lambda a: 1.02 * a),
        ("u", lambda a: a * np.nan),
        ("error", lambda a: 1.02 * a),
        ("error", lambda a: a[:-1]),
    ],
)
def test_a_wrong_peer_is_refused(name, spoil):
    case = SMALL_CASES["sor"]
    ours = gridstep(case, "reference", case.named(case.start()))
    got = case.results(*case.run(Lib(np), case.start(), case.steps))
    ours.check(got)
    assert ours.steps < case.steps
    with pytest.raises(Mismatch):
        ours.check(got | {name: spoil(got[name])})
