"""Compiled kernels on disk, and compilers that misbehave."""

import concurrent.futures
import stat

import numpy as np
import pytest

from .support import command


@pytest.fixture
def run(tmp_path):
    """Runs `r = EXPRESSION` with p = 5 and q = 7, in a new process with its own cache."""

    def run(expression, *options, device="cpu", name="r", status=0, **environment):
        program = tmp_path / f"{name}.gstep"
        program.write_text(f"param a = 1.0\nfield p, q, r: real[x]\nstep: r = {expression}\n")
        environment = {"GRIDSTEP_CACHE_DIR": str(tmp_path / "cache")} | environment
        arguments = "p=5", "q=7", "--shape", 3, "--steps", 1, "--device", device, "-o", f"r={tmp_path}/{name}.npy"
        result = command("run", program, *arguments, *options, status=status, environment=environment)
        return result.stderr if status else np.load(tmp_path / f"{name}.npy")[0]

    return run


def entries(tmp_path):
    return sorted((tmp_path / "cache").iterdir())


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o700)
    return str(path)


def test_key_covers_the_wiring_and_the_options(run, fast_device):
    for _ in ("cold", "warm"):
        assert [run(text, device=fast_device) for text in ("p*q - p", "p*q - q")] == [30, 28]
        assert [run("p/q", "--real", real, device=fast_device) for real in ("f32", "f64")] == [
            np.float32(5) / np.float32(7),
            5 / 7,
        ]
    assert run("p/3*3 - p", "--strict", device=fast_device) == 0 != run("p/3*3 - p", device=fast_device)


def test_warm_runs_do_not_compile(run, tmp_path):
    compiler = script(tmp_path / "my cc", f'echo >>{tmp_path}/calls; exec cc "$@"')
    assert [run("a*p", f"a={a}", GRIDSTEP_CC=compiler) for a in (1, 2, 3)] == [5, 10, 15]
    assert (tmp_path / "calls").read_text() == "\n"
    assert stat.S_IMODE((tmp_path / "cache").stat().st_mode) == 0o700
    run("a*p")
    assert len(entries(tmp_path)) == 2


def test_race_and_damage(run, tmp_path, fast_device):
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda i: run("p*q", name=f"r{i}", device=fast_device), range(8))) == {35}
    (entry,) = entries(tmp_path)
    whole = entry.read_bytes()
    for damaged in (whole[: len(whole) // 2], b"", whole[:1000] + bytes([whole[1000] ^ 1]) + whole[1001:]):
        entry.write_bytes(damaged)
        assert run("p*q", device=fast_device) == 35
        assert len(entry.read_bytes()) == len(whole) and entry.read_bytes() != damaged


def test_unusable_directory_costs_only_time(run, tmp_path):
    (tmp_path / "file").touch()
    assert run("p + q", GRIDSTEP_CACHE_DIR=f"{tmp_path}/file/cache") == 12
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache").chmod(0o777)
    assert run("p + q") == 12 and not entries(tmp_path)


def test_compiler_failures(run, tmp_path):
    assert "`reference` device" in run("p", status=1, GRIDSTEP_CC="no-such-compiler")
    assert "died of signal 9" in run("p", status=1, GRIDSTEP_CC=script(tmp_path / "dies", "kill -9 $$"))
    assert "my complaint" in run("p", status=1, GRIDSTEP_CC=script(tmp_path / "fails", "echo my complaint >&2; exit 1"))
    assert "made no library" in run("p", status=1, GRIDSTEP_CC=script(tmp_path / "idle", "true"))
    assert run("p", device="reference", GRIDSTEP_CC="no-such-compiler") == 5
