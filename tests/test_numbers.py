"""The number rules, at their corners."""

import ctypes
import re
from fractions import Fraction

import numpy as np
import pytest

from harness import capi

from .random_programs.model import DTYPES, cast
from .support import assert_same_bits, evaluate, simulate

FIELDS = "".join(f"field {name}_: {name}[x]\n" for name in DTYPES)
SPECIAL = [
    0.0,
    -0.0,
    0.5,
    -0.5,
    1.5,
    2.5,
    -2.5,
    255.9,
    256.0,
    -1.0,
    2.0**31,
    -(2.0**31),
    2.0**32,
    2.0**63,
    -(2.0**63),
    1e30,
    1e-45,
    np.inf,
    -np.inf,
    np.nan,
]
TYPE_RULES = {
    "f32_ + f64_": "f64",
    "i32_*f32_": "f32",
    "i64_ + f32_": "f32",
    "i32_ + u32_": "i64",
    "u8_ + u8_": "i32",
    "bool_ + bool_": "i32",
    "bool_ & bool_": "bool",
    "~bool_": "bool",
    "~u8_": "i32",
    "u8_ if bool_ else 3": "u8",
    "maximum(u8_, bool_)": "u8",
    "0.1/nx**2*f32_": "f32",
    "f32_*x": "f32",
    "f32_/sum(f32_)": "f32",
    "(i32_/i32_)*f32_": "f32",
    "0.5*u8_*f32_": "f32",
    "exp(x)*f32_": "f32",
    "0.5*u8_": "f64",
    "u32_ + x": "u32",
    "x + 1": "i64",
    "i32_**2": "i32",
    "i32_**-1": "f64",
    "real(x)": "f32",
}


def test_result_types():
    values = evaluate(list(TYPE_RULES), declarations=FIELDS, shape=[1])
    assert {text: value.dtype for text, value in zip(TYPE_RULES, values)} == {
        text: DTYPES[name] for text, name in TYPE_RULES.items()
    }


def test_precedence_is_pythons():
    texts = [
        "-2**2",
        "2**3**2",
        "2**-1",
        "7 - 2 - 1",
        "1 + 2*3 % 4",
        "1 << 2 + 1",
        "6 & 3 | 8",
        "1 < 2 < 2",
        "not 1 < 2 or True",
        "1 if False else 2 if True else 3",
        "-7//2",
        "-7 % 3",
        "7.5 // -2",
    ]
    assert [value[0] for value in evaluate(texts, declarations=FIELDS, shape=[1])] == [eval(text) for text in texts]


@pytest.mark.parametrize("name", ["i32", "i64"])
def test_integers_never_trap(device, name):
    lowest = int(np.iinfo(DTYPES[name]).min)
    inputs = {"a": DTYPES[name]([5, lowest, -7, 7, lowest]), "b": DTYPES[name]([0, -1, 2, -2, 1])}
    constants = [f"{name}({a}) {op} {b}" for a, b in [(5, 0), (lowest, -1)] for op in ("//", "%")]
    quotient, remainder, negated, wrapped, *folded = evaluate(
        ["a // b", "a % b", "abs(a)", "a - 1", *constants], device, f"field a, b: {name}[x]", inputs
    )
    assert quotient.tolist() == [0, lowest, -4, -4, lowest] and remainder.tolist() == [0, 0, 1, -1, 0]
    assert negated[1] == lowest and wrapped[1] == -lowest - 1
    assert [value[0] for value in folded] == [0, 0, lowest, 0]


def test_shifts_outside_the_width(device):
    inputs = {"n": np.int32([-1, 0, 31, 32, 1000])}
    left, right, unsigned, huge = evaluate(
        ["i32(1) << n", "i32(-8) >> n", "u32(-8) >> u32(n)", "n << 2**32"], device, "field n: i32[x]", inputs
    )
    assert left.tolist() == [0, 1, -(2**31), 0, 0] and right.tolist() == [-1, -8, -1, -1, -1]
    assert unsigned.tolist() == [0, 2**32 - 8, 1, 0, 0] and not huge.any()


