"""What programs mean, on every device."""

import numpy as np
import pytest

from harness import capi

from .random_programs.model import pad, philox
from .support import assert_same_bits, blocked_schedules, evaluate, simulate

RAMP = np.arange(1, 6, dtype=np.float32)
GRID = np.arange(35, dtype=np.float32).reshape(5, 7) ** 2 % 13


def every_depth(device):
    return [None, "plain", *(f"{name}:depth={depth}" for name in blocked_schedules(device, 1) for depth in (1, 2, 3))]


def test_boundary_is_applied_between_fused_steps(device):
    for schedule in every_depth(device):
        u = simulate(
            "field u: f32[x] constant(0)\nstep: u = u[-1] + u[1]",
            device,
            2,
            {"u": np.float32([1, 0, 0, 0])},
            schedule=schedule,
        )["u"]
        assert u.tolist() == [1, 0, 1, 0], schedule


@pytest.mark.parametrize("repeats", [1, 200000])
def test_right_side_is_read_before_any_write(device, repeats):
    start = np.tile(np.float32([0, 0, 4, 0, 0]), repeats)
    for schedule in every_depth(device)[:3]:
        u = simulate(
            "field u: f32[x] periodic\nstep: u = (u[-1] + u[1])/2", device, 1, {"u": start}, schedule=schedule
        )["u"]
        assert_same_bits(u, np.tile(np.float32([0, 2, 0, 2, 0]), repeats), schedule)


@pytest.mark.parametrize(("start", "expected"), [([5], [25]), ([1, 2], [7, 8]), ([1, 2, 3], [11, 10, 9])])
def test_grid_smaller_than_the_reach(device, start, expected):
    source = "field u: f32[x] periodic\nstep: u = sum([u[d] for d in range(-2, 3)])"
    for schedule in every_depth(device)[:3]:
        assert simulate(source, device, 1, {"u": np.float32(start)}, schedule=schedule)["u"].tolist() == expected


@pytest.mark.parametrize("shape", [(0,), (3, 0), (0, 2, 3)])
def test_empty_grids(device, shape):
    axes, shift = ", ".join("zyx"[-len(shape) :]), ", ".join("1" * len(shape))
    source = f"field u: f32[{axes}] periodic\nscalar total = 1.0\nstep:\n  u = u[{shift}]\n  total = sum(u)"
    assert simulate(source, device, 0, shape=shape)["total"] == 1
    results = simulate(source, device, 3, shape=shape).results()
    assert results["total"] == 0 and results["u"].shape == shape


@pytest.mark.parametrize("real", ["f32", "f64"])
def test_rows_shorter_than_a_vector(real):
    source = f"""
        field a: {real}[y: periodic, x: reflect]
        field b: u8[y: periodic, x: symmetric]
        field c: {real}[y: periodic, x: edge]
        step:
            let d = sqrt(a[0, 1] + c[1, -1])/(2 + b[0, -1])
            a, b, c = d[0, 1] + d[-1, -1] + a[0, -2], u8((b[0, 2] + b[1, -1]) % 256), c[0, 1] + a
    """
    for width in 1, 2, 3, 4, 5, 7, 11:
        rng = np.random.default_rng(width)
        inputs = {name: rng.random((23, width), f"float{real[1:]}") for name in "ac"}
        inputs["b"] = rng.integers(0, 256, (23, width), np.uint8)
        got = simulate(source, "cpu", 3, inputs, schedule="plain").results()
        for name, expected in simulate(source, "reference", 3, inputs).results().items():
            assert_same_bits(got[name], expected, f"{name}, {width} wide")


def test_rules_and_corners(device):
    source = """
        param wall = 1.5
        field u: f32[y: (constant(wall), reflect), x: (symmetric, constant(2*wall))]
        field a, b, c: f32[y, x]
        step: a, b, c = u[-1, 1], u[6, -9], u(y - 2, 3*x - 9)
    """
    results = simulate(source, device, 1, {"u": GRID, "wall": 50.0}).results()
    padded = pad(GRID, [(50, "reflect"), ("symmetric", 100)], [10, 10])
    assert_same_bits(results["a"], padded[9:14, 11:18])
    assert_same_bits(results["b"], padded[16:21, 1:8])
    assert_same_bits(results["c"], padded[8:13, 1:22:3])


