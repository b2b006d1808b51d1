"""NumPy, h5py, Pillow and VTK read what we write, and we read what they write."""

import io
import struct
import zipfile
import zlib
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from PIL import Image

from .command_support import contents, limit_files
from .support import assert_same_bits, command

TYPES = {"bool": "?", "u8": "u1", "i32": "i4", "u32": "u4", "i64": "i8", "f32": "f4", "f64": "f8"}
EVERY_TYPE = (
    "".join(f"field a_{name}: {name}[z, y, x]\n" for name in TYPES) + "field f[2]: f32[z, y, x]\nscalar t = 0.25\n"
)
RANDOM = np.random.default_rng(0)
ARRAYS = {
    f"a_{name}": RANDOM.integers(0, 2 if name == "bool" else 250, (2, 3, 4)).astype(dtype)
    for name, dtype in TYPES.items()
}
ARRAYS |= {"f": RANDOM.random((2, 2, 3, 4), "f4"), "t": np.float64(1.5)}
BYTES = RANDOM.integers(0, 256, (5, 7, 4), "u1")


@pytest.fixture
def read(run, tmp_path):
    """The field that a file gives, or the message if it is to be refused."""

    def read(file, field, *arguments, status=0):
        result = run(f"field u{field}", f"u={file}", "--steps", 0, "-o", "read.npy", *arguments, status=status)
        return result.stderr if status else np.load(tmp_path / "read.npy")

    return read


def write_everything(run, tmp_path, *arguments):
    np.savez(tmp_path / "in.npz", **ARRAYS)
    run(EVERY_TYPE, *(f"{name}=in.npz" for name in ARRAYS), "--steps", 0, *arguments)


@pytest.mark.parametrize("shape", [(700, 900), (600001, 2), (3, 1, 5), (70, 90, 110)])
@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_large_npy_in_fortran_order(read, tmp_path, shape, device):
    values = np.arange(np.prod(shape), dtype=">f8").reshape(shape)
    np.save(tmp_path / "u.npy", np.asfortranarray(values))
    assert_same_bits(
        read("u.npy", f": f32[{', '.join('zyx'[-len(shape) :])}]", "--device", device), values.astype("f4")
    )


def test_npy_through_pipes():
    file = io.BytesIO()
    np.save(file, ARRAYS["f"][0])
    arguments = "run", "examples/heat3d.gstep", "u=/dev/stdin", "--steps", 0, "-o", "u=/dev/stdout"
    output = command(*arguments, "--device", "reference", input=file.getvalue(), text=False, errors=None).stdout
    assert_same_bits(np.load(io.BytesIO(output)), ARRAYS["f"][0])
    assert len(output) == len(file.getvalue())


def test_npz_both_ways(run, read, tmp_path):
    write_everything(run, tmp_path, "-o", "OUT.NPZ")
    for name, values in ARRAYS.items():
        assert_same_bits(np.load(tmp_path / "OUT.NPZ")[name], values)
    np.savez_compressed(tmp_path / "one.npz", ARRAYS["a_i32"].T.astype(">i2"))
    assert_same_bits(read("one.npz", ": i32[z, y, x]"), ARRAYS["a_i32"].T)
    assert_same_bits(read("in.npz:a_u8", ": u8[z, y, x]"), ARRAYS["a_u8"])
    assert "choose one as in in.npz:NAME; it has a_bool, a_u8" in read("in.npz", ": u8[z, y, x]", status=2)


def test_damaged_npz(read, tmp_path):
    np.savez(tmp_path / "u.npz", u=np.arange(5000.0))
    whole = (tmp_path / "u.npz").read_bytes()
    for damaged in whole[:20000] + b"?" + whole[20001:], whole[:-30]:
        (tmp_path / "u.npz").write_bytes(damaged)
        assert "damaged" in read("u.npz", ": f64[x]", status=2)


def test_hdf5_both_ways(run, read, tmp_path, device):
    write_everything(run, tmp_path, "-o", "out.h5", "--device", device)
    with h5py.File(tmp_path / "out.h5") as file:
        assert sorted(file) == sorted(ARRAYS)
        for name, values in ARRAYS.items():
            assert_same_bits(file[name][()], values)
    values = np.arange(90000).reshape(300, 300) % 2000
    with h5py.File(tmp_path / "in.HDF5", "w") as file:
        file.create_dataset("fields/packed", data=values.astype(">i2"), chunks=(7, 9), compression="gzip")
        file["half"], file["u"], file["words"] = values.astype("f2"), values > 5, "text"
    for part in "/fields/packed", "half":
        assert_same_bits(read(f"in.HDF5:{part}", ": f32[y, x]", "--device", device), values.astype("f4"))
    assert_same_bits(read("in.HDF5", ": bool[y, x]"), values > 5)
    assert "did you mean `/fields/packed`?" in read("in.HDF5:/field/packed", ": f32[y, x]", status=2)
    assert "does not hold bools, integers or floats" in read("in.HDF5:words", ": f32[x]", status=2)


