"""Help, the manual page, completion and the bundled examples."""

import re
import subprocess

import pytest

from harness import capi

from .support import command

COMMANDS = ["run", "apply", "explain", "examples", "devices", "soak"]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_option_is_in_the_manuals(name):
    text = command(name, "--help").stdout
    assert text == command("help", name).stdout and f"\n  gridstep {name} " in text and name in command("-h").stdout
    manual = (capi.ROOT / "cli/gridstep.1").read_text().replace("\\-", "-")
    page = (capi.ROOT / "docs/command-line.md").read_text()
    for option in re.findall(r"^  (?:-o, )?(--[a-z-]+)", text, re.MULTILINE):
        assert option in manual and option in page


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("rnu", "run"),
        ("run --chekpoint=x", "--checkpoint"),
        ("run --cmap virdis", "viridis"),
        ("examples cavty", "cavity"),
        ("run examples/spots.gstep --steps 1 f=1", "F"),
        ("run examples/spots.gstep --steps 1 -o mas=m.csv", "mass"),
        ("run examples/spots.gstep --steps 1 -o u=u.cvs", ".csv"),
    ],
)
def test_a_misspelling_gets_a_suggestion(words, meant):
    assert f"did you mean `{meant}`?" in command(*words.split(), status=2).stderr


@pytest.mark.parametrize(
    ("line", "offers"),
    [
        ("ex", ["explain", "examples"]),
        ("run --check", ["--checkpoint", "--checkpoint-every"]),
        ("run --real ", ["f32", "f64"]),
        ("run examples/spots.gstep ", ["F=", "k=", "u=", "v="]),
        ("run examples/spots.gstep u=1 -o m", ["mass="]),
        ("run examples/spots.gstep u=", []),
        ("examples heat", ["heat2d", "heat3d"]),
        ("run $(echo${IFS}examples/spots.gstep) F", []),
    ],
)
def test_completion_in_bash(line, offers):
    script = '. cli/completions/gridstep.bash; COMP_LINE="gridstep $2"; COMP_POINT=${#COMP_LINE}; _gridstep "$1"'
    words = "bash", "-c", script + '; echo "${COMPREPLY[@]}"', "-", capi.BUILD / "gridstep", line
    assert subprocess.run(words, cwd=capi.ROOT, capture_output=True, text=True, check=True).stdout.split() == offers


def test_examples_are_listed_and_copied_with_their_data(tmp_path):
    programs = sorted(path.stem for path in (capi.ROOT / "examples").glob("*.gstep"))
    assert [line.split()[0] for line in command("examples").stdout.splitlines()[:-2]] == programs
    suggested = command("examples", "life", cwd=tmp_path).stdout.split("try: gridstep ")[1]
    command(*suggested.split(), "--steps", 1, "--device", "reference", cwd=tmp_path)
    command("examples", "all", cwd=tmp_path)
    for path in (tmp_path / "examples").rglob("*.*"):
        assert path.read_bytes() == (capi.ROOT / path.relative_to(tmp_path)).read_bytes()
    (tmp_path / "examples/life.gstep").write_text("# Mine")
    assert "differs" in command("examples", "life", cwd=tmp_path, status=2).stderr
    assert (tmp_path / "examples/life.gstep").read_text() == "# Mine"
