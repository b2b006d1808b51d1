"""Runs that are interrupted, killed and resumed."""

import json
import random
import signal
import time

import h5py
import numpy as np
import pytest

from harness import capi

from .command_support import contents, limit_files, start, wait_for
from .support import assert_same_bits, command

FIXTURE = capi.ROOT / "tests/data/checkpoint-1.npz"
PROGRAM = """
param rate = 0.125, last = 1000000000
field u: real[y, x] periodic
field hits[2]: i32[y, x]
table weight: f32[k] periodic
scalar n = 0
init: u = uniform()
step:
    u += rate*(u[0, 1] + u[-1, 0] - 2*u) + weight(step)*(uniform() - 0.5)
    hits = [hits[0] + (u > 0.5), hits[0]]
    n += 1
    record top = max(u) every 3
    record row = u[1, ::2] every 4
    until n >= last
"""
START = "weight=weight.npy", "rate=0.25", "--shape", "6x8", "--seed", 2**63 + 5, "--real", "f64", "--strict"


@pytest.fixture(autouse=True)
def weights(tmp_path):
    np.save(tmp_path / "weight.npy", np.float32([0.5, 0.25, 0.1]))


def assert_same_results(folder, *names):
    first, second = (np.load(folder / name) for name in names)
    assert sorted(first) == sorted(second) == ["hits", "n", "row", "top", "u"]
    for name in first:
        assert_same_bits(first[name], second[name], name)


def test_resuming_on_any_device_gives_the_same_bits(run, tmp_path, device):
    run(PROGRAM, *START, "--steps", 30, "-o", "whole.npz", "-o", "whole.csv")
    run(PROGRAM, *START, "--steps", 7, "--checkpoint", "saved.npz", "--device", device)
    run(PROGRAM, "--steps", 19, "--resume", "saved.npz", "--checkpoint", "saved.npz")
    result = run(
        PROGRAM,
        "--steps",
        30,
        "--resume",
        "saved.npz",
        "--device",
        device,
        "-o",
        "parts.npz",
        "-o",
        "parts.csv",
        "--json",
    )
    assert json.loads(result.stdout)["steps"] == 11
    assert_same_results(tmp_path, "whole.npz", "parts.npz")
    assert (tmp_path / "whole.csv").read_text() == (tmp_path / "parts.csv").read_text()


def test_version_1_always_opens(run, tmp_path):
    saved = np.load(FIXTURE)
    assert (saved["gridstep.version"], saved["gridstep.step"], list(saved["top.steps"])) == (1, 7, [3, 6])
    run(saved["gridstep.program"].tobytes().decode(), "--resume", FIXTURE, "--steps", 30, "-o", "parts.npz")
    run(PROGRAM, *START, "--steps", 30, "-o", "whole.npz")
    assert_same_results(tmp_path, "whole.npz", "parts.npz")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_run(run, tmp_path, number):
    (tmp_path / "p.gstep").write_text(PROGRAM)
    arguments = "run", "p.gstep", *START, "--device", "cpu", "--checkpoint", "saved.npz", "-o", "parts.npz"
    process = start(tmp_path, *arguments, "--steps", "1e9", "--every", "1e8", "-o", "u=u_{step}.npy", "-o", "u=u.gif")
    wait_for(tmp_path / "u_00000000.npy", process)
    process.send_signal(number)
    message = process.communicate()[1]
    step = int(np.load(tmp_path / "saved.npz")["gridstep.step"])
    assert process.returncode == -number and f"stopped at step {step} of 1000000000; add --resume" in message
    assert not (tmp_path / "parts.npz").exists() and (tmp_path / "u.gif").read_bytes().endswith(b";")
    command(*arguments, "--steps", step + 9, "--resume", "saved.npz", cwd=tmp_path)
    run(PROGRAM, *START, "--steps", step + 9, "--device", "cpu", "-o", "whole.npz")
    assert_same_results(tmp_path, "whole.npz", "parts.npz")


