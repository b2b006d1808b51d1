"""Helpers for the tests."""

import numpy as np


def assert_same_bits(got, expected, label=""):
    """NaN payloads aside."""
    got, expected = np.asarray(got), np.asarray(expected)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype), f"{label}: {got.dtype}{got.shape}, not {expected.dtype}{expected.shape}"
    differs = got != expected
    if got.dtype.kind == "f":
        differs = (differs | (np.signbit(got) != np.signbit(expected))) & ~(np.isnan(got) & np.isnan(expected))
    if differs.any():
        first = tuple(int(index) for index in np.argwhere(differs)[0]) if got.ndim else ()
        raise AssertionError(f"{label}: {differs.sum()} of {got.size} differ; at {first}, {got[first]!r} is not {expected[first]!r}")