def test_a_path_in_an_hdf5_file_leaves_the_rest(run, tmp_path):
    with h5py.File(tmp_path / "d.h5", "w") as file:
        file["start/u"], file["end/v"] = [1.0, 2.0], [9]
        file.attrs["author"] = "kept"
    arguments = "field u, v: f64[x]\nstep: u, v = u + 1, u", "u=d.h5:/start/u", "--steps", 1
    run(*arguments, "-o", "u=d.h5:/new/group/u", "-o", "v=./d.h5:/end/v")
    assert "is a group" in run(*arguments, "-o", "u=d.h5:/start", status=2).stderr
    with h5py.File(tmp_path / "d.h5") as file:
        assert [list(file[name]) for name in ("start/u", "new/group/u", "end/v")] == [[1, 2], [2, 3], [1, 2]]
        assert file.attrs["author"] == "kept"


IMAGES = {
    "grey": (Image.fromarray(BYTES[..., 0]), ": u8[y, x]"),
    "16-bit": (Image.fromarray(BYTES[..., 0].astype("u2") * 200), ": i32[y, x]"),
    "1-bit": (Image.fromarray(BYTES[..., 0] > 99), ": bool[y, x]"),
    "grey and alpha": (Image.fromarray(BYTES[..., :2]), "[2]: u8[y, x]"),
    "RGB": (Image.fromarray(BYTES[..., :3]), "[3]: u8[y, x]"),
    "RGBA": (Image.fromarray(BYTES), "[4]: u8[y, x]"),
}


@pytest.mark.parametrize("kind", IMAGES)
def test_png_both_ways(read, tmp_path, kind):
    image, field = IMAGES[kind]
    image.save(tmp_path / "in.PNG")
    values = read("in.PNG", field, "--pixels", "-o", "out.png")
    assert np.array_equal(np.moveaxis(values, 0, -1) if values.ndim == 3 else values, image)
    with Image.open(tmp_path / "out.png") as written:
        assert written.mode == image.mode and np.array_equal(written, image)


def test_png_planes(read, tmp_path):
    palette = IMAGES["RGB"][0].quantize(7)
    palette.save(tmp_path / "palette.png")
    assert np.array_equal(read("palette.png", "[3]: f32[y, x]"), np.moveaxis(np.array(palette.convert("RGB")), -1, 0))
    assert "has colours" in read("palette.png", ": f32[y, x]", status=2)
    IMAGES["1-bit"][0].convert("RGBA").save(tmp_path / "mask.png")
    assert np.array_equal(read("mask.png", ": bool[y, x]"), IMAGES["1-bit"][0])
    IMAGES["RGBA"][0].save(tmp_path / "clear.png")
    assert "has transparency" in read("clear.png", "[3]: u8[y, x]", status=2)
    assert np.array_equal(read("clear.png:blue", ": u8[y, x]"), BYTES[..., 2])
    (tmp_path / "short.png").write_bytes((tmp_path / "clear.png").read_bytes()[:-30])
    assert "truncated" in read("short.png", "[4]: u8[y, x]", status=2)


def test_pixels_are_never_rounded(run):
    arguments = "u=70000", "--shape", "2x2", "--steps", 0, "--pixels", "-o", "u.png"
    assert "holds floats" in run("field u: f32[y, x]", *arguments, status=2).stderr
    assert "has 70000" in run("field u: i32[y, x]", *arguments, status=1).stderr


def vtk(module):
    return pytest.importorskip(f"vtkmodules.{module}")


def vtk_to_numpy(array):
    return vtk("util.numpy_support").vtk_to_numpy(array)


def read_with_vtk(path):
    reader = vtk("vtkIOXML").vtkXMLImageDataReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def test_vtk_reads_an_image(run, read, tmp_path):
    write_everything(run, tmp_path, "-o", "out.vti")
    image = read_with_vtk(tmp_path / "out.vti")
    assert image.GetDimensions() == (4, 3, 2) and image.GetFieldData().GetArray("t").GetValue(0) == 1.5
    for name in TYPES:
        got = vtk_to_numpy(image.GetPointData().GetArray(f"a_{name}"))
        assert_same_bits(got, ARRAYS[f"a_{name}"].ravel().astype("u1" if name == "bool" else TYPES[name]))
    assert_same_bits(vtk_to_numpy(image.GetPointData().GetArray("f")), ARRAYS["f"].reshape(2, -1).T)
    assert_same_bits(read("out.vti:f", "[2]: f32[z, y, x]"), ARRAYS["f"])


