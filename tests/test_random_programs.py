"""A quick set of random programs. docs/testing.md says how to run many."""

import collections

import pytest

from harness import capi

from .random_programs.programs import RandomProgram
from .random_programs.suite import check_program, shortfalls
from .support import is_sanitized


def test_reference_equals_numpy():
    draw_one_number_to_reduce = [836, 936, 1024]
    for seed in [*range(40 if is_sanitized() else 300), *draw_one_number_to_reduce]:
        check_program(seed, [])


def test_schedules_equal_the_reference(compiled_device):
    counts = collections.Counter()
    for seed in range(60 if compiled_device == "cpu" else 16):
        counts += check_program(seed, [compiled_device])
    assert min(count for key, count in counts.items() if key[2] == "deep") >= 4
    assert not shortfalls(counts), counts


def test_a_forced_team_that_would_overflow_a_drivers_stack_is_declined():
    case, schedule = RandomProgram(1205), "stream:depth=5,patch=1x4x4,team=2x16x16"
    with pytest.raises(capi.Error, match="whose cells fit in a block"):
        capi.Program(case.source).explain("opencl", 10, shape=case.shape, schedule=schedule)
