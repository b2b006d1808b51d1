"""The environment that tests run in, and the devices that they run on."""

import os
import sysconfig
from pathlib import Path

import pytest

from harness import capi

for wheel_library in Path(sysconfig.get_path("purelib")).glob("nvidia/cu13/lib/libnvrtc.so.13"):
    os.environ.setdefault("GRIDSTEP_NVRTC", str(wheel_library))
for name, value in {
    "GRIDSTEP_CACHE_DIR": capi.ROOT / "build/test-cache",
    "POCL_CACHE_DIR": capi.ROOT / "build/pocl-cache",
    "POCL_SIGFPE_HANDLER": 0,
    "POCL_WORK_GROUP_METHOD": "loops",  # It compiles fastest.
}.items():
    os.environ.setdefault(name, str(value))

DEVICES = os.environ.get("GRIDSTEP_TEST_DEVICES", "reference,cpu,opencl,cuda").split(",")


@pytest.fixture(autouse=True, scope="session")
def children_without_preloading():
    """pytest's workers need a preloaded sanitizer, but compilers do not, and the command should check for leaks."""
    os.environ.pop("LD_PRELOAD", None)
    os.environ["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "").replace("detect_leaks=0", "")


def available(name):
    """CUDA needs hardware. Everything else is installed by `make test`, and must be there."""
    if name.startswith("cuda") and (reason := capi.why_unavailable(name)):
        pytest.skip(reason)
    return name


@pytest.fixture(params=DEVICES)
def device(request):
    return available(request.param)


@pytest.fixture(params=[name for name in DEVICES if name != "reference"])
def compiled_device(request):
    return available(request.param)


@pytest.fixture(params=[name for name in DEVICES if name in ("cpu", "cuda")])
def fast_device(request):
    return available(request.param)


@pytest.fixture(params=[name for name in DEVICES if name.startswith(("opencl", "cuda"))])
def gpu_device(request):
    return available(request.param)