@pytest.mark.parametrize("name", ["f32", "f64"])
def test_special_floats(device, name):
    a, b = (grid.ravel() for grid in np.meshgrid(DTYPES[name](SPECIAL), DTYPES[name](SPECIAL)))
    with np.errstate(all="ignore"):
        expected = {f"{to}(a)": cast(a, to) for to in DTYPES} | {
            "a // b": a // b,
            "a % b": a % b,
            "a/b": a / b,
            "a*b": a * b,
            "sqrt(a)": np.sqrt(a),
            "round(a)": np.rint(a),
            "floor(a)": np.floor(a),
            "ceil(a)": np.ceil(a),
            "sign(a)": np.sign(a),
            "isfinite(a)": np.isfinite(a),
            "a != b": a != b,
            "a >= b": a >= b,
            "1 if a == a else a/0": np.where(a == a, 1, a),
        }
    for (text, wanted), got in zip(
        expected.items(), evaluate(list(expected), device, f"field a, b: {name}[x]", {"a": a, "b": b})
    ):
        assert_same_bits(got, wanted, text)


@pytest.mark.parametrize("name", ["f32", "f64"])
def test_division_and_roots_round_correctly_over_the_whole_range(device, name):
    """Random bits reach the subnormals, and quotients that overflow. Small multiples of the least number give ties."""
    dtype, rng = DTYPES[name], np.random.default_rng(0)
    a, b = rng.integers(0, 256, (2, 20000 * np.dtype(dtype).itemsize), np.uint8).view(dtype)
    a[:1000] = np.finfo(dtype).smallest_subnormal * np.arange(1000, dtype=dtype)
    b[:1000] = 6
    huge = float(np.finfo(dtype).max) / 1.5
    declarations = f"field a, b: {name}[x]\nparam third = 0.3, huge = {huge!r}"
    with np.errstate(all="ignore"):
        cases = {
            "a/b": a / b,
            "a/6": a / 6,
            "a/third": a / dtype(0.3),
            "a/huge": a / dtype(huge),
            "sqrt(a)": np.sqrt(a),
        }
    for text, expected in cases.items():  # One at a time, since one that does not fit has the rest redone.
        assert_same_bits(evaluate([text], device, declarations, {"a": a, "b": b})[0], expected, text)


@pytest.mark.parametrize("name", ["f32", "f64"])
def test_extremes_keep_nan_and_order_zeros(device, name):
    cells = DTYPES[name]([np.nan, 0.0, -0.0, -2, 3])
    bounded = ["maximum(0, u)", "minimum(u, 0)", "maximum(u, -0.0)", "minimum(-0.0, u)", "clip(u, -1, 1)"]
    bounded += ["-0.0 if u < 0 else u", "-0.0 if u > 0 else u"]
    expected = [[0, 0, 0, 3], [0, -0.0, -2, 0], [0, -0.0, -0.0, 3], [-0.0, -0.0, -2, -0.0], [0, -0.0, -1, 1]]
    expected += [[0, -0.0, -0.0, 3], [0, -0.0, -2, -0.0]]
    for text, got, wanted in zip(bounded, evaluate(bounded, device, f"field u: {name}[x]", {"u": cells}), expected):
        assert_same_bits(got, DTYPES[name]([np.nan, *wanted]), text)
    texts, declaration = (
        ["max(u)", "min(u)", "maximum(u, u[1])", "minimum(u, u[1])", "max([u, u[1], u[2]])"],
        f"field u: {name}[x] periodic",
    )
    for place in range(3):
        highest, lowest, larger, smaller, folded = evaluate(
            texts, device, declaration, {"u": np.roll(DTYPES[name]([np.nan, 1, 3]), place)}
        )
        assert np.isnan([highest, lowest, folded]).all() and np.isnan(larger).sum() == np.isnan(smaller).sum() == 2
    highest, lowest, larger, smaller, _ = evaluate(texts, device, declaration, {"u": DTYPES[name]([0.0, -0.0, -0.0])})
    assert [np.signbit(value).tolist() for value in (highest, lowest, larger, smaller)] == [
        [0, 0, 0],
        [1, 1, 1],
        [0, 1, 0],
        [1, 1, 1],
    ]


def test_literals_keep_their_bits(device):
    literals = {
        "pi": np.pi,
        "1 + 2.0**-52": 1 + 2**-52,
        "-0.0": -0.0,
        "inf": np.inf,
        "5e-324": 5e-324,
        "-1.7976931348623157e308": np.finfo(float).min,
    }
    source = (
        f"field f[{len(literals)}]: f64[x]\nfield n: i64[x]\nstep: f, n = [{', '.join(literals)}], -9223372036854775808"
    )
    simulation = simulate(source, device, shape=[1])
    assert_same_bits(simulation["f"][:, 0], list(literals.values()))
    assert simulation["n"] == -(2**63)


