"""Long runs try other shapes, and remember the best."""

import numpy as np
import pytest

from harness import capi

from .support import assert_same_bits

SOURCE = """
field u: f32[y, x] periodic
init: u = uniform()
step:
    let mixed = 0.9*u + 0.05*(u[-1, 0] + u[0, 1])
    u = 3.99*mixed*(1 - mixed)
    record total = sum(u) every 1000
"""
SHAPE = (200, 300)


def has_lesson(cache):
    """Kernels are far larger. The cache is written on the thread that reports progress, so no file comes or goes."""
    return any(path.is_file() and path.stat().st_size < 100 for path in cache.glob("*"))


@pytest.fixture
def eager(monkeypatch, tmp_path):
    monkeypatch.setenv("GRIDSTEP_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("GRIDSTEP_TUNING", "1000")
    return tmp_path / "cache"


def test_trials_keep_the_bits_and_leave_a_lesson(eager, fast_device, monkeypatch):
    calls = iter(range(400))  # Twenty seconds.
    progress = capi.Progress(lambda *_: not has_lesson(eager) and next(calls, None) is not None)
    tuned = capi.Simulation(capi.Program(SOURCE), fast_device, shape=SHAPE, progress=progress)
    tuned.run(0)
    before = capi.library.gstep_get_usage().compilations
    tuned.run(10**12)
    assert has_lesson(eager)
    assert capi.library.gstep_get_usage().compilations - before >= 2
    monkeypatch.setenv("GRIDSTEP_TUNING", "0")
    untuned = capi.Simulation(capi.Program(SOURCE), fast_device, shape=SHAPE)
    untuned.run(int(tuned["step"]))
    assert np.ptp(untuned["u"]) > 0.1
    for name in "u", "total":
        assert_same_bits(tuned[name], untuned[name], name)


def test_a_run_of_a_second_compiles_once(monkeypatch, tmp_path):
    monkeypatch.setenv("GRIDSTEP_CACHE_DIR", str(tmp_path / "cache"))
    calls = iter(range(20))
    progress = capi.Progress(lambda *_: next(calls, None) is not None)
    simulation = capi.Simulation(capi.example("heat2d"), "cpu", shape=SHAPE, progress=progress)
    before = capi.library.gstep_get_usage().compilations
    assert simulation.run(10**12).cancelled
    assert capi.library.gstep_get_usage().compilations - before <= 1
