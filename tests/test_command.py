"""The command line: its files, its reports and its refusals."""

import json

import numpy as np
import pytest

from harness.workloads import Case, gray_scott

from .command_support import limit_files
from .support import assert_same_bits, command

VALUES = np.arange(24).reshape(2, 3, 4) % 7
COUNTER = """
param a = 0.5
field u: real[y, x]
scalar n = 0
step:
    u += a
    n += 1
    record total = sum(u) every 2
    until n == 5
"""


def test_the_main_job(fast_device, tmp_path):
    case = Case(gray_scott, (131, 257))
    for name, values in case.named(case.start()).items():
        np.save(tmp_path / f"{name}.npy", values)
    arguments = (
        f"u={tmp_path}/u.npy",
        f"v={tmp_path}/v.npy",
        "--steps",
        100,
        "--strict",
        "--threads=2",
        "--device",
        fast_device,
        "--json",
    )
    report = json.loads(command("run", "examples/gray_scott.gstep", *arguments, "-o", f"{tmp_path}/").stdout)
    assert list(report) == ["steps", "stopped", "device", "schedule", "depth", "compile_seconds", "run_seconds"]
    assert (
        (report["steps"], report["stopped"]) == (100, False)
        and report["device"].startswith(fast_device)
        and report["depth"] > 1
    )
    for name, expected in case.named(case.advance(case.start(), 100)).items():
        assert_same_bits(np.load(tmp_path / f"{name}.npy"), expected)


@pytest.mark.parametrize(
    ("start", "is_lost"), [("u = 1", True), ("u += 1", False), ("u[1:] = 1", False), ("v = u; u = 1", False)]
)
def test_data_that_init_replaces_is_reported(run, start, is_lost):
    program = f"field u, v: f32[x]\ninit:\n    {start}\nstep: u += v\n"
    assert ("`init:` replaces all of `u`" in run(program, "u=5", "--shape", 3, "--steps", 1).stderr) == is_lost


def test_every_form_of_output(run, tmp_path):
    report = run(
        COUNTER,
        "u=1",
        "a=2",
        "n=1",
        "--shape",
        "2x3",
        "--steps",
        "1e2",
        "-o",
        "new/dir/",
        "-o",
        "all.npz",
        "-o",
        "total=t.npy",
        "--json",
    )
    assert json.loads(report.stdout).items() >= {"steps": 4, "stopped": True}.items()
    expected = {"u": np.full((2, 3), 9, np.float32), "n": np.int64(5), "total": np.float64([30, 54])}
    archive = np.load(tmp_path / "all.npz")
    assert sorted(archive) == sorted(path.stem for path in (tmp_path / "new/dir").iterdir()) == sorted(expected)
    for name, values in expected.items():
        assert_same_bits(np.load(tmp_path / f"new/dir/{name}.npy"), values)
        assert_same_bits(archive[name], values)
    assert_same_bits(np.load(tmp_path / "t.npy"), expected["total"])
    run(COUNTER, "u=new/dir/u.npy", "n=new/dir/n.npy", "--steps", 1, "-o", "new/dir")
    assert np.load(tmp_path / "new/dir/n.npy") == 6


def test_a_link_is_written_through(run, tmp_path):
    (tmp_path / "real.npy").touch()
    (tmp_path / "link.npy").symlink_to("real.npy")
    run(COUNTER, "--shape", "1x1", "--steps", 1, "-o", "u=link.npy")
    assert (tmp_path / "link.npy").is_symlink() and np.load(tmp_path / "real.npy") == 0.5


@pytest.mark.parametrize("dtype", ["<f4", ">f4", "<f8", ">f8", "<f2", "i1", "<u2", ">i2", "<i4", "<i8", ">u8", "?"])
@pytest.mark.parametrize(("order", "version"), [("C", (1, 0)), ("F", (2, 0)), ("C", (3, 0))])
def test_npy_as_numpy_writes_it(run, tmp_path, dtype, order, version):
    values = VALUES.astype(dtype, order=order)
    with open(tmp_path / "IN.NPY", "wb") as file:
        np.lib.format.write_array(file, values, version)
    run("field u: real[z, y, x]\nfield n: i32[z, y, x]", "u=IN.NPY", "n=IN.NPY", "--steps", 1, "-o", "./")
    assert_same_bits(np.load(tmp_path / "u.npy"), values.astype("f8" if "f8" in dtype else "f4"))
    assert_same_bits(np.load(tmp_path / "n.npy"), values.astype("i4"))


