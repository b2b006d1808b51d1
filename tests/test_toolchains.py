"""The generated code under other compilers and checkers."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from bench.cases import CASES
from harness import capi
from harness.examples import EXAMPLES

from .support import assert_same_bits, command, oclgrind_settings, require_tool, unsanitized

MIXED = """
field u: f32[y: periodic, x: (reflect, constant(1))]
init: u = uniform()
step:
    u[:, 1:] = 0.25*(u[-1, 0] + u[1, 1] + (u*u)[0, -2])
    record total = sum(u > 0.1) every 4
    record rows = max(u, x) every 4
"""


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_workloads_compile_for_sm_90_without_spills(case):
    real = "float64" if case.dtype == "float64" else None
    assert capi.example(case.program).explain("sm_90", case.steps, shape=case.shape, real=real)["spill_bytes"] == 0


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples_compile_for_sm_75(name):
    program = capi.example(name)
    rank = next(
        capi.library.gstep_program_symbol(program, i)[0].axes
        for i, (kind, _) in enumerate(program.symbols.values())
        if kind == capi.FIELD
    )
    assert program.explain("sm_75", 100, shape=[200] * rank)["spill_bytes"] >= 0


@unsanitized
@pytest.mark.parametrize(
    "schedule", ["plain", "tiles:depth=2,patch=2x1,team=8x32", "stream:depth=2,patch=1x1,team=2x256"]
)
def test_oclgrind_finds_no_race_or_stray_access(schedule, tmp_path):
    environment = oclgrind_settings()
    (tmp_path / "p.gstep").write_text(MIXED)
    arguments = "run", tmp_path / "p.gstep", "--shape", "21x45", "--steps", "5"
    command(*arguments, "--device", "reference", "-o", tmp_path / "expected.npz")
    assert "Oclgrind" in command("devices", environment=environment).stdout
    arguments += "--device", "opencl", "--schedule", schedule, "-o", tmp_path / "got.npz"
    assert command(*arguments, environment=environment).stderr == ""
    for name, expected in np.load(tmp_path / "expected.npz").items():
        assert_same_bits(np.load(tmp_path / "got.npz")[name], expected, name)


@unsanitized
@pytest.mark.parametrize(
    "environment",
    [{"GRIDSTEP_CC": "clang-22"}, {"GRIDSTEP_VECTOR_BITS": "256"}, {"GRIDSTEP_VECTOR_BITS": "128"}],
    ids=str,
)
def test_other_compilers_and_vector_widths(environment):
    require_tool(environment.get("GRIDSTEP_CC", "cc"))
    if "GRIDSTEP_VECTOR_BITS" in environment and platform.machine() != "x86_64":
        pytest.skip("only x86-64 has several widths")
    script = (
        "from tests.random_programs.suite import check_program\nfor seed in range(14): check_program(seed, ['cpu'])"
    )
    subprocess.run([sys.executable, "-c", script], env=os.environ | environment, cwd=capi.ROOT, check=True)


def test_opencl_device_without_f64():
    environment = {"GRIDSTEP_OPENCL_NO_F64": "1"}
    arguments = "run", "examples/gray_scott.gstep", "--shape", "8x8", "--steps", 1, "--device", "opencl"
    command(*arguments, environment=environment)
    assert "this device has no f64" in command(*arguments, "--real", "f64", status=1, environment=environment).stderr
