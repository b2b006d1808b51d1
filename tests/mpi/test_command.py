"""`gridstep-mpi run` writes what `gridstep run` does, and fails once for all ranks."""

import json
import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from harness import capi
from harness.ranks import mpirun
from tests.command_support import contents, wait_for
from tests.support import assert_same_bits, command, unsanitized

from .support import NO_LEAK_CHECK, on_ranks

COMMAND = capi.BUILD / "gridstep-mpi"
PROGRAM = """
param gain = 0.25
scalar peak = 0.0
field u: f32[y: periodic, x: reflect]
field f[2]: f64[y: periodic, x: edge]
field mask: bool[y, x]
field count: i32[y, x]
table weight: f32[y]
init:
    count += x + 100*y
step:
    u = gain*(u[-1, 0] + u[1, 1]) + weight(y)*uniform() if mask else u[0, -2]
    f = [f[1][1, 0] + u, f[0][0, -1]]
    peak = max(u)
    count += u > peak/2
    record probe = u(7, 9)
    record line = u[1::3, 4] every 2
"""
INPUTS = "u=u.npy f=f.npy mask=True count=count.npy weight=weight.npy gain=0.3 --seed 5 --device reference"


def run_on(ranks, folder, arguments, **settings):
    return on_ranks(ranks, COMMAND, "run", *arguments.split(), cwd=folder, **settings)


def run_alone(folder, arguments):
    return command("run", *arguments.split(), cwd=folder)


@pytest.fixture
def folder(tmp_path):
    """Of the fields, `u` is read with MPI-IO, and the others must be converted."""
    rng = np.random.default_rng(0)
    (tmp_path / "p.gstep").write_text(PROGRAM)
    np.save(tmp_path / "u", rng.random((13, 11), np.float32))
    np.save(tmp_path / "f", np.asfortranarray(rng.random((2, 13, 11))))
    np.save(tmp_path / "count", rng.integers(0, 9, (13, 11)).astype(">i2"))
    np.save(tmp_path / "weight", rng.random(13, np.float32))
    return tmp_path


def test_every_kind_of_output(folder):
    outputs = (
        "-o @/ -o @/all.npz -o u=@/u.png -o f[1,2::3,1:]=@/cut.csv -o u=@/u_{step}.npy -o u=@/s.pvd -o probe=@/p.csv"
    )
    arguments = f"p.gstep {INPUTS} --steps 9 --every 4 {outputs}"
    alone = run_alone(folder, arguments.replace("@", "alone")).stdout.splitlines()
    spread = run_on(6, folder, arguments.replace("@", "ranks") + " --cuts 3x2").stdout.splitlines()
    assert len(contents(folder / "alone")) > 15 and contents(folder / "ranks") == contents(folder / "alone")
    assert spread[1].startswith("6 ranks, cut 3x2: ")
    assert [line.replace("ranks/", "alone/") for line in spread[2:]] == alone[1:]


def test_a_checkpoint_resumes_on_other_ranks(folder):
    run_alone(folder, f"p.gstep {INPUTS} --steps 12 -o alone/")
    run_on(4, folder, f"p.gstep {INPUTS} --steps 5 --checkpoint saved.npz")
    resuming = "p.gstep --resume saved.npz --checkpoint saved.npz --device reference"
    report = json.loads(run_on(3, folder, f"{resuming} --steps 9 --halo-steps 2 --json").stdout)
    assert (report["steps"], report["ranks"], report["halo_steps"]) == (4, 3, 2)
    run_alone(folder, f"{resuming} --steps 12 -o resumed/")
    assert contents(folder / "resumed") == contents(folder / "alone")


def test_its_options_are_in_the_manuals():
    options = set(re.findall(r"--[a-z-]+", on_ranks(2, COMMAND, "--help").stdout))
    own = options - set(re.findall(r"--[a-z-]+", command("run", "--help").stdout))
    manuals = [(capi.ROOT / name).read_text().replace("\\-", "-") for name in ("docs/mpi.md", "cli/gridstep.1")]
    assert len(own) == 3 and all(option in manual for option in own for manual in manuals)


