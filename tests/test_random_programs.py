"""A quick set of random programs. docs/testing.md says how to run many."""

import collections

from .random_programs.suite import check_program, shortfalls


def test_reference_equals_numpy():
    for seed in [*range(400), 836, 936]:  # The last two draw a single number to reduce.
        check_program(seed, [])


def test_schedules_equal_the_reference(compiled_device):
    counts = collections.Counter()
    for seed in range(100 if compiled_device == "cpu" else 36):
        counts += check_program(seed, [compiled_device])
    assert min(count for key, count in counts.items() if key[2] == "deep") >= 8
    assert not shortfalls(counts), counts
