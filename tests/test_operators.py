"""Short forms and their compositions, through the library and `gridstep apply`."""

import ctypes
import functools
import json
import random

import numpy as np
import pytest

from harness import capi
from harness.operators import apply, combine, parse

from .support import assert_same_bits, command

DATA = np.random.default_rng(1).random(1031, dtype=np.float32)
LINKS = [
    ("x*a + 1", None, {"a": 0.3}),
    ("x*x - a", None, {"a": 2}),
    ("u = u + a*(u[-1] + u[1] - 2*u)", "periodic", {"a": 0.2}),
    ("x[-2] - x[1]", "constant(a)", {"a": 0.5}),
    ("x[1]*0.5 + x", "edge", {}),
    ("x[-1] + x[3]", "reflect", {}),
    ("u[1:-1] = u[-1] - u[1]", None, {}),
    ("x - max(x)", None, {}),
    ("x + uniform()", None, {}),
]


def link(text, boundary, defaults):
    return parse(text, boundary, **defaults)


@pytest.mark.parametrize("count", [1, 3, 1031, 300001])
def test_constructors(device, count):
    x = np.resize(DATA, count)
    add_three, square = combine("offset", ctypes.c_double(3)), combine("power", 2)
    assert_same_bits(apply(combine("compose", add_three, square), device, x), (x + 3) ** 2)
    assert_same_bits(apply(combine("add", add_three, square), device, x), (x + 3) + x**2)
    assert_same_bits(apply(combine("multiply", add_three, square), device, x), (x + 3) * x**2)
    assert_same_bits(apply(combine("scale", square, ctypes.c_double(0.1)), device, x), 0.1 * x**2)


@pytest.mark.parametrize("seed", range(8))
def test_a_chain_equals_its_links_in_turn(device, seed):
    links = [link(*choice) for choice in random.Random(seed).choices(LINKS, k=4)]
    chain = functools.reduce(functools.partial(combine, "compose"), links)
    expected = functools.reduce(lambda x, one: apply(one, "reference", x), links, DATA)
    assert_same_bits(apply(chain, device, DATA), expected)


def test_iterating(device):
    heat = parse("u = u + 0.2*(u[-1, 0] + u[1, 0] + u[0, -1] + u[0, 1] - 4*u)", "periodic")
    u = start = np.resize(DATA, (67, 130))
    for _ in range(21):
        u = u + 0.2 * (np.roll(u, 1, 0) + np.roll(u, -1, 0) + np.roll(u, 1, 1) + np.roll(u, -1, 1) - 4 * u)
    assert_same_bits(apply(heat, device, start, steps=21, strict=True), u)
    assert_same_bits(apply(heat, device, start, steps=0), start)


def test_one_step_in_place_reads_the_old_values(device):
    x = np.resize(DATA, 300001)
    assert_same_bits(apply(parse("x[-1]", "periodic"), device, x, steps=1), np.roll(x, 1))


def test_arguments_tables_and_types(device):
    index = np.arange(1031, dtype=np.int32) % 5
    table = np.array([2.5, 3, 5, 7, 11])
    assert_same_bits(apply(parse("t(x)*k", "edge", k=1), device, index, {"t": table, "k": 3}), table[index] * 3)
    assert_same_bits(apply(parse("x < y"), device, DATA, {"y": DATA[::-1]}), DATA[::-1] > DATA)
    assert apply(parse("sum(x*x)"), device, index) == (index**2).sum()


def test_parameters_and_equal_structures_share_a_kernel(compiled_device):
    held = capi.open_device(compiled_device)
    before = capi.library.gstep_get_usage().compilations
    for a in (1.0, 2.0, 3.0):
        assert_same_bits(apply(parse("x/17 - a", a=a), compiled_device, DATA), DATA / 17 - a)
    assert capi.library.gstep_get_usage().compilations == before + 1
    del held


@pytest.mark.parametrize(
    ("text", "arguments", "words"),
    [
        ("x + y", {}, "`y` has no value"),
        ("x + 1", {"y": 2}, "no use for `y`"),
        ("x + y", {"y": DATA[:5]}, "one shape"),
        ("x[1]", {}, "boundary|rule"),
        ("1 + 2", {}, "no name left"),
        ("a, b = b, a", {}, "one array"),
    ],
)
def test_refusals(text, arguments, words):
    with pytest.raises(capi.Error, match=words):
        apply(parse(text), "reference", DATA, arguments)


@pytest.fixture
def shell(tmp_path):
    np.save(tmp_path / "v.npy", np.array([[1, 2, 3], [4, 5, 0.1]], np.float32))
    np.save(tmp_path / "n.npy", np.array([1, 2, 2**62 + 1]))
    return functools.partial(command, "apply", cwd=tmp_path)


@pytest.mark.parametrize(
    ("arguments", "printed"),
    [
        (["x + 3", "x=v.npy", "--then", "x**2"], "16 25 36\n49 64 9.61\n"),
        (["a*b", "a=2", "b=v.npy", "--then", "y - b"], "1 2 3\n4 5 0.1\n"),
        (["n + 1", "n=n.npy"], f"2 3 {2**62 + 2}\n"),
        (["max(v)", "v=v.npy"], "5\n"),
        (["u = u[0, 1]", "u=v.npy", "--boundary", "periodic", "--steps", 2], "3 1 2\n0.1 4 5\n"),
    ],
)
def test_the_command_prints(shell, device, arguments, printed):
    assert shell(*arguments, "--device", device).stdout == printed


def test_the_command_saves(shell, tmp_path):
    before = np.load(tmp_path / "v.npy")
    assert json.loads(shell("x*2", "x=v.npy", "-o", "v.npy", "--json").stdout)["steps"] == 1
    assert_same_bits(np.load(tmp_path / "v.npy"), before * 2)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["x + 1"], "x=FILE.npy"),
        (["x + 1", "x=v.npy", "y=2"], "no use for `y`"),
        (["x + y", "x=v.npy", "y=n.npy"], "one shape"),
        (["x + 1", "x=v.npy", "--then", "x +"], "<operator>:1:"),
        (["-x", "x=v.npy"], "parentheses"),
        (["x", "x=v.npy", "-o", "out.jpg"], ".npy"),
    ],
)
def test_the_command_refuses(shell, arguments, words):
    assert words in shell(*arguments, status=2).stderr
