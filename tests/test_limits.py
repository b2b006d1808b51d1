"""Programs at and past the stated limits, and the memory that runs take."""

import os
import subprocess
import sys

import numpy as np
import pytest

from harness import capi, large_programs

from .support import assert_same_bits, command, is_sanitized, simulate, unsanitized

PAST_LIMITS = large_programs.past_limits()


def peak_bytes(*arguments):
    """A small process stands between, since a child's peak starts at the size of the process that forked it."""
    script = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    output = subprocess.run(
        [sys.executable, "-S", "-c", script, capi.BUILD / "gridstep", *map(str, arguments)],
        capture_output=True,
        cwd=capi.ROOT,
        check=True,
    )
    return 1024 * int(output.stdout.split()[-1])


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_program_past_a_limit_is_refused(name, tmp_path):
    source, words = PAST_LIMITS[name]
    (tmp_path / "p.gstep").write_text(source)
    arguments = "run", tmp_path / "p.gstep", "--shape", 9, "--steps", 1, "--device", "cpu"
    assert words in command(*arguments, status=2).stderr
    assert is_sanitized() or peak_bytes(*arguments) < 200e6


def test_shared_subexpressions_are_computed_once(device):
    doublings = "".join(f"    let a{i + 1} = a{i} + a{i}\n" for i in range(40))
    assert (
        simulate(f"field u: f64[x]\nstep:\n    let a0 = u + 1\n{doublings}    u = a40", device, shape=[1])["u"] == 2**40
    )


def test_sum_of_many_arrays(fast_device):
    f = np.arange(600, dtype=np.float32)[:, None].repeat(3, 1)
    assert set(simulate("field f[600], total: f32[x]\nstep: total = sum(f)", fast_device, 1, {"f": f})["total"]) == {
        599 * 300
    }


def test_runge_kutta_stages_do_not_multiply(compiled_device):
    program, inputs = (
        capi.Program(large_programs.RUNGE_KUTTA),
        {"u": np.random.default_rng(0).random((9, 10, 21), np.float32)},
    )
    assert len(program.explain(compiled_device, 2, shape=(9, 10, 21), schedule="plain")["source"]) < 100000
    assert_same_bits(
        simulate(large_programs.RUNGE_KUTTA, compiled_device, 2, inputs)["u"],
        simulate(large_programs.RUNGE_KUTTA, "reference", 2, inputs)["u"],
    )


def test_sizes_share_a_few_kernels():
    program = capi.example("operator_chain")
    assert len({program.explain("cpu", 1, shape=[size])["source"] for size in range(1, 200000, 997)}) <= 4


@unsanitized
def test_memory_is_two_copies_of_written_fields_and_one_of_the_rest(tmp_path):
    field = np.zeros((200, 250, 250), np.float32)
    np.save(tmp_path / "in.npy", field)
    arguments = (
        "run",
        "examples/wave3d.gstep",
        *(f"{name}={tmp_path}/in.npy" for name in ("u", "before", "speed")),
        "--device",
        "cpu",
        "--threads",
        2,
        "-o",
        f"u={tmp_path}/u.npy",
    )
    peaks = [peak_bytes(*arguments, "--steps", steps) for steps in (4, 60)]
    assert 3 * field.nbytes < min(peaks) and max(peaks) < 5 * field.nbytes + 45e6


@pytest.mark.skipif("GRIDSTEP_TEST_HUGE" not in os.environ, reason="needs 9 GB; set GRIDSTEP_TEST_HUGE")
def test_more_than_2_to_the_32_cells(fast_device):
    source = "field c: u8[x] periodic\nstep:\n  c = u8(c[1] + 1 + (x == 2**32))\n  record sums = sum(c) every 3"
    assert simulate(source, fast_device, 3, shape=[2**32 + 1])["sums"].tolist() == [3 * (2**32 + 1) + 3]
