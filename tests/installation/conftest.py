"""Each route installs from a copy of the checkout, with the commands in the docs, and then runs a simulation."""

import os
import shutil
import subprocess

import pytest

from harness import capi

from ..samples import samples


class Home:
    """A home folder with a git repository of the project in it."""

    def __init__(self, path):
        self.path, self.checkout = path, path / "gridstep"
        # The routes share one compilation through ccache, so their build folders must lie alike.
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "GRIDSTEP_"))
        } | {
            "CMAKE_C_COMPILER_LAUNCHER": "ccache",
            "CCACHE_DIR": str(path / "ccache"),
            "CCACHE_BASEDIR": str(path),
            "SKBUILD_BUILD_DIR": "build-wheel",
            "TMPDIR": str(path),
            "GRIDSTEP_CACHE_DIR": os.environ["GRIDSTEP_CACHE_DIR"],
            "PATH": f"{path}/venv/bin:{os.environ['PATH']}:{capi.ROOT}/build/dotnet/lib/dotnet",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "DOTNET_NOLOGO": "1",
            "DOTNET_CLI_TELEMETRY_OPTOUT": "1",
            "DOTNET_CLI_HOME": str(path),
            "NUGET_PACKAGES": str(path / "nuget"),
            "MSBUILDDISABLENODEREUSE": "1",
            "UseSharedCompilation": "false",
        }
        for name in self.shell("git ls-files --cached --others --exclude-standard", capi.ROOT).splitlines():
            if (capi.ROOT / name).exists():
                (self.checkout / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(capi.ROOT / name, self.checkout / name)
        self.shell("git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qnm Copy")

    def shell(self, script, folder=None):
        """HOME itself stays, since pip's settings are there."""
        script = script.replace("~", str(self.path)).replace("$HOME", str(self.path))
        result = subprocess.run(
            ["bash", "-ec", script],
            cwd=folder or self.checkout,
            env=self.environment,
            text=True,
            capture_output=True,
            timeout=900,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def follow_docs(self, first_words, folder=None):
        (sample,) = (sample for sample in samples("sh", "installing.md") if sample.text.startswith(first_words))
        return self.shell(sample.text, folder)


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return Home(tmp_path_factory.mktemp("home"))
