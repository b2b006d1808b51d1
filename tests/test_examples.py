"""Each example runs with the command in its header."""

import re
import subprocess

import numpy as np
import pytest

from harness import capi
from harness.examples import EXAMPLES, header_arguments

from .support import command


@pytest.mark.parametrize("name", EXAMPLES)
def test_header_command(name, tmp_path):
    command(*header_arguments(name).split(), "-o", tmp_path)
    results = [np.load(path) for path in tmp_path.iterdir()]
    assert all(np.isfinite(values).all() for values in results) and any(
        np.ptp(values.astype(float)) > 0 for values in results
    )


def small_case(name):
    """The program, its inputs in f64, and a small shape."""
    arguments = header_arguments(name)
    inputs = {
        key: np.load(capi.ROOT / value) if value.endswith(".npy") else float(value)
        for key, value in re.findall(r"(\w+)=(\S+)", arguments)
    }
    program, shape = (
        capi.example(name),
        [int(size) for size in re.findall(r"\d+", "".join(re.findall(r"--shape (\S+)", arguments)))],
    )
    shape = [1000, 20] if name.startswith("sweep") else [min(size, 36) for size in shape]
    if name == "seismic3d":
        inputs |= {"sponge": 4, "sz": 9, "sy": 9, "sx": 9, "rz": 9, "ry": 9}
    if name == "lbm_cylinder":
        inputs["Re"] = 10
    for key, (kind, dtype) in program.symbols.items():
        if kind in (capi.FIELD, capi.TABLE) and key in inputs:
            grid = shape or next(np.shape(values) for values in inputs.values() if np.ndim(values))
            inputs[key] = np.asarray(
                inputs[key] if np.ndim(inputs[key]) else np.full(grid, inputs[key]), dtype or "float64"
            )
    return program, inputs, shape


@pytest.mark.parametrize("name", EXAMPLES)
def test_devices_agree(name, compiled_device):
    """Within rounding, since some use maths functions and float sums."""
    program, inputs, shape = small_case(name)

    def results(device):
        simulation = capi.Simulation(program, device, inputs, shape=shape, real="float64")
        simulation.run(20)
        return simulation.results()

    got = results(compiled_device)
    for key, expected in results("reference").items():
        scale = abs(expected.astype(float)).max(initial=0)
        np.testing.assert_allclose(
            got[key].astype(float), expected.astype(float), rtol=0, atol=1e-9 * scale + 1e-12, err_msg=key
        )


def test_c_example():
    output = subprocess.run([capi.BUILD / "example_heat"], capture_output=True, text=True, check=True).stdout
    assert float(output.split()[1]) == pytest.approx(1000 / (4 * np.pi * 0.2 * 1000), rel=0.01)
