"""These tests import the package from the build folder."""

import gc
import sys

import pytest

from harness import capi

sys.path.insert(0, str(capi.BUILD / "python"))


@pytest.fixture(autouse=True)
def nothing_is_left_alive():
    import gridstep as gs

    def live():
        usage = gs.usage()
        return usage.arrays, usage.programs, usage.operators, usage.simulations, usage.queues, usage.user_kernels

    before = live()
    yield
    if live() != before:
        gc.collect()
    assert all(now <= earlier for now, earlier in zip(live(), before))