def test_slabs_thinner_than_the_halo(tmp_path):
    (tmp_path / "p.gstep").write_text("field u: i64[y, x] periodic\ninit: u = x + 10*y\nstep: u = 3*u[-4, 0] + u[4, 1]")
    arguments = "p.gstep --shape 10x10 --steps 7 --device reference -o"
    run_alone(tmp_path, f"{arguments} alone.npy")
    run_on(5, tmp_path, f"{arguments} ranks.npy --cuts 5x1 --halo-steps 3 --overlap on")
    assert_same_bits(np.load(tmp_path / "ranks.npy"), np.load(tmp_path / "alone.npy"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{capi.ROOT}/examples/semi_lagrangian.gstep --shape 32x32", "semi_lagrangian.gstep:10:"),
        (f"p.gstep {INPUTS} --cuts 2x2", "must multiply to the number of ranks, 3"),
        (f"p.gstep {INPUTS} --shape 13x12", "the grid is 13x12, but the data of `u` is 13x11"),
        ("missing.gstep", "cannot read missing.gstep"),
    ],
    ids=["far read", "cuts", "shapes", "no program"],
)
def test_a_refusal_is_said_once(folder, arguments, message):
    before = contents(folder)
    assert run_on(3, folder, f"{arguments} --steps 1 -o out/", status=2).stderr.count(message) == 1
    assert contents(folder) == before


def on_one_rank(setting):
    return "sh", "-c", f'[ "$OMPI_COMM_WORLD_RANK" = 1 ] && {setting}; exec "$@"', "sh", COMMAND


@pytest.mark.parametrize("program", ["heat2d.gstep --overlap on", "cg2d.gstep"])
def test_a_failure_on_one_rank_ends_all(tmp_path, program):
    """It comes in mid-run, since a step is compiled when it is first needed."""
    arguments = f"run {capi.ROOT}/examples/{program} --shape 64x64 --steps 1e15 --device cpu -o {tmp_path}/out/"
    compiler = tmp_path / "cc"
    compiler.write_text('#!/bin/sh\ncase "$*" in *-shared*) echo broken; exit 1;; esac\nexec cc "$@"\n')
    compiler.chmod(0o755)
    result = on_ranks(3, *on_one_rank(f"export GRIDSTEP_CC={compiler}"), *arguments.split(), status=1, seconds=60)
    assert result.stderr.count("gridstep: ") == 1 and "(on rank 1)" in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_write_that_fails_on_one_rank_keeps_the_old_file(tmp_path):
    (tmp_path / "u.npy").write_text("old")
    arguments = f"run {capi.ROOT}/examples/heat2d.gstep --shape 4096x2048 --steps 0 --device reference -o u.npy"
    result = on_ranks(2, *on_one_rank("ulimit -f 40000"), *arguments.split(), status=1, seconds=60, cwd=tmp_path)
    assert result.stderr.count("u.npy was not saved") == 1
    assert contents(tmp_path) == {Path("u.npy"): b"old"}


def test_a_signal_to_every_rank_leaves_a_checkpoint(folder):
    arguments = f"run p.gstep {INPUTS} --steps 1e15 --checkpoint saved.npz -o u=u_{{step}}.npy --every 1e14"
    noting = "sh", "-c", 'echo $$ >pid$OMPI_COMM_WORLD_RANK; exec "$@"', "sh", COMMAND
    words = [*mpirun(2, 60), "env", NO_LEAK_CHECK, *noting, *arguments.split()]
    process = subprocess.Popen(words, cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    wait_for(folder / "u_00000000.npy", process)
    for rank in 1, 0:
        os.kill(int((folder / f"pid{rank}").read_text()), signal.SIGTERM)
    assert "add --resume saved.npz to go on" in process.communicate()[1]
    saved = np.load(folder / "saved.npz")
    run_alone(folder, f"p.gstep {INPUTS} --steps {saved['gridstep.step']} -o u=alone.npy")
    assert_same_bits(saved["u"], np.load(folder / "alone.npy"))


@unsanitized
def test_no_rank_holds_the_whole_grid(tmp_path):
    """From a file to a file, a slice across all ranks, and a checkpoint."""
    start = np.lib.format.open_memmap(tmp_path / "u.npy", "w+", np.float32, (6000, 8000))
    start[::7] = np.arange(8000)
    (tmp_path / "p.gstep").write_text("field u: f32[y, x]\nstep: u += 1")
    arguments = "run p.gstep u=u.npy --steps 1 --device cpu --cuts 2x3 -o out.npy -o u[:,5]=cut.npy --checkpoint c.npz"
    timing = "time", "--format=%M", "--append", "--output=peaks"
    on_ranks(6, *timing, COMMAND, *arguments.split(), cwd=tmp_path)
    peaks = [1024 * int(line) for line in (tmp_path / "peaks").read_text().split()]
    assert len(peaks) == 6 and max(peaks) < 0.6 * start.nbytes
    assert np.array_equal(np.load(tmp_path / "out.npy"), start + 1)
    assert np.array_equal(np.load(tmp_path / "cut.npy"), start[:, 5] + 1)
    assert np.array_equal(np.load(tmp_path / "c.npz")["u"], start + 1)