REFUSALS = {
    "u=missing.npy": (2, "cannot read missing.npy: No such file"),
    "u=short.npy": (2, "short.npy is truncated: it has 20 of its 24 bytes"),
    "u=stub.npy": (2, "truncated within its header"),
    "u=text.npy": (2, "is not a .npy file"),
    "u=p.gstep": (2, "is not a number"),
    "u=huge.npy": (2, "huge.npy is truncated"),
    "u=complex.npy": (2, "holds `<c8`"),
    "u=u.npy v=wide.npy": (2, "the axis `x` has 3 cells in `u` (2x3), but 4 in `v` (2x4)"),
    "u=u.npy --shape 3x3": (2, "the axis `y` has 3 cells in the grid's shape, but 2 in `u` (2x3)"),
    "u=flat.npy": (2, "`u` needs the shape (ny, nx), but its data is 6"),
    "n=u.npy": (2, "is 0.5, which i32 cannot hold"),
    "u=u.npy n=0.5": (2, "`n` is i32, which cannot hold 0.5"),
    "u=u.npy sweeps=0.5": (2, "`sweeps` is an integer"),
    "u=u.npy sweeps=0,5": (2, "neither a number"),
    "w=u.npy": (2, "it has sweeps, u, v, n"),
    "u=u.npy u=1": (2, "given twice"),
    "u.npy": (2, "has no name"),
    "": (2, "give the grid's shape"),
    "--shape 3xx": (2, "--shape takes"),
    "u=u.npy --stepz": (2, "there is no option `--stepz`"),
    "u=u.npy --schedule fast": (2, "there is no schedule `fast`"),
    "u=u.npy --device tpu": (2, "there is no device `tpu`"),
    "u=u.npy -o result": (2, "-o takes"),
    "u=u.npy -o result.png": (2, "say what goes into result.png"),
    "u=u.npy -o u=result.jpg": (2, "no format ends in `.jpg`"),
    "u=u.npy -o u=a.npy -o v=./a.npy": (2, "two results would go to a.npy"),
    "u=u.npy -o u[2]=a.npy": (2, "`u` has no index 2"),
    "u=u.npy -o u[0,0]=a.png": (2, "is one number"),
    "u=u.npy -o u,v=a.csv": (2, "give `u` its own file"),
    "u=u.npy -o u=/proc/u_{step}.npy": (2, "cannot write /proc/u_00000000.npy"),
    "u=u.npy --checkpoint /proc/saved.npz": (2, "cannot write /proc/saved.npz"),
    "u=u.npy --checkpoint a.npz -o a.npz": (2, "both an output and the checkpoint"),
    "u=u.npy --every 5": (2, "--every needs an output that takes snapshots"),
    "u=u.npy -o u.npy/out/": (2, "Not a directory"),
    "u=u.npy --device cuda:63": (1, "cannot open cuda:63"),
    "--shape 4000000x4000000 --device cpu": (1, "cpu has no room for another"),
}


@pytest.mark.parametrize("arguments", REFUSALS)
def test_refusal_is_one_message_and_changes_nothing(run, tmp_path, arguments):
    for name, values in {
        "u": np.full((2, 3), 0.5, "f4"),
        "wide": np.zeros((2, 4)),
        "flat": np.zeros(6),
        "complex": np.zeros((2, 3), "c8"),
    }.items():
        np.save(tmp_path / f"{name}.npy", values)
    whole = (tmp_path / "u.npy").read_bytes()
    (tmp_path / "short.npy").write_bytes(whole[:-4])
    (tmp_path / "text.npy").write_text("1 2 3")
    (tmp_path / "stub.npy").write_bytes(whole[:40])
    (tmp_path / "huge.npy").write_bytes(whole.replace(b"(2, 3), }" + b" " * 12, b"(2000000, 3000000), }"))
    (tmp_path / "p.gstep").touch()
    before = sorted(tmp_path.iterdir())

    status, words = REFUSALS[arguments]
    result = run(
        "param sweeps = 1\nfield u, v: real[y, x]\nfield n: i32[y, x]\nstep: u += 1",
        "--steps",
        1,
        "-o",
        "./",
        *arguments.split(),
        status=status,
    )
    assert words in result.stderr and result.stderr.count("\n") == 1 and not result.stdout
    assert (tmp_path / "u.npy").read_bytes() == whole and sorted(tmp_path.iterdir()) == before


def test_allocation_that_cannot_fit(compiled_device):
    assert (
        "has no room"
        in command(
            "run",
            "examples/heat2d.gstep",
            "--shape",
            "1000000x1000000",
            "--steps",
            1,
            "--device",
            compiled_device,
            status=1,
        ).stderr
    )


