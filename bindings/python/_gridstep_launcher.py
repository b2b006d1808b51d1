"""The `gridstep` command. It lies outside the package, so that it need not wait for NumPy."""

import os
import signal
import sys


def nvrtc_in_wheel() -> str | None:
    """Where NVIDIA's wheels for CUDA 13 and 12 put it."""
    places = "nvidia/cu13/lib/libnvrtc.so.13", "nvidia/cuda_nvrtc/lib/libnvrtc.so.12"
    paths = (os.path.abspath(os.path.join(folder, place)) for folder in sys.path for place in places)
    return next(filter(os.path.exists, paths), None)


def main() -> None:
    if nvrtc := nvrtc_in_wheel():
        os.environ.setdefault("GRIDSTEP_NVRTC", nvrtc)
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "gridstep/bin/gridstep"), ["gridstep", *sys.argv[1:]])
