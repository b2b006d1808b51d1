"""The C library and the Python module. One job does many checks, since ranks are slow to start."""

import json
import math

import pytest

from harness import capi
from tests.support import is_sanitized, unsanitized
from tests.test_emulated_gpu import emulated_gpu

from .suite import RANK_COUNTS, compare
from .support import on_ranks, python_on_ranks

API = capi.BUILD / "tests/mpi_api"


@unsanitized
@pytest.mark.parametrize("ranks", RANK_COUNTS)
def test_the_same_bits(ranks):
    first = 40 * ranks
    counts = compare(ranks, "reference", f"{first}:{first + 15}", "examples")
    assert counts["random"]["compared"] >= 12 and counts["examples"].get("refused", 0) == 2 * (ranks > 1)
    assert ranks == 1 or (counts["random"]["exchanged"] >= 8 and counts["random"]["overlapped"] >= 2)


def test_the_same_bits_in_brief():
    """It is short enough for the sanitizers."""
    assert compare(3, "reference", "0:10", "cavity", "sod", "sweep_norms")["random"]["exchanged"] >= 6


def test_the_same_bits_when_blocked(compiled_device):
    jobs = ["1:3"] if is_sanitized() or compiled_device == "opencl" else ["1:5", "cg2d", "cavity"]
    counts = compare(2, compiled_device.split(":")[0], *jobs)["random"]
    assert counts["blocked"] and counts["overlapped"]


@unsanitized
def test_a_part_is_blocked_in_time():
    for name, shape in ("heat2d", "2048x2048"), ("heat3d", "160x160x160"), ("gray_scott", "1024x1024"):
        arguments = f"run examples/{name}.gstep --shape {shape} --steps 100 --device cpu --json"
        report = json.loads(on_ranks(2, capi.BUILD / "gridstep-mpi", *arguments.split()).stdout)
        assert report["schedule"] == "wavefront" and report["halo_steps"] >= report["depth"] >= 4
        assert report["exchanges"] == 99 // report["halo_steps"]


@unsanitized
def test_halos_stay_a_small_share_of_memory():
    """With so long a reach, a deep halo would soon be the whole grid."""
    arguments = "run examples/wave3d.gstep --shape 160x160x160 --steps 0 --device cpu --json"
    report = json.loads(on_ranks(4, capi.BUILD / "gridstep-mpi", *arguments.split()).stdout)
    assert report["cuts"] == [2, 2, 1] and (80 + 4 * report["halo_steps"]) ** 2 <= 1.5 * 80**2


def test_python(tmp_path):
    assert python_on_ranks(4, "-m", "tests.mpi.behaviour", "reference", tmp_path) == "7 passed\n"


def test_c(compiled_device, tmp_path):
    on_ranks(3, API, compiled_device, tmp_path / f"12:30{'long' * 60}")


@unsanitized
def test_the_c_example():
    printed = on_ranks(3, capi.BUILD / "example_heat_mpi").stdout
    assert float(printed.split()[1]) == pytest.approx(1000 / (4 * math.pi * 0.2 * 1000), rel=0.01)


@unsanitized
def test_messages_with_cuda_aware_mpi(tmp_path):
    """The stand-in's device memory is the host's, so any MPI can reach it."""
    settings = emulated_gpu(tmp_path) | {"GRIDSTEP_CUDA_AWARE_MPI": "1"}
    on_ranks(3, *(f"{name}={value}" for name, value in settings.items()), API, "cuda")