@pytest.mark.parametrize("interval", ["5", "0.001s"])
def test_kill_at_any_moment_damages_nothing(run, tmp_path, interval):
    (tmp_path / "p.gstep").write_text(PROGRAM)
    common = *START, "--shape", "200x200", "--device", "cpu"
    saving = "--steps", "1e9", "--checkpoint", "saved.npz", "--checkpoint-every", interval, "--every", 5
    for attempt in range(6):
        resume = ["--resume", "saved.npz"] * (attempt > 0)
        process = start(tmp_path, "run", "p.gstep", *common, *saving, *resume, "-o", f"{attempt}/{{step}}.h5")
        wait_for(tmp_path / str(attempt), process)
        wait_for(tmp_path / "saved.npz", process)
        time.sleep(random.uniform(0, 0.05))
        process.kill()
        process.communicate()
        step = int(dict(np.load(tmp_path / "saved.npz"))["gridstep.step"])
        for path in tmp_path.glob(f"{attempt}/[0-9]*"):
            with h5py.File(path) as file:
                assert file["n"][()] == int(path.stem) and file["u"][()].all()
    run(PROGRAM, "--resume", "saved.npz", "--steps", step + 3, "--device", "cpu", "-o", "parts.npz")
    run(PROGRAM, *common, "--steps", step + 3, "-o", "whole.npz")
    assert_same_results(tmp_path, "whole.npz", "parts.npz")


def test_a_full_disk_keeps_the_last_checkpoint_and_the_run(run, tmp_path):
    run(PROGRAM, *START, "--steps", 2, "--checkpoint", "saved.npz")
    before = contents(tmp_path)
    arguments = (
        "--resume",
        "saved.npz",
        "--checkpoint",
        "saved.npz",
        "--checkpoint-every",
        4,
        "--steps",
        6,
        "-o",
        "n=n.npy",
    )
    result = run(PROGRAM, *arguments, status=1, preexec_fn=limit_files(2000))
    assert "saved.npz: File too large" in result.stderr and np.load(tmp_path / "n.npy") == 6
    (tmp_path / "n.npy").unlink()
    assert contents(tmp_path) == before


def test_another_runs_checkpoint_is_set_aside(run, tmp_path):
    for steps in 9, 4:
        result = run(PROGRAM, *START, "--steps", steps, "--checkpoint", "saved.npz", "--checkpoint-every", 1)
    assert [np.load(tmp_path / name)["n"] for name in ("saved.npz.old", "saved.npz")] == [9, 4]
    assert "saved.npz.old" in result.stderr


def test_until_holds_unless_a_parameter_changes(run):
    run(PROGRAM, *START, "last=5", "--steps", 99, "--checkpoint", "saved.npz")
    for last, steps in (5, 0), (8, 3):
        report = json.loads(run(PROGRAM, f"last={last}", "--resume", "saved.npz", "--json").stdout)
        assert (report["steps"], report["stopped"]) == (steps, True)


def test_what_may_differ_on_resuming(run, tmp_path):
    def refusal(source, *arguments, file=FIXTURE):
        return run(source, "--resume", file, *arguments, status=2).stderr

    run("\ufeff# Commented\n" + PROGRAM.replace("\n", "  # so\r\n\r\n"), "--resume", FIXTURE)
    assert "a different program" in refusal(PROGRAM.replace("2*u", "3*u"))
    assert "--seed differs" in refusal(PROGRAM, "--seed", 1) and "--real differs" in refusal(PROGRAM, "--real", "f32")
    assert "already at step 7" in refusal(PROGRAM, "--steps", 6)
    assert "has no array `gridstep.version`" in refusal(PROGRAM, file=capi.ROOT / "tests/fuzz/stored.npz")
    for name, value, words in (
        ("gridstep.version", 2, "version 2"),
        ("top.steps", [3], "top.steps does not have the shape"),
        ("row", np.zeros((1, 3)), "rows of another shape"),
    ):
        np.savez(tmp_path / "edited.npz", **dict(np.load(FIXTURE)) | {name: value})
        assert words in refusal(PROGRAM, file="edited.npz")
