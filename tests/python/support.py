import os
import subprocess
import sys

import numpy as np

from harness import capi

DRIFT = """
    param rate = 1.0, turns = 1
    scalar total = 0.0
    field u: real[i] periodic
    step:
        u = u[-1] + rate
        total += 1
        record first = u(0) every 2
"""


def drifted(u, steps, rate=1):
    return np.roll(u, steps) + steps * rate


def python_settings():
    """For a process of its own, which needs the sanitizer's runtime if the library does."""
    settings = {"PYTHONPATH": str(capi.BUILD / "python")}
    with open("/proc/self/maps") as maps:
        if runtime := next((line.split()[-1] for line in maps if "libasan" in line), None):
            settings |= {"LD_PRELOAD": f"{runtime} libstdc++.so.6", "ASAN_OPTIONS": "detect_leaks=0:use_sigaltstack=0"}
    return settings


def start_python(script, *arguments, **settings):
    environment = os.environ | python_settings() | settings.pop("environment", {})
    settings = {"stdout": subprocess.PIPE, "text": True, "env": environment} | settings
    return subprocess.Popen([sys.executable, "-c", script, *arguments], **settings)


def python_output(script, *arguments, **settings):
    process = start_python(script, *arguments, **settings)
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 0
    return output
