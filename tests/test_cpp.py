"""The C++ binding and its examples."""

import os
import re
import shutil
import subprocess

import pytest

from harness import capi

from .conftest import available
from .support import is_sanitized

HEADERS = f"-I{capi.ROOT}/include", f"-I{capi.ROOT}/bindings/cpp"
LIBRARY = f"-L{capi.BUILD}", "-lgridstep"
WARNINGS = "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Wno-missing-field-initializers", "-Werror"
unsanitized = pytest.mark.skipif(is_sanitized(), reason="the binding's own test runs under the sanitizers")
MISUSES = {
    "gs::copy(floats, doubles)": "arrays of one element type",
    "gs::copy(constant, host)": "cannot write to a const array",
    "gs::copy(floats, plain, queue)": "a queued copy is between",
    "floats[0] = 1": r"operator\[\]",
    "auto second = floats": "deleted",
    "auto second = host": "deleted",
    "gs::device_array<short> shorts(device, 1)": "elements are bool",
    "gs::device_array<double>::wrap(device, plain.data(), 1)": "memory of its element type",
    "op.apply(host, floats)": "no matching",
    "op.apply(floats, constant)": "no matching",
    "kernel.run(1, plain.data())": "copy host data",
    "kernel.run(1, host)": "copy host data",
}


def output(program, *arguments):
    environment = os.environ | {"LD_LIBRARY_PATH": f"{capi.BUILD}:{os.environ.get('LD_LIBRARY_PATH', '')}"}
    return subprocess.check_output([program, *arguments], text=True, env=environment, timeout=300)


def built(source, folder):
    sanitizers = ["-fsanitize=address,undefined"] * is_sanitized()
    subprocess.check_call(
        ["g++", "-std=c++23", *HEADERS, *WARNINGS, *sanitizers, capi.ROOT / source, *LIBRARY, "-o", folder / "a"]
    )
    return folder / "a"


@pytest.fixture(scope="module")
def binding(tmp_path_factory):
    return built("tests/cpp/binding.cpp", tmp_path_factory.mktemp("cpp"))


def test_the_binding(compiled_device, binding):
    assert output(binding, compiled_device) == ""


@unsanitized
def test_misuse_does_not_compile():
    """In C++20, the newest that nvcc takes, so that the binding keeps to it."""
    source = """#include <gridstep.hpp>
        namespace gs = gridstep;
        extern gs::device device; extern gs::queue queue; extern gs::op op; extern gs::kernel kernel;
        extern gs::device_array<float> floats; extern const gs::device_array<float> constant;
        extern gs::device_array<double> doubles; extern gs::host_array<float> host; extern std::vector<float> plain;
        void right() { gs::copy(floats, constant); op.apply(constant, doubles); kernel.run(1, floats); }"""
    source += "".join(f'\n#line 1 "misuse{i}"\nvoid f{i}() {{ {line}; }}' for i, line in enumerate(MISUSES))
    command = "g++", "-std=c++20", *HEADERS, "-fsyntax-only", "-fno-diagnostics-show-caret", "-xc++", "-"
    log = subprocess.run(command, input=source, text=True, capture_output=True).stderr
    assert not re.search(r"<stdin>.*(error|required from here)", log)
    for i, (line, words) in enumerate(MISUSES.items()):
        first_error = re.search(rf"^misuse{i}:1:(?:.*\n)*?.*error: (.*)", log, re.MULTILINE)
        assert first_error and re.search(words, first_error[1]), line


@unsanitized
def test_the_ported_hierarchy_agrees_with_its_virtual_calls(tmp_path):
    lines = output(built("examples/operator_hierarchy.cpp", tmp_path)).splitlines()
    assert lines == [f"{(x + 3) ** 2} {(x + 3) ** 2}" for x in range(11)]


@unsanitized
def test_sharing_with_thrust(tmp_path):
    available("cuda")
    if not shutil.which("nvcc"):
        pytest.skip("there is no nvcc")
    source = capi.ROOT / "examples/share_with_thrust.cu"
    subprocess.check_call(["nvcc", "-std=c++20", "-arch=native", *HEADERS, source, *LIBRARY, "-o", tmp_path / "a"])
    assert float(output(tmp_path / "a")) == sum(k * k for k in range(1, 1001))
