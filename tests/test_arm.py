"""The library and its generated code on 64-bit Arm, cross-compiled and run under qemu."""

import os
import platform

import numpy as np
import pytest

from harness import capi

from .random_programs.programs import RandomProgram
from .random_programs.suite import compare, results_of
from .support import output_of, require_tool, unsanitized

pytestmark = [unsanitized, pytest.mark.skipif(platform.machine() != "x86_64", reason="the other tests run on Arm here")]

COMPILER = "aarch64-linux-gnu-gcc"
# A cross compiler has no native machine.
WRAPPER = f"""#!/bin/sh
for word; do shift; [ "$word" = -march=native ] || set -- "$@" "$word"; done
exec {COMPILER} "$@"
"""
EXAMPLES = [("example_two_phase", "cpu", "20", "3000"), ("example_axpy_kernel", "cpu")]


def check_random_program(emulate, seed, folder):
    case = RandomProgram(seed)
    folder.mkdir()
    (folder / "p.gstep").write_text(case.source)
    arguments = ["run", folder / "p.gstep", "--device", "cpu", "--steps", 6, "--seed", seed]
    for name, value in case.inputs.items():
        if np.ndim(value):
            np.save(folder / f"{name}.npy", value)
        arguments.append(f"{name}={folder / f'{name}.npy' if np.ndim(value) else value}")
    program = capi.Program(case.source)
    expected = results_of(case, program, "reference", [6])
    blocked = "pipeline" if case.rank == 1 else "wavefront"
    schedule = "plain" if case.has_reduction else f"{blocked}:depth=3"
    emulate("gridstep", *arguments, "--schedule", schedule, "-o", f"{folder}/out/")
    got = {path.stem: np.load(path) for path in (folder / "out").glob("*.npy")}
    assert case.fields.keys() <= got.keys()
    compare(case, got, {name: expected[name] for name in got}, f"seed {seed}, {schedule}")
    return schedule.split(":")[0]


def test_arm_gives_the_same_bits(tmp_path):
    """One test, so that it is built once."""
    require_tool(COMPILER)
    require_tool("clang-22")
    build, compiler = capi.BUILD / "arm", tmp_path / "cc"
    # Debian's cross gcc is too old for the library, but compiles the kernels.
    options = ["SYSTEM_NAME=Linux", "C_COMPILER=clang-22", "C_COMPILER_TARGET=aarch64-linux-gnu", "BUILD_TYPE=Debug"]
    output_of("cmake", "-S", capi.ROOT, "-B", build, "-DGRIDSTEP_WITHOUT=ALL", *(f"-DCMAKE_{word}" for word in options))
    output_of("cmake", "--build", build, "--parallel", 2, "--target", "cli", *(name for name, *_ in EXAMPLES))
    compiler.write_text(WRAPPER)
    compiler.chmod(0o700)

    def emulate(name, *arguments):
        environment = os.environ | {"GRIDSTEP_CC": str(compiler), "QEMU_LD_PREFIX": "/usr/aarch64-linux-gnu"}
        return output_of("qemu-aarch64", build / name, *arguments, env=environment)

    schedules = {check_random_program(emulate, seed, tmp_path / str(seed)) for seed in range(12)}
    assert schedules == {"plain", "pipeline", "wavefront"}
    for name, *arguments in EXAMPLES:
        assert emulate(name, *arguments).split()[-3:] == output_of(capi.BUILD / name, *arguments).split()[-3:]
