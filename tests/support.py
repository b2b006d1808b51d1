"""Helpers for the tests."""

import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import numpy as np
import pytest

from harness import capi


def assert_same_bits(got, expected, label=""):
    """NaN payloads aside."""
    got, expected = np.asarray(got), np.asarray(expected)
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype), (
        f"{label}: {got.dtype}{got.shape}, not {expected.dtype}{expected.shape}"
    )
    differs = got != expected
    if got.dtype.kind == "f":
        differs = (differs | (np.signbit(got) != np.signbit(expected))) & ~(np.isnan(got) & np.isnan(expected))
    if differs.any():
        first = tuple(int(index) for index in np.argwhere(differs)[0]) if got.ndim else ()
        raise AssertionError(
            f"{label}: {differs.sum()} of {got.size} differ; at {first}, {got[first]!r} is not {expected[first]!r}"
        )


def blocked_schedules(device, rank):
    if device == "reference":
        return []
    if device == "cpu":
        return ["pipeline" if rank == 1 else "wavefront"]
    return ["tiles"] if rank == 1 else ["tiles", "stream"]


def simulate(source, device="reference", steps=1, inputs=None, **options):
    simulation = capi.Simulation(capi.Program(textwrap.dedent(source)), device, inputs, **options)
    simulation.run(steps)
    return simulation


def evaluate(expressions, device="reference", declarations="", inputs=None, **options):
    """The value of each expression in every cell of a 1-D grid, with the type that it has."""
    records = "".join(f"    record r{i} = ({text})[:]\n" for i, text in enumerate(expressions))
    simulation = simulate(f"{textwrap.dedent(declarations)}\nstep:\n{records}", device, 1, inputs, **options)
    return [simulation[f"r{i}"][0] for i in range(len(expressions))]


def command(*arguments, status=0, environment=None, **settings):
    """Runs `gridstep`, and checks its exit status."""
    settings = {"capture_output": True, "text": True, "errors": "replace", "cwd": capi.ROOT} | settings
    result = subprocess.run(
        [capi.BUILD / "gridstep", *map(str, arguments)], env=os.environ | (environment or {}), check=False, **settings
    )
    assert result.returncode == status, result.stderr
    return result


def output_of(*arguments, **settings):
    result = subprocess.run(list(map(str, arguments)), capture_output=True, text=True, check=False, **settings)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def require_tool(name):
    """`make test` installs them all, but a GPU machine may have no way to."""
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")


def oclgrind_settings():
    require_tool("oclgrind")
    library = next(Path("/usr/lib").glob("oclgrind/liboclgrind-rt-icd.so"))
    return {"OCL_ICD_VENDORS": str(library), "OCLGRIND_DATA_RACES": "1"}


def is_sanitized():
    return "GRIDSTEP_SANITIZE:STRING=address" in (capi.BUILD / "CMakeCache.txt").read_text()


unsanitized = pytest.mark.skipif(is_sanitized(), reason="the sanitizers would add nothing, or distort what it measures")
