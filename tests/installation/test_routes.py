import re
import shutil
import sys

import numpy as np
import pytest

from ..mpi.support import on_ranks
from ..samples import SAMPLES, builds_gridstep, samples

SIMULATION = """
import importlib.metadata, importlib.resources, numpy, gridstep as gs
u = numpy.arange(3.0)
gs.Simulation(gs.Program('field u: real[i] periodic\\nstep: u = u[-1]'), u=u).run(4)
assert u.tolist() == [2, 0, 1] and '/venv/' in gs.__file__ and gs.__version__ == importlib.metadata.version('gridstep')
assert importlib.resources.files(gs).joinpath('py.typed').is_file()
"""


@pytest.fixture(scope="module")
def python(home):
    home.shell(f"{sys.executable} -m venv --without-pip ~/venv")
    home.shell(f"{sys.executable} -m pip --python ~/venv/bin/python install -q --no-compile pip build numpy")


@pytest.mark.parametrize(
    "route",
    [
        None,
        "python -m build --sdist -o ~/dist; pip install ~/dist/*.tar.gz",
        "pip wheel --no-deps -w ~/dist .; pip install ~/dist/*abi3*.whl; test $(cat ~/dist/*.whl | wc -c) -lt 5000000",
        "pip install git+file://~/gridstep",
    ],
    ids=["checkout", "source package", "wheel", "git URL"],
)
def test_pip(route, home, python, tmp_path):
    home.shell("pip uninstall -qy gridstep; test ! -e ~/venv/bin/gridstep")
    home.shell(route) if route else home.follow_docs("pip install")
    (tmp_path / "simulation.py").write_text(SIMULATION)
    home.shell("python simulation.py; ~/venv/bin/gridstep examples heat2d", tmp_path)
    home.shell(
        "~/venv/bin/gridstep run examples/heat2d.gstep u=examples/data/bump2d.npy --steps 9 -o u=u.npy", tmp_path
    )
    assert 0 < np.load(tmp_path / "u.npy").max() < np.load(tmp_path / "examples/data/bump2d.npy").max()


@pytest.fixture(scope="module")
def prefix(home):
    home.follow_docs("cmake -S")
    return home.path / ".local"


@pytest.fixture
def consumer(home, tmp_path):
    shutil.copy(home.checkout / "examples/heat.c", tmp_path)
    return tmp_path


@pytest.mark.parametrize("target", ["gridstep::gridstep", "gridstep::static"])
def test_cmake_after_a_move(target, home, prefix, consumer):
    (project,) = samples("cmake")
    (consumer / "CMakeLists.txt").write_text(project.text.replace("gridstep::gridstep", target))
    moved = prefix.rename(consumer / "moved")
    try:
        printed = home.shell(f"cmake -B b -DCMAKE_PREFIX_PATH={moved}; cmake --build b; b/heat; ldd b/heat", consumer)
    finally:
        moved.rename(prefix)
    assert "centre 0.398" in printed and ("libgridstep.so.0 =>" in printed) == (target != "gridstep::static")


def test_pkg_config(home, prefix, consumer):
    home.follow_docs("export PKG_CONFIG_PATH", consumer)
    assert home.shell("./heat", consumer).startswith("centre 0.398")
    query = "PKG_CONFIG_PATH=~/.local/lib/pkgconfig pkg-config gridstep"
    assert home.shell(f"{query} --modversion").strip() in home.shell("~/.local/bin/gridstep --version")
    home.shell(f"echo '#include <gridstep.hpp>' | g++ -std=c++23 -fsyntax-only $({query} --cflags) -xc++ -", consumer)


def test_cmake_with_mpi(home, prefix, tmp_path):
    (project,) = samples("cmake")
    shutil.copy(home.checkout / "examples/heat_mpi.c", tmp_path / "heat.c")
    text = project.text.replace("REQUIRED", "REQUIRED COMPONENTS mpi").replace("gridstep::gridstep", "gridstep::mpi")
    (tmp_path / "CMakeLists.txt").write_text(text)
    home.shell(f"cmake -B b -DCMAKE_PREFIX_PATH={prefix}; cmake --build b", tmp_path)
    assert on_ranks(2, tmp_path / "b/heat").stdout.startswith("centre 0.398")
    assert "libmpi" not in home.shell("ldd ~/.local/lib/libgridstep.so.0 ~/.local/bin/gridstep")


@pytest.mark.parametrize(
    ("library", "headers"), [("gridstep", ["gridstep", "gridstep_ranks"]), ("gridstep_mpi", ["gridstep_mpi"])]
)
def test_only_the_api_is_exported(library, headers, home, prefix):
    exported = set(home.shell(f"nm -D --defined-only --format=just-symbols ~/.local/lib/lib{library}.so.0").split())
    text = "".join((prefix / f"include/{header}.h").read_text() for header in headers)
    assert exported == set(re.findall(r"^GSTEP_API .*?\b(gstep_\w+)\(", text, re.M))


def test_dotnet(home, prefix, tmp_path):
    """With no package source but the folder. The project is the binding's own tests, and the samples in the docs."""
    for folder in home.path, tmp_path:
        (folder / "nuget.config").write_text("<configuration><packageSources><clear/></packageSources></configuration>")
    home.environment["TreatWarningsAsErrors"] = "true"
    home.follow_docs("dotnet pack")
    shutil.copytree(home.checkout / "tests/csharp", tmp_path, dirs_exist_ok=True)
    text = "".join(f"{{\n{sample.text}}}\n" for sample in samples("csharp"))
    directive = re.compile(r"^using [\w.]+;\n", re.MULTILINE)
    (tmp_path / "Samples.cs").write_text(f"""{"".join(set(directive.findall(text)))}
        static partial class Tests {{
            static partial void RunSamples() {{ {directive.sub("", text)} Console.Write("done"); }}
        }}""")
    home.follow_docs("dotnet add", tmp_path)
    assert home.shell("dotnet build --no-restore -o out; dotnet out/Tests.dll cpu opencl", tmp_path).endswith("done")


def test_the_demo(home, prefix):
    """The sample's other line, `make test`, is how the tests are run."""
    (sample,) = (sample for sample in samples("sh") if sample.text.startswith("make "))
    home.shell(sample.text.replace("make test\n", ""))
    assert (home.checkout / "out/demo/spots.gif").read_bytes().startswith(b"GIF89a")


def test_no_sample_is_left_out():
    starts = [
        " ".join(sample.text.split()[:2]) for sample in SAMPLES if builds_gridstep(sample) and sample.language == "sh"
    ]
    assert [start.partition("=")[0] for start in starts] == [
        "make demo",
        "pip install",
        "cmake -S",
        "export PKG_CONFIG_PATH",
        "dotnet pack",
        "dotnet add",
    ]