@pytest.mark.parametrize(
    "settings",
    [
        "",
        "DataModeToAscii",
        "DataModeToBinary",
        "DataModeToBinary CompressorTypeToNone",
        "HeaderTypeToUInt64 ByteOrderToBigEndian",
    ],
)
def test_we_read_what_vtk_writes(read, tmp_path, settings):
    points, cells = RANDOM.random((90, 70, 3)), RANDOM.integers(-99, 99, (89, 69), "i2")
    image = vtk("vtkCommonDataModel").vtkImageData()
    image.SetDimensions(70, 90, 1)
    for data, name, values in (
        (image.GetPointData(), "u", points.reshape(-1, 3)),
        (image.GetCellData(), "c", cells.ravel()),
    ):
        array = vtk("util.numpy_support").numpy_to_vtk(values, deep=True)
        array.SetName(name)
        data.AddArray(array)
    writer = vtk("vtkIOXML").vtkXMLImageDataWriter()
    writer.SetInputData(image)
    writer.SetFileName(str(tmp_path / "in.vti"))
    for setting in settings.split():
        getattr(writer, f"Set{setting}")()
    assert writer.Write()
    assert_same_bits(read("in.vti", "[3]: real[y, x]"), np.moveaxis(points, -1, 0))
    assert_same_bits(read("in.vti:c", ": i32[y, x]"), cells.astype("i4"))


def series(path):
    """Each step of a ParaView collection, with its image."""
    entries = ElementTree.parse(path).findall("Collection/DataSet")
    return {int(entry.get("timestep")): read_with_vtk(path.parent / entry.get("file")) for entry in entries}


def test_snapshots_and_a_resumed_series(run, tmp_path, device):
    source, name = "field u: f32[y, x]\nstep:\n  u += x\n  record r = sum(u)", "out/a&<b> \"é'.pvd"
    arguments = "--shape", "2x3", "--every", 4, "--device", device, "--checkpoint", "saved.npz", "-o", name
    run(source, *arguments, "--steps", 6, "-o", "at_{step}/", "-o", "u[1]=u_{step}.csv")
    for step in 0, 4, 6:
        assert [path.name for path in (tmp_path / f"at_{step:08}").iterdir()] == ["u.npy"]
        assert np.load(tmp_path / f"at_{step:08}/u.npy")[1].tolist() == [0, step, 2 * step]
        assert np.loadtxt(tmp_path / f"u_{step:08}.csv").tolist() == [0, step, 2 * step]
    run(source, *arguments, "--steps", 12, "--resume", "saved.npz")
    images = series(tmp_path / name)
    assert {step: image.GetPointData().GetArray("u").GetValue(1) for step, image in images.items()} == {
        step: step for step in (0, 4, 6, 8, 12)
    }


@pytest.mark.parametrize("index", ["1", "-1, 1:", ":, ::2, -3", "0, 1, 2, 3", "1:9, :, 2:-5", ":, :, 1::2, :3"])
def test_slices_are_numpys(run, tmp_path, index):
    write_everything(run, tmp_path, "-o", f"f[{index}]=cut.npy")
    assert_same_bits(np.load(tmp_path / "cut.npy"), eval(f"ARRAYS['f'][{index}]"))


def write_boasts(folder):
    """Small files whose headers claim terabytes."""
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": True, "shape": (2**20, 2**20)})
    (folder / "u.npy").write_bytes(header.getvalue())
    with zipfile.ZipFile(folder / "u.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("u.npy", header.getvalue())
        archive.filelist[0].file_size += 2**43
    with h5py.File(folder / "u.h5", "w") as file:
        file.create_dataset("u", (2**20, 2**20), "f8", chunks=(8, 8))
    IMAGES["grey"][0].save(folder / "u.png")
    png = (folder / "u.png").read_bytes()
    chunk = b"IHDR" + struct.pack(">II", 2**21, 2**21) + png[24:29]
    (folder / "u.png").write_bytes(png[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[33:])
    command("apply", "x", "x=/dev/stdin", "--device", "reference", "-o", folder / "u.vti", input="1 2\n3 4\n")
    (folder / "u.vti").write_bytes((folder / "u.vti").read_bytes().replace(b"0 1 0 1", b"0 999999 0 999999"))


@pytest.mark.parametrize("ending", ["npy", "npz", "h5", "png", "vti"])
def test_a_huge_claim_is_bad_input_and_not_a_failed_allocation(read, tmp_path, ending):
    write_boasts(tmp_path)
    message = read(f"u.{ending}", ": f64[y, x]", status=2)
    assert ("more than this machine's memory" if ending == "h5" else "truncated") in message


@pytest.mark.parametrize(
    "output", ["u.npy", "u.npz", "u.csv", "u.h5", "u.h5:/u", "u.png", "u.gif", "u.vti", "u.pvd", "u_{step}.npy"]
)
def test_a_full_disk_leaves_the_earlier_file(run, tmp_path, output):
    arguments = "field u: f32[y, x]\ninit: u = uniform()", "--shape", "40x40", "--steps", 1, "-o", output
    run(*arguments)
    before = contents(tmp_path)
    size = max(map(len, before.values()))
    for limit in 300, size // 2, size - 1:
        assert "File too large" in run(*arguments, status=1, preexec_fn=limit_files(limit)).stderr
        assert contents(tmp_path) == before