def test_failed_write_leaves_all_earlier_files(run, tmp_path):
    source = "field small: u8[x]\nfield large: f64[x]\nstep: small = u8(small + 1)"
    run(source, "--shape", 2000, "--steps", 1, "-o", "out/")
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    result = run(
        source,
        "--shape",
        2000,
        "--steps",
        2,
        "-o",
        "out/",
        status=1,
        preexec_fn=limit_files(8000),
    )
    assert "large.npy: File too large" in result.stderr
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def test_bad_program(run):
    assert run("field u: f32[x]\nstep: u = v", "--shape", 1, "--steps", 1, status=2).stderr.startswith(
        "p.gstep:2:11: `v` is not declared"
    )
    assert "cannot read nothing.gstep" in command("run", "nothing.gstep", "--steps", 1, status=2).stderr


def test_devices():
    devices = {entry["id"].split(":")[0]: entry for entry in json.loads(command("devices", "--json").stdout)}
    assert list(devices) == ["cpu", "cuda", "opencl", "reference"]
    assert (
        0 < devices["cpu"]["free_bytes"] <= devices["cpu"]["total_bytes"] and "libOpenCL" in devices["opencl"]["driver"]
    )
    assert "libcuda" in devices["cuda"]["driver" if devices["cuda"]["available"] else "reason"]


def test_explain():
    arguments = "explain", "examples/heat2d.gstep", "--shape", "8192x8192", "--steps", 240, "--device", "cpu"
    plan = json.loads(command(*arguments, "--json").stdout)
    assert plan["schedule"] == "wavefront" and plan["depth"] > 8 and "spill_bytes" not in plan
    assert "gridstep_task" in command(*arguments, "--source").stdout
    assert "a reduction makes the whole grid wait" in command("explain", "examples/cg2d.gstep", *arguments[2:]).stdout


def test_summary(run):
    lines = run(COUNTER + "field v: f64[y, x]\ninit: v = x/real(y)", "--shape", "2x3", "--steps", 9).stdout.splitlines()
    assert lines[0].startswith("5 steps, ended by `until`, on reference")
    assert [" ".join(line.split()) for line in lines[1:5]] == [
        "u f32 2x3 all 2.5",
        "n i64 5",
        "total f64 2 6 to 12",
        "v f64 2x3 0 to 2, and 1 NaN and 2 infinities",
    ]


@pytest.mark.parametrize("dtype", ["f4", ">f8"])
@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_one_bad_value_in_a_large_field_is_found(run, tmp_path, dtype, device):
    """It is large enough to be read and looked through by several threads."""
    values = np.random.default_rng(0).random(5_000_001).astype(dtype)
    values[[1500, 9500, 4_500_000, 4_600_000]] = -7, np.nan, 3, -np.inf
    np.save(tmp_path / "u.npy", values)
    arguments = "field u: real[x]", "u=u.npy", "--steps", 0, "--device", device
    assert "-7 to 3, and 1 NaN and 1 infinity" in run(*arguments, "-o", "out.npy").stdout
    assert "`u` holds 1 NaN" in run(*arguments, "--json").stderr
    assert_same_bits(np.load(tmp_path / "out.npy"), values.astype(dtype[-2:]))


@pytest.mark.parametrize("steps", [[], ["--steps", 1], ["--steps", 3]])
def test_apply_reports_its_times(tmp_path, steps):
    arguments = "apply", "x + 1", "x=/dev/stdin", "--device", "cpu", *steps, "-o", tmp_path / "x.npy", "--json"
    report = json.loads(command(*arguments, input="1\n2\n").stdout)
    assert report["run_seconds"] > 0 and np.load(tmp_path / "x.npy")[0] == 1 + report["steps"]


def test_program_as_editors_save_it(run, tmp_path):
    source = "field u: i32[x]\nstep:\n    repeat 2:\n        u += 1\n    u *= 10\n"
    run(
        "\ufeff# Größe, 熱\r\n" + source.replace("    ", "\t").replace("\n", "\r\n"),
        "--shape",
        1,
        "--steps",
        1,
        "-o",
        "u.npy",
    )
    assert np.load(tmp_path / "u.npy") == 20
    mixed = run(source.replace("    u *=", "\tu *="), "--shape", 1, "--steps", 1, status=2)
    assert mixed.stderr.startswith("p.gstep:5:2: this line's block depends on the width of a tab")


@pytest.mark.parametrize(("output", "words"), [("x.jpg", "choose from .npy"), ("x.gif", "only `gridstep run`")])
def test_apply_refuses_an_output_before_reading(output, words):
    assert words in command("apply", "x", "x=missing.npy", "-o", output, status=2).stderr
