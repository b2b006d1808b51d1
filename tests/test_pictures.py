"""Pictures, animations, and what is drawn on a terminal."""

import signal

import numpy as np
import pytest
from PIL import Image, ImageSequence

from .command_support import terminal_output

LEFT, TOP = 76, 40  # Of the frame, in every picture.
DARK, BRIGHT, NONFINITE = (0x44, 0x01, 0x54), (0xFD, 0xE7, 0x25), (0xFF, 0x20, 0x20)
BLUE, ORANGE = (0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)


def pixels(path):
    with Image.open(path) as image:
        return np.array(image.convert("RGB"))


def lightness(colours):
    """CIE L*."""
    shares = colours / 255
    luminance = np.where(shares > 0.04045, ((shares + 0.055) / 1.055) ** 2.4, shares / 12.92) @ [0.2126, 0.7152, 0.0722]
    return np.where(luminance > 0.008856, 116 * np.cbrt(luminance) - 16, 903.3 * luminance)


def test_each_cell_has_its_place_and_colour(run, tmp_path):
    (tmp_path / "u.csv").write_text("0,1,1\nnan,0,inf\n")
    result = run("field u: real[y, x]", "u=u.csv", "--steps", 0, "-o", "u.png")
    picture = pixels(tmp_path / "u.png")
    cells = [[tuple(picture[TOP + 200 * j + 100, LEFT + 200 * i + 100]) for i in range(3)] for j in range(2)]
    assert cells == [[DARK, BRIGHT, BRIGHT], [NONFINITE, DARK, NONFINITE]]
    assert (tuple(picture[TOP, LEFT + 624]), tuple(picture[TOP + 399, LEFT + 624])) == (BRIGHT, DARK)
    assert "`u` holds 1 NaN and 1 infinity" in result.stderr and "0 to 1, and 1 NaN and 1 infinity" in result.stdout


@pytest.mark.parametrize("colours", ["viridis", "magma", "grey"])
def test_lightness_rises_evenly(run, tmp_path, colours):
    run("field u: f32[y, x]\ninit: u = x", "--shape", "1x600", "--steps", 0, "--cmap", colours, "-o", "u.png")
    steps = np.diff(lightness(pixels(tmp_path / "u.png")[TOP + 9, LEFT : LEFT + 600 : 40]))
    assert steps.min() > 0.6 * steps.mean() > 2.5


def test_the_scale_is_labelled_with_the_range(run, tmp_path):
    """The same colours for other values differ only in the numbers beside the bar."""
    source = "param a = 1.0\nfield u: f64[y, x]\ninit: u = a*x"
    for name, arguments in {"one": ["a=1"], "ten": ["a=10"], "fixed": ["a=10", "--range", "0:2"]}.items():
        run(source, *arguments, "--shape", "3x3", "--steps", 0, "-o", f"{name}.png")
    one, ten, fixed = (pixels(tmp_path / f"{name}.png") for name in ("one", "ten", "fixed"))
    labels = LEFT + 636
    assert np.array_equal(one[:, : labels - 4], ten[:, : labels - 4]) and not np.array_equal(one, ten)
    assert np.array_equal(one[:, labels:], fixed[:, labels:]) and tuple(fixed[TOP + 9, LEFT + 300]) == BRIGHT


def test_a_large_volume_shows_its_middle_plane_and_its_one_nan(run, tmp_path):
    source = "field u: f32[z, y, x]\ninit: u = 0/real(x + y) if z == 1 else x"
    run(source, "--shape", "3x4x3000", "--steps", 0, "-o", "u.png", "-o", "u[1, :, :]=named.png")
    picture = pixels(tmp_path / "u.png")
    assert np.array_equal(picture, pixels(tmp_path / "named.png")) and tuple(picture[TOP, LEFT]) == NONFINITE


@pytest.mark.parametrize("value", ["0", "1 + 2.3e-16*x", "1.7e308*(x - 1)", "5e-324*x", "0/(0.0*x)"])
def test_extreme_ranges_are_drawn(run, tmp_path, value):
    source = f"field u: f64[y, x]\ninit: u = {value.replace('x', 'f64(x)')}\nstep: record r = u[0, :]"
    run(source, "--shape", "2x3", "--steps", 1, "-o", "u=u.png", "-o", "r=r.png", "--cmap", "coolwarm")
    assert (pixels(tmp_path / "u.png")[TOP:, LEFT + 640 :] < 128).any() and (
        pixels(tmp_path / "r.png")[TOP:, : LEFT - 8] < 128
    ).any()


def test_records_are_plotted_against_the_step(run, tmp_path):
    source = "field u: f32[x]\nstep:\n  record up = step + 1\n  record down = 99 - step every 2"
    run(source, "--shape", 1, "--steps", 100, "--range", "0:100", "-o", "up,down=plot.png")
    plot = pixels(tmp_path / "plot.png")[TOP : TOP + 340, LEFT : LEFT + 600]
    for ink, slope in (BLUE, -1), (ORANGE, 1):
        rows, columns = np.nonzero((plot == ink).all(axis=-1))
        assert len(rows) > 300 and np.allclose(rows - 169.5, slope * (columns - 299.5) * 340 / 600, atol=2)


def frames(path):
    with Image.open(path) as film:
        return [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(film)]


def test_an_animation_has_each_snapshot_and_a_resumed_one_is_a_sequel(run, tmp_path):
    arguments = "field u: f32[y, x]\nstep: u = x == step", "--shape", "1x6", "--every", 1, "--checkpoint", "saved.npz"
    run(*arguments, "--steps", 3, "-o", "u.gif", "-o", "u_{step}.png")
    run(*arguments, "--steps", 4, "-o", "u.gif", "--resume", "saved.npz")
    film = frames(tmp_path / "u.gif")
    assert len(film) == 4 and len(frames(tmp_path / "u-from-3.gif")) == 2
    for step, frame in enumerate(film):
        assert np.array_equal(frame, pixels(tmp_path / f"u_{step:08}.png"))
        assert not step or tuple(frame[TOP + 9, LEFT + 100 * step - 50]) == BRIGHT


def test_the_bar_and_the_live_view_are_for_terminals(run, tmp_path):
    result = run("field u: f32[y, x]\nstep: u = x", "--shape", "8x8", "--steps", 9, "--watch", "u")
    assert result.stderr == "gridstep: --watch needs a terminal; going on without it\n"
    process, terminal = terminal_output(
        tmp_path, "run", "p.gstep", "--shape", "8x8", "--steps", "1e12", "--watch", "u", "--device", "reference"
    )
    with process, terminal:
        drawn = b""
        while b" left" not in drawn:
            drawn += terminal.read(1 << 16)
        process.send_signal(signal.SIGINT)
        while b"stopped at step" not in drawn:
            drawn += terminal.read(1 << 16)
    assert all(part.encode() in drawn for part in ("\033[38;2;253;231;37m", "▀", "u at step", "GCells/s", "0%"))