def test_temporaries_have_no_rule(device):
    flux, index, doubled = evaluate(
        ["(u[1] - u)[-1]", "x[-2]", "(2*u)[1]"], device, "field u: f32[x] constant(10)", {"u": RAMP}
    )
    assert flux.tolist() == [-9, 1, 1, 1, 1]
    assert index.tolist() == [-2, -1, 0, 1, 2]
    assert doubled.tolist() == [4, 6, 8, 10, 20]


def test_lists_defs_and_for(device):
    source = """
        field f[2], g: f32[x] edge
        let weights = [w*10 + v for w in [1, 2, 3] if w != 2 for v in range(1)]
        def swapped(pair):
            let first, second = pair
            return second, first
        def plus_g(a) = a + g
        step:
            let old = f[0]
            f = swapped(f)
            for weight, item in [[weights[q], f[q]] for q in range(2)]:
                g = plus_g(weight*item)
            f[1][1:] += old[-1]
    """
    results = simulate(source, device, 1, {"f": np.stack([RAMP, 2 * RAMP])}).results()
    assert results["g"].tolist() == (50 * RAMP).tolist()
    assert results["f"].tolist() == [[2, 4, 6, 8, 10], [1, 3, 5, 7, 9]]


def test_regions_are_numpys(device):
    regions = ["1:-1, ::2", "-1, :", ":, n", "n:, -n::n", "-99:99, 3:1", "2:4, 0"]
    statements = "".join(f"    u[{region}] += {2**i}\n" for i, region in enumerate(regions))
    u = simulate(
        f"param n = 1\nfield u: i32[y, x]\nstep:\n{statements}    u(n, n + 1) = -1", device, 1, {"n": 3}, shape=(5, 7)
    )["u"]
    expected = np.zeros((5, 7), np.int32)
    for i, region in enumerate(regions):
        expected[eval(f"np.s_[{region}]", {"np": np, "n": 3})] += 2**i
    expected[3, 4] = -1
    assert_same_bits(u, expected)


def test_renamed_fields_end_in_their_own_arrays(device):
    source = "field a, b, c: f32[x] periodic\nstep: a, b, c = b, c, a"
    for steps in range(1, 4):
        results = simulate(source, device, steps, {"a": RAMP, "b": 2 * RAMP, "c": 3 * RAMP}, schedule="plain").results()
        assert [results[name][0] for name in "abc"] == list(np.roll([1, 2, 3], -steps))


def test_lets_keep_their_value_across_a_repeat(device):
    source = """
        param n = 3
        field u, v: f32[x] edge
        scalar t = 1.0
        step:
            let old, slope, then = u, u[1] - u, t
            repeat n:
                u += old + slope[-1]
                t *= 2
            v = old(0) + slope + then
    """
    results = simulate(source, device, 1, {"u": RAMP}).results()
    assert (results["u"].tolist(), results["v"].tolist(), results["t"]) == ([4, 11, 15, 19, 23], [3, 3, 3, 3, 2], 8)
    assert simulate(source, device, 1, {"u": RAMP, "n": 0})["u"].tolist() == RAMP.tolist()


def test_until_has_no_overshoot(device):
    source = """
        field u, passes: f32[x] periodic
        step:
            repeat 100:
                passes = passes[1] + 1
                until max(passes) >= 10*step + 5 every 4
            u += 1
            until min(u) >= 4 every 3
    """
    simulation = simulate(source, device, 0, shape=[300])
    report = simulation.run(50)
    assert (report.steps, report.stopped) == (6, True)
    assert set(simulation["u"]) == {6} and set(simulation["passes"]) == {56}
    report = simulation.run(2)
    assert (report.steps, report.stopped) == (2, False)


def test_until_on_a_scalar_ends_a_blocked_pass(compiled_device):
    source = (
        "field u: f32[x] periodic\nscalar t = 0.0\nstep:\n  u = u[1] + t\n  t += 0.5\n  record time = t\n  until t > 5"
    )
    simulation = simulate(
        source, compiled_device, 100, shape=[500], schedule=f"{blocked_schedules(compiled_device, 1)[0]}:depth=8"
    )
    assert simulation["step"] == 11 and set(simulation["u"]) == {27.5}
    assert simulation["time"].tolist() == [0.5 * step for step in range(1, 12)]


