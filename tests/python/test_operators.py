"""Operators, their arithmetic, and tracing."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gridstep as gs

X = np.arange(1.0, 12.0)
X.flags.writeable = False


def test_apply_reduce_and_iterate(device):
    x, y, queue = gs.array(X, device), gs.zeros(11, float, device), gs.Queue(device)
    axpy = gs.Operator("a*x + y", a=2)
    assert axpy(x, y=x, out=y, queue=queue) is y
    gs.Event(queue).wait()
    assert_array_equal(y, 3 * X)
    made = axpy(x, y=X, a=np.float32(0.5))
    assert made.device == x.device
    assert_array_equal(made, 1.5 * X)
    assert repr((gs.Operator("sum(x*y)")(x, y), gs.Operator("sum(x > 3)")(x))) == "(1518.0, 8)"
    assert gs.Operator("u = u[-1]", "periodic").iterate(x, 3).steps == 3
    assert_array_equal(x, np.roll(X, 3))


@pytest.mark.parametrize(
    "text",
    [
        "a + b",
        "a - b",
        "a*b",
        "a/b",
        "2 - a",
        "a - 2",
        "2/a",
        "a/3",
        "-a + 1",
        "abs(1 - b)",
        "a**3",
        "a**0.5",
        "k*a",
        "3 + a",
    ],
)
def test_arithmetic_acts_on_results(text):
    operators = {"a": gs.Operator("x + 3"), "b": gs.Operator("x*x"), "k": np.float64(1.5)}
    assert_allclose(eval(text, operators)(X), eval(text, {"a": X + 3, "b": X * X, "k": 1.5}), rtol=1e-15)


def test_composition():
    offset, square = gs.Operator("x + 3"), gs.Operator("x**2")
    assert_array_equal([square(offset)(X), offset.then(square)(X)], [(X + 3) ** 2] * 2)
    assert (offset * 2)(np.arange(3, dtype=np.int32)).dtype == np.int32
    with pytest.raises(TypeError):
        offset + "1"


def test_outputs_are_never_lost_or_forced():
    double, data = gs.Operator("2*x"), np.arange(6.0)
    double(data, out=data[::-1])
    double(data[::2], out=data[1::2])
    assert_array_equal(data, [10, 20, 6, 12, 2, 4])
    with pytest.raises(gs.ArgumentError, match="share memory"):
        double(data[1:], out=data[:-1])
    for unwritable in X, list(X), gs.asarray(X):
        with pytest.raises(gs.ArgumentError, match="read-only"):
            double(X, out=unwritable)
        with pytest.raises(gs.ArgumentError, match="read-only"):
            double.iterate(unwritable, 1)
    assert double([1, 2]).tolist() == [2, 4] and double(np.empty((3, 0))).shape == (3, 0)
    with pytest.raises(ValueError, match="several devices"):
        double(gs.array(X, "cpu"), out=gs.array(X, "reference"))


def test_threads_share_an_input(compiled_device):
    shared, add = gs.array(X, compiled_device), gs.Operator("x + k")
    with ThreadPoolExecutor(16) as pool:
        assert_array_equal(list(pool.map(lambda k: add(shared, k=k).numpy(), range(64))), X + np.arange(64)[:, None])


def doubled_often(x):
    for _ in range(40):
        x = x + x
    return x


def shares_parts(x, t0, unused, *, a=0.25):
    wave = np.sin(x * a)
    return np.where((wave > 0) & (t0 < 9), wave * wave, -np.clip(wave, -0.5, np.inf)) + 2**-t0


@pytest.mark.parametrize(
    ("function", "further"),
    [
        (doubled_often, ()),
        (shares_parts, (X[::-1], 0)),
        (lambda x: sum(x * k for k in range(300)), ()),
        (lambda y, x: (y - x).max() + np.mean(y), (2.0,)),
        (lambda x: ((big := x > 4) | big) ^ (np.float64(9) < x), ()),
        (lambda x: (-2) ** 2 * x.astype(np.int32) // 3 % 5, ()),
        (lambda x: np.float64(0.1) * x.astype("f4") + np.where(x > 3, np.nan, 1e-7), ()),
    ],
)
def test_a_traced_function_equals_numpy(function, further):
    got, expected = np.asarray(gs.trace(function)(X, *further)), function(X, *further)
    assert got.dtype == expected.dtype
    assert_allclose(got.astype(float), expected.astype(float), rtol=1e-14)


def test_a_traced_stencil_calls_another():
    laplacian = gs.trace(lambda u: gs.shift(u, -1) + gs.shift(u, 1) - 2 * u)

    @gs.trace(boundary="periodic")
    def diffuse(u, rate=0.25):
        return u + rate * laplacian(u * u)

    squares = X * X
    assert_array_equal(diffuse(X, rate=0.5), X + 0.5 * (np.roll(squares, 1) + np.roll(squares, -1) - 2 * squares))


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: x if x > 0 else -x, "numpy.where"),
        (lambda x: x[-1], "gridstep.shift"),
        (lambda x: x + X, "as arguments"),
        (lambda x: np.sum(x, axis=0), "plain operands"),
        (lambda x: np.cumsum(x), "cannot be traced"),
        (lambda x: x.__iadd__(1), "cannot change"),
        (lambda x, y: y, "does not depend"),
        (lambda x, out: x + out, "rename"),
    ],
)
def test_what_cannot_be_traced_is_refused(function, words):
    with pytest.raises(TypeError, match=words):
        gs.trace(function)