def test_which_sums_are_fused(device):
    a, b, c = (np.random.default_rng(seed).random(200) for seed in range(3))

    def exact(sign_of_product, sign_of_rest):
        return np.array(
            [
                float(sign_of_product * Fraction(p) * Fraction(q) + sign_of_rest * Fraction(r))
                for p, q, r in zip(a, b, c)
            ]
        )

    fused = {"a*b + c": exact(1, 1), "c - (a*b)": exact(-1, 1), "a*b - c": exact(1, -1), "-a*b + c": exact(-1, 1)}
    rounded = {
        "a*b - c*c": a * b - c * c,
        "times(a, b) + c": a * b + c,
        "(a*b)[0] + c": a * b + c,
        "a**2 + c": a * a + c,
        "[a*b][0] + c": a * b + c,
        "sum([a*b, c])": a * b + c,
    }
    arguments = device, "field a, b, c: f64[x]\ndef times(p, q) = p*q", {"a": a, "b": b, "c": c}
    for (text, expected), got in zip((fused | rounded).items(), evaluate([*fused, *rounded], *arguments)):
        assert_same_bits(got, expected, text)
    assert (fused["a*b + c"] != a * b + c).any()
    assert_same_bits(evaluate(["a*b + c"], *arguments, strict=True)[0], a * b + c)


def test_powers_square_from_the_top_bit(device):
    a = np.random.default_rng(0).random(100, np.float32)
    fifth, zeroth = evaluate(["a**5", "(a/0)**0"], device, "field a: f32[x]", {"a": a})
    assert_same_bits(fifth, (a * a) * (a * a) * a)
    assert set(zeroth) == {1}


def test_subnormals_are_flushed_only_on_request():
    inputs = {"u": np.float32([1e-38])}
    assert simulate("field u: f32[x]\nstep: u *= 0.25", "cpu", 1, inputs)["u"] == inputs["u"] / 4 > 0
    assert simulate("field u: f32[x]\nstep: u *= 0.25", "cpu", 1, inputs, flush=True)["u"] == 0


def documented_bounds(device):
    table = [
        line.strip("|\n").split("|")
        for line in (capi.ROOT / "docs/numbers.md").read_text().splitlines()
        if line.startswith("|")
    ]
    column = next(
        [cell.strip(" `") for cell in row].index(device.split(":")[0]) for row in table if "function" in row[0]
    )
    return {
        name: int(row[column]) for row in table if row[-1].strip().isdigit() for name in re.findall(r"`(\w+)`", row[0])
    }


def precise(name, a, b):
    a, b = a.astype(np.longdouble), b.astype(np.longdouble)
    if name == "erf":

        class Unrounded(ctypes.c_longdouble):
            """ctypes turns its own type into a double."""

        erf = ctypes.CFUNCTYPE(Unrounded, ctypes.c_longdouble)(("erfl", ctypes.CDLL("libm.so.6")))
        return np.concatenate([np.frombuffer(erf(float(value)), np.longdouble) for value in a])
    function = getattr(np, {"pow": "power"}.get(name) or re.sub("^a", "arc", name))
    return function(a, b) if name in ("pow", "atan2") else function(a)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_maths_functions_keep_their_documented_bounds(device, dtype):
    bounds, rng = documented_bounds(device), np.random.default_rng(0)
    assert len(bounds) == 16
    samples = [
        rng.uniform(-1, 1, 4000),
        rng.uniform(-80, 80, 4000),
        rng.choice([-1, 1], 4000) * 10 ** rng.uniform(-30, 30, 4000),
    ]
    a, b = np.concatenate(samples).astype(dtype), rng.uniform(-20, 20, 12000).astype(dtype)
    texts = [{"pow": "a**b", "atan2": "atan2(a, b)"}.get(name, f"{name}(a)") for name in bounds]
    errors = {}
    with np.errstate(all="ignore"):
        for name, got in zip(bounds, evaluate(texts, device, "field a, b: real[x]", {"a": a, "b": b})):
            expected = precise(name, a, b).astype(dtype)
            finite = np.isfinite(expected)
            np.testing.assert_array_equal(got[~finite], expected[~finite], name)
            errors[name] = float((abs(got - expected) / abs(np.spacing(expected)))[finite].max())
    print(device, dtype, errors)
    assert {name: error for name, error in errors.items() if not error <= bounds[name]} == {}
