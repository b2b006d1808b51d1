"""Runs the code samples in the README and the docs, but for those that tests/installation runs."""

import os
import re
import shlex
import subprocess
import sys

import numpy as np
import pytest

from harness import capi
from harness.ranks import mpirun

from .conftest import available
from .mpi.support import python_on_ranks
from .python.support import python_output
from .samples import SAMPLES, builds_gridstep, samples
from .support import command, is_sanitized, require_tool, simulate
from .test_cpp import HEADERS, LIBRARY, built, output

pytestmark = pytest.mark.skipif(is_sanitized(), reason="once is enough")

# So that they end soon: fewer steps and seeds, and one small case in place of a synopsis's optional parts.
SHORTENINGS = {
    r"--steps (1e\d|\d{5,})": "--steps 1000",
    r"suite 0 \d+": "suite 0 1",
    r"(-m bench[^\[\n]*)\[.*": r"\1 --device cpu --peers numpy heat2d/256",
    r"build/venv/bin/python": sys.executable,
    r"-m bench.mpi$": "-m bench.mpi --tiny --ranks 3 speed",
    r"\bgdb ": "gdb -batch ",
    r"(mpirun -n \d+|srun) ": shlex.join(mpirun(2, 120)).replace("\\", r"\\") + " ",
}


def test_no_sample_is_left_out():
    """A block with no language is a program, a synopsis, or what the command prints."""
    assert {sample.language for sample in SAMPLES} <= {"", "gstep", "sh", "python", "c", "cpp", "csharp", "cmake"}
    assert {sample.page for sample in samples("")} <= {"command-line.md"}
    assert {sample.page for sample in samples("cmake")} == {"installing.md"}
    assert [sample.page for sample in samples("c")] == ["kernels.md"] * 2


@pytest.mark.parametrize("sample", samples("gstep"), ids=str)
def test_program(sample):
    axes = re.search(r"^field .*?: \w+\[(.*?)\]", sample.text, re.MULTILINE)[1].count(",") + 1
    assert simulate(sample.text, "cpu", 100, shape=[48] * axes)["step"] == 100


@pytest.mark.parametrize("sample", samples("python"), ids=str)
def test_python(sample):
    """Each checks itself."""
    prelude = ""
    for library in re.findall(r"^(?:import|from) (cupy|numba)", sample.text, re.MULTILINE):
        available("cuda"), pytest.importorskip(library)
        prelude = "import numpy; numpy.row_stack = numpy.vstack\n"  # Numba's CUDA target still asks for it.
    assert "assert " in sample.text
    if "mpi4py" in sample.text:
        python_on_ranks(2, "-c", sample.text)
    else:
        python_output(prelude + sample.text, cwd=capi.ROOT)


@pytest.mark.parametrize("sample", samples("cpp"), ids=str)
def test_cpp(sample, tmp_path):
    (tmp_path / "sample.cpp").write_text(sample.text)
    assert output(built(tmp_path / "sample.cpp", tmp_path)) == ""


def test_the_tutorial_shows_its_file():
    assert samples("gstep", "tutorial.md")[0].text == (capi.ROOT / "docs/spiral.gstep").read_text()


def test_the_kernel_and_its_launch(tmp_path):
    kernel, launch = samples("c")
    (tmp_path / "a.c").write_text(f"""#include <gridstep.h>
        #include <stdio.h>
        int main(int count, char **words) {{
            const char *text = words[1];
            long n = 4;
            float cells[] = {{7, 0, 0, 0}};
            gstep_device *device;
            gstep_array *x, *d;
            gstep_layout layout = {{GSTEP_F32, 1, {{n}}}};
            gstep_device_open("auto", &device);
            gstep_array_create(device, &layout, &x), gstep_array_create(device, &layout, &d);
            gstep_array_write(x, 0, n, cells);
            {launch.text}
            gstep_array_read(x, 0, n, cells);
            printf("%f", cells[3]);
        }}""")
    subprocess.check_call(["cc", *HEADERS, tmp_path / "a.c", *LIBRARY, "-o", tmp_path / "a"])
    assert float(output(tmp_path / "a", kernel.text)) == pytest.approx(7)


@pytest.fixture
def folder(tmp_path):
    """It looks like a built checkout, and has the files that the samples name."""
    h5py, image = pytest.importorskip("h5py"), pytest.importorskip("PIL.Image")
    for name in "docs", "examples", "include":
        (tmp_path / name).symlink_to(capi.ROOT / name)
    (tmp_path / "build").symlink_to(capi.BUILD)
    grid = np.linspace(0, 1, 256, dtype=np.float32).reshape(16, 16)
    for name, values in {"u": grid[0], "v": grid[0], "start": grid}.items():
        np.save(tmp_path / name, values)
    np.savez(tmp_path / "old", v=grid)
    np.savetxt(tmp_path / "u.csv", grid, delimiter=",")
    (tmp_path / "shot.csv").write_text("time,amplitude\n0,1\n1,2\n")
    image.fromarray(np.zeros((16, 16), np.uint8)).save(tmp_path / "mask.png")
    for name, dataset in ("start.h5", "v"), ("model.h5", "fields/c"):
        with h5py.File(tmp_path / name, "w") as file:
            file[dataset] = grid
    return tmp_path


@pytest.mark.parametrize("sample", [sample for sample in samples("sh") if not builds_gridstep(sample)], ids=str)
def test_shell(sample, folder):
    if "gdb " in sample.text:
        require_tool("gdb")
    script, table = sample.text, "table wavelet: real[t]\n" * ("wavelet=" in sample.text)
    (folder / "p.gstep").write_text(f"field u, v, c: real[y, x]\nfield solid: bool[y, x]\n{table}step: u += 1")
    for pattern, shorter in SHORTENINGS.items():
        script = re.sub(pattern, shorter, script)
    environment = os.environ | {"PATH": f"{capi.BUILD}:{os.environ['PATH']}", "PYTHONPATH": str(capi.ROOT)}
    printed = subprocess.check_output(["bash", "-ec", script], cwd=folder, env=environment, text=True, timeout=300)
    assert "gdb " not in script or "Breakpoint 1, " in printed


def test_the_synopsis_names_real_commands_and_options():
    for name, rest in re.findall(r"^gridstep (\w+)(.*)", samples("")[0].text, re.MULTILINE):
        assert set(re.findall(r"--[a-z-]+", rest)) <= set(re.findall(r"--[a-z-]+", command(name, "--help").stdout))
