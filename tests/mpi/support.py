"""Starts the ranks for the MPI tests."""

import os
import subprocess
import sys

from harness import capi
from harness.ranks import mpirun
from tests.python.support import python_settings

SECONDS = 240
# Open MPI leaks, in modules that it has unloaded by then. tests/mpi/api.c counts gridstep's own objects instead.
NO_LEAK_CHECK = "ASAN_OPTIONS=detect_leaks=0:use_sigaltstack=0"


def on_ranks(ranks, *arguments, status=0, seconds=SECONDS, **settings):
    command = [*mpirun(ranks, seconds), "env", NO_LEAK_CHECK, *map(str, arguments)]
    settings = {"capture_output": True, "text": True, "cwd": capi.ROOT, "stdin": subprocess.DEVNULL} | settings
    result = subprocess.run(command, check=False, **settings)
    assert result.returncode == status, f"{result.returncode}\n{result.stdout}{result.stderr}"
    return result


def python_on_ranks(ranks, *arguments, environment=None, **settings):
    """An exception on any rank ends them all."""
    variables = python_settings() | {"OPENBLAS_NUM_THREADS": "1"} | (environment or {})
    variables["PYTHONPATH"] += os.pathsep + str(capi.ROOT)
    words = [f"{name}={value}" for name, value in variables.items()]
    return on_ranks(ranks, *words, sys.executable, "-m", "mpi4py", *arguments, **settings).stdout
