"""Helpers for the tests of the command. pyproject.toml loads them as a plugin, for the fixture."""

import os
import resource
import subprocess
import time

import pytest

from harness import capi

from .support import command


@pytest.fixture
def run(tmp_path):
    """Runs a program's text in a folder of its own."""

    def run(source, *arguments, **settings):
        (tmp_path / "p.gstep").write_text(source)
        return command("run", "p.gstep", "--device", "reference", *arguments, cwd=tmp_path, **settings)

    return run


def start(folder, *arguments, **settings):
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | settings
    return subprocess.Popen([capi.BUILD / "gridstep", *map(str, arguments)], cwd=folder, **settings)


def wait_for(path, process):
    deadline = time.monotonic() + 120
    while not path.exists():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.002)


def limit_files(size):
    """For `preexec_fn`. A file that may not grow fails as on a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def terminal_output(folder, *arguments):
    """What the command draws when its standard error is a terminal."""
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm", "COLORTERM": "truecolor"}
    process = start(folder, *arguments, stderr=theirs, env=environment)
    os.close(theirs)
    return process, os.fdopen(ours, "rb", buffering=0)