def test_records(device):
    source = """
        param n = 2
        field u: f32[y, x]
        step:
            record before = u(1, 2) every 3
            u += 1
            record total = sum(u[1:, :]) every n
            record row = u[-1, 1::3] every 4
            record high = (u > 9)[::2, :] every 5
    """
    simulation = simulate(source, device, 3, {"u": GRID})
    simulation.run(6)
    labels, before = simulation.record("before")
    assert labels == [3, 6, 9] and before.tolist() == [GRID[1, 2] + step - 1 for step in labels]
    assert_same_bits(simulation["total"], np.float64([(GRID[1:] + step).sum() for step in (2, 4, 6, 8)]))
    assert_same_bits(simulation["row"], np.stack([GRID[-1, 1::3] + step for step in (4, 8)]))
    assert_same_bits(simulation["high"], [GRID[::2] + 5 > 9])


def test_records_drain_during_a_run(fast_device):
    simulation = simulate(
        "field u: i32[x]\nstep:\n  u += 1\n  record all = u[:]\n  record count = step", fast_device, 70000, shape=[100]
    )
    assert_same_bits(simulation["count"], np.arange(70000))
    assert_same_bits(simulation["all"], np.arange(1, 70001, dtype=np.int32)[:, None].repeat(100, 1))


def test_reductions(device):
    texts = [
        "sum(u)",
        "mean(u[1:])",
        "min(u[::2])",
        "max(-u)",
        "any(u > 4)",
        "all(u > 1)",
        "sum(u > 2)",
        "sum(u[3:3])",
        "mean(u[3:3])",
        "any((u > 0)[3:3])",
        "all((u < 0)[3:3])",
    ]
    values = [row[0] for row in evaluate(texts, device, "field u: f32[x]", {"u": RAMP})]
    np.testing.assert_array_equal(values, [15, 3.5, 1, -1, True, False, 3, 0, np.nan, False, True])


@pytest.mark.parametrize("shape", [(3, 4, 5), (2, 300, 1), (1, 70, 301)])
def test_reductions_along_axes(device, shape):
    source = """
        field u: f32[z, y, x]
        step:
            record by_plane = sum(u, y, x)
            record by_row = max(abs(u - 3), x)
            record columns = mean(u[:, 1:, :], y)
            record any_nine = any(u == 9, z, x)
            u -= min(u, z) + sum(u[:, :, :1], x)[0, 0, 1]
    """
    u = np.random.default_rng(0).integers(0, 10, shape).astype(np.float32)
    results = simulate(source, device, 1, {"u": u}).results()
    assert_same_bits(results["by_plane"][0], u.sum((1, 2), np.float64))
    assert_same_bits(results["by_row"][0], abs(u - 3).max(2).astype(np.float64))
    assert_same_bits(results["columns"][0], u[:, 1:].mean(1, np.float64))
    assert_same_bits(results["any_nine"][0], (u == 9).any((0, 2)))
    assert_same_bits(results["u"], u - u.min(0) - u[:, :, :1])


@pytest.mark.parametrize("axis", [0, 1])
def test_a_reduction_from_before_a_repeat_also_repeats_outside_the_grid(compiled_device, axis):
    before, after = ("[0, -1]", "[0, 2]") if axis else ("[-1, 0]", "[2, 0]")
    source = f"""
        field u: f32[y, x] edge
        step:
            let top = f32(max(u, {"yx"[axis]}))
            repeat 3: u = (top + 0*u){before} + (top + 0*u){after} - u
    """
    u = np.random.default_rng(0).integers(1, 999, (21, 50)).astype(np.float32)
    for schedule in ["plain", *blocked_schedules(compiled_device, 2)]:
        got = simulate(source, compiled_device, 1, {"u": u}, schedule=schedule)["u"]
        assert_same_bits(got, 2 * u.max(axis, keepdims=True) - u, schedule)


def test_sums_do_not_depend_on_threads_or_run_length(fast_device):
    source = "field u: f32[y, x] periodic\nstep:\n  u = 0.5*(u[1, 0] + u[0, 1])\n  record total = sum(u**3) every 8"
    inputs = {"u": np.random.default_rng(0).normal(size=(301, 517)).astype(np.float32) * 1000}
    whole, pieces = simulate(source, fast_device, 16, inputs), simulate(source, fast_device, 1, inputs, threads=1)
    for steps in (7, 1, 7):
        pieces.run(steps)
    assert_same_bits(pieces["total"], whole["total"])


