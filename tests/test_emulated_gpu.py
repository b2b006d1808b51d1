"""What only CUDA has, such as shuffles and the resident schedule, on the stand-in driver in tests/emulator/."""

import os
import shlex
import subprocess
import sys

import pytest

from harness import capi

from .support import unsanitized

EMULATOR = capi.ROOT / "tests/emulator"
JOBS = {
    "resident": "pytest -q tests/test_resident.py",
    "long runs": "pytest -q tests/test_long_runs.py -k periodic",
    "arithmetic": "pytest -q tests/test_packing.py tests/test_numbers.py -k 'cuda and (packed or whole_range)'",
    "resting": "pytest -q tests/test_pointwise.py -k 'cuda and (comes or hands) and shape1'",
    "random": "tests.random_programs.suite 5 9 cuda",
}


def emulated_gpu(tmp_path):
    """Builds the driver, and gives the environment that finds it."""
    driver = tmp_path / "libcuda.so.1"
    subprocess.run(["cc", "-shared", "-fPIC", "-O1", EMULATOR / "driver.c", "-o", driver], check=True)
    return {
        "LD_LIBRARY_PATH": str(tmp_path),
        "GRIDSTEP_NVRTC": str(driver),
        "GRIDSTEP_TRANSLATOR": str(EMULATOR / "translate.py"),
        "GRIDSTEP_CACHE_DIR": str(tmp_path / "cache"),
    }


@unsanitized
@pytest.mark.parametrize("job", JOBS)
def test_on_an_emulated_gpu(job, tmp_path):
    environment = os.environ | emulated_gpu(tmp_path) | {"GRIDSTEP_TEST_DEVICES": "cuda", "JOBS": "1"}
    command = [sys.executable, "-m", *shlex.split(JOBS[job])]
    result = subprocess.run(command, env=environment, cwd=capi.ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0 and "SKIPPED" not in result.stdout, result.stdout + result.stderr