def test_tables(device):
    source = """
        field u: f32[y, x]
        table rate: f32[y]
        table wave: f32[k] constant(0)
        table bright: bool[i, j] edge
        step: u += rate(y)*wave(step) + bright(y, x) + nk
    """
    inputs = {"rate": RAMP[:2], "wave": np.float32([10, 100]), "bright": np.array([[False, True]])}
    assert simulate(source, device, 3, inputs, shape=(2, 3))["u"].tolist() == [[116, 119, 119], [226, 229, 229]]


def test_init_runs_once_unless_resumed(device):
    source = "field u: f32[x]\nscalar n = 5\ninit: u = u + n + step\nstep: u += step"
    simulation = simulate(source, device, 2, {"u": RAMP})
    simulation.run(2)
    assert simulation["u"][0] == 1 + 5 + 6
    resumed = capi.Simulation(capi.Program(source), device, {"u": RAMP})
    resumed.resume(10)
    resumed.run(1)
    assert (resumed["u"][0], resumed["step"]) == (11, 11)


def test_parameters_change_between_runs(device):
    simulation = simulate(
        "param a = 2.0, n = 3\nlet b = a*n\nfield u: f32[x]\nassert n > 0, 'n must be positive'\nstep: u += b",
        device,
        shape=[1],
    )
    simulation["a"], simulation["n"] = 10, 4.0
    simulation.run(1)
    assert simulation["u"] == 46
    with pytest.raises(capi.Error, match="`n` is an integer"):
        simulation["n"] = 0.5
    simulation["n"] = 0
    with pytest.raises(capi.Error, match="test.gstep:4:1: n must be positive"):
        simulation.run(1)
    assert (simulation["u"], simulation["step"]) == (46, 2)


def test_philox_known_answer(device):
    assert philox((0, 0, 0, 0), (0, 0))[0] == 0x6627E8D5
    (draw,) = evaluate(["uniform()"], device, "field u: real[x]", shape=[1], real="float64")
    assert int(draw[0] * 2**32) == 0x6627E8D5


def test_each_call_is_a_fresh_draw(device):
    source = """
        field f[6]: real[x]
        def noise() = uniform()
        init: f[0] = noise()
        step:
            let r = uniform()
            f[1], f[2] = r, r[1]
            repeat 2: f[3], f[4] = f[4], noise()
            f[5] = uniform() if True else uniform()
    """
    seed = 5 << 32 | 7
    f = simulate(source, device, 2, shape=[9], seed=seed)["f"]

    def draw(step, number):
        first_word = philox((np.arange(9), (step >> 32 & 0xFFFF) << 16, step % 2**32, number), (7, 5))[0]
        return np.float32((first_word >> np.uint64(8)) * 2.0**-24)

    neighbours = np.append(draw(1, 0)[1:], draw(1, 0)[-1])
    assert_same_bits(f, np.stack([draw(-1, 0), draw(1, 0), neighbours, draw(1, 1), draw(1, 2), draw(1, 3)]))


def test_normal_distribution(device):
    (values,) = evaluate(["normal()"], device, "field u: real[x]", shape=[100000])
    moments = [np.mean(values.astype(np.float64) ** power) for power in (1, 2, 3, 4)]
    assert (abs(np.subtract(moments, [0, 1, 0, 3])) < [0.015, 0.02, 0.06, 0.15]).all()


def test_dear_temporaries_are_computed_outside_the_grid(device):
    source = """
        field u: f64[y, x] reflect
        def smooth(a) = sum([a[j, i] for j in [-2, 0, 1] for i in [-1, 0, 2]])
        step: u = smooth(smooth(smooth(smooth(u))))
    """
    values = np.pad(GRID.astype(np.float64), 10, "reflect")
    for _ in range(4):
        values = sum(np.roll(values, (-j, -i), (0, 1)) for j in [-2, 0, 1] for i in [-1, 0, 2])
    assert_same_bits(
        simulate(source, device, 1, {"u": GRID.astype(np.float64)}, schedule="plain")["u"], values[10:-10, 10:-10]
    )


def test_distant_shifts(device):
    (far,) = evaluate(["(u*2)[1000000] + (u*2)[-999999]"], device, "field u: f32[x] periodic", {"u": RAMP})
    assert_same_bits(far, 2 * RAMP + 2 * np.roll(RAMP, -1))


def test_layout_of_the_text_does_not_matter():
    untidy = (
        "\ufeff# é\r\n\r\nfield u: f32[\r\n  x]  # size\r\nstep:\r\n\tu += 1_0 + \\\r\n 0x10; u *= .5\r\n  \r\n\t# end"
    )
    assert simulate(untidy, shape=[1])["u"] == 13
