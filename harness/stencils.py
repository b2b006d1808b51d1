"""The steps of the remaining examples, with their programs' default parameters."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from harness.case import Case, Named, Random, no_inputs, workload
from harness.library import Array, Lib, Reader, State, interior
from harness.workloads import RIM, TORUS, cross2, eighth_order, gray_scott


def step_counter(_: State) -> State:
    return (np.zeros((), "int32"),)


def colours(lib: Lib, like: Array) -> Array:
    return (lib.index(like, 0) + lib.index(like, 1)) & 1


def is_cell(lib: Lib, like: Array, place: Sequence[int]) -> Array:
    """A mask puts a point source into the step's own kernel."""
    mask: Array = True
    for axis, i in enumerate(place):
        mask = (lib.index(like, axis) == i) & mask
    return mask


def order(lib: Lib, _: State, s: State) -> Named:
    spin = 2 * lib.cast(s[0], "float32") - 1
    return {"magnetisation": spin.mean(), "energy": -(spin * (lib.at(spin, 1, 0) + lib.at(spin, 0, 1))).mean()}


@workload(
    "up",
    inputs=no_inputs,
    private=step_counter,
    report=order,
    every=10,
    is_random=True,
    tolerances={"magnetisation": 0.02, "energy": 0.02},
)
def ising(lib: Lib, s: State) -> State:
    up, counter = s
    draw, counter = lib.uniform(up, counter)  # A cell moves with one colour only, so one draw serves both.
    most = 2 + lib.cast(draw < math.exp(-2), "uint8") + lib.cast(draw < math.exp(-4), "uint8")
    for colour in range(2):
        ups = cross2(lib.around(lib.cast(up, "uint8"), TORUS))
        up = up ^ ((colours(lib, up) == colour) & (lib.xp.where(up, ups, 4 - ups) <= most))
    return up, counter


def noisy_disc(case: Case, rng: Random) -> Named:
    y, x = (i / n - 0.5 for i, n in zip(np.indices(case.shape, sparse=True), case.shape))
    image = rng.integers(40, 80, (3, *case.shape), "uint8") + np.uint8(130) * (x * x + y * y < 0.06)
    return {"u": image.astype("float32")}


def pixels(lib: Lib, _: State, s: State) -> Named:
    """A peer rounds only the image that it hands back."""
    return {"image": lib.xp.stack([lib.cast(lib.xp.clip(lib.xp.round(a), 0, 255), "uint8") for a in s])}


@workload("u u u", inputs=noisy_disc, report=pixels, every=20)
def perona_malik(lib: Lib, s: State) -> State:
    def flux(lower: Sequence[Array], upper: Sequence[Array]) -> list[Array]:
        jumps = [b - a for a, b in zip(lower, upper)]
        conductance = 1 / (1 + sum(d * d for d in jumps) * (1 / (3 * 15**2)))
        return [conductance * d for d in jumps]

    down, across = (lib.outflow(s, axis, "edge", 1, flux) for axis in range(2))
    return tuple(a + 0.2 * (x + y) for a, x, y in zip(s, across, down))


def survey(shape: Sequence[int]) -> Named:
    """The program's defaults at 256^3."""
    sponge = min(30, min(shape) // 4)
    depth, y = sponge + 4, shape[1] // 2
    return {"sponge": sponge, "sz": depth, "sy": y, "sx": shape[2] // 2, "rz": depth, "ry": y}


def ricker(case: Case) -> Array:
    phase = (np.pi * 15 * (0.001 * np.arange(160) - 0.08)) ** 2
    return ((1 - 2 * phase) * np.exp(-phase)).astype(case.dtype)


def wavelet_at(lib: Lib, wavelet: Array, step: Array) -> Array:
    last = wavelet.shape[0] - 1
    return lib.xp.where(step <= last, lib.take(wavelet, lib.xp.clip(step, 0, last)), 0)


def ramps(like: Array, width: int) -> State:
    """A sponge's profile along each axis."""
    depths = (
        np.maximum(width - i, i - (n - 1 - width)) for i, n in zip(np.indices(like.shape, sparse=True), like.shape)
    )
    return tuple(((depth.clip(0) / width) ** 2).astype(like.dtype) for depth in depths)


def shot(case: Case, rng: Random) -> Named:
    quiet = np.zeros(case.shape, case.dtype)
    return {"p": quiet, "before": quiet.copy(), "c": quiet + 3000, "wavelet": ricker(case)}


def gather(lib: Lib, _: State, s: State) -> Named:
    at = survey(s[0].shape)
    return {"gather": s[0][at["rz"], at["ry"], at["sponge"] : -at["sponge"] : 2]}


@workload(
    "p before c wavelet",
    inputs=shot,
    parameters=survey,
    private=lambda s: ramps(s[0], survey(s[0].shape)["sponge"]) + step_counter(s),
    report=gather,
)
def seismic3d(lib: Lib, s: State) -> State:
    p, before, c, wavelet, ramp_z, ramp_y, ramp_x, step = s
    at, courant = survey(p.shape), c * 1e-4
    damping, squared = courant * (7 / at["sponge"]) * (ramp_z + ramp_y + ramp_x), courant * courant
    new = (2 * p - (1 - damping) * before + squared * eighth_order(lib.around(p, (0, 0, 0), 4))) / (1 + damping)
    is_source = is_cell(lib, p, (at["sz"], at["sy"], at["sx"]))
    return (lib.xp.where(is_source, new + squared * (0.1 * wavelet_at(lib, wavelet, step)), new), p, *s[2:-1], step + 1)


def residual(r: Reader, u: Array, f: Array) -> Array:
    return r(f, 0, 0) + (cross2(partial(r, u)) - 4 * r(u, 0, 0)) * (u.shape[1] - 1) ** 2


@workload(
    "u f",
    inputs=no_inputs,
    report=lambda lib, _, s: {"error": abs(residual(interior(RIM), *s)).max()},
    every=20,
    until=lambda row: ~(row["error"] > 1e-8),
)
def sor(lib: Lib, s: State) -> State:
    u, f = s
    h = 1 / (u.shape[1] - 1)

    def relax(u: Array, colour: int, r: Reader) -> Array:
        change = h**2 / (2 + 2 * math.sin(math.pi * h)) * residual(r, u, f)
        return r(u, 0, 0) + lib.xp.where(r(colours(lib, u), 0, 0) == colour, change, 0)

    for colour in range(2):
        u = lib.inside(u, RIM, partial(relax, u, colour))
    return u, f


@workload("u v", inputs=no_inputs, report=lambda lib, _, s: {"mass": s[1].sum()}, every=100, tolerances={"u": 0.03})
def spots(lib: Lib, s: State) -> State:
    return gray_scott(lib, s)


def rates(name: str, case: Case, rng: Random) -> Named:
    return {name: np.linspace(0.1, 1, case.shape[0], dtype=case.dtype)}


@workload(
    "u rate", inputs=partial(rates, "rate"), report=lambda lib, _, s: {"middle": s[0][:, s[0].shape[1] // 2]}, every=10
)
def sweep(lib: Lib, s: State) -> State:
    u, rate = s
    near = lib.around(u, (None, (1, "edge")))
    return u + 0.2 * (near(0, -1) - 2 * u + near(0, 1) + rate[:, None] * u * (1 - u)), rate


@workload(
    "u viscosity",
    inputs=partial(rates, "viscosity"),
    private=lambda s: (np.zeros_like(s[1])[:, None],),  # A peer keeps one clock for each row.
    report=lambda lib, _, s: {"energy": (s[0] * s[0]).mean(1) / 2, "time": s[2]},
    every=50,
)
def sweep_norms(lib: Lib, s: State) -> State:
    u, viscosity, time = s
    nu, near = viscosity[:, None], lib.around(u, (None, "wrap"))
    dt, west = 0.4 / (lib.xp.amax(abs(u), 1)[:, None] + 2 * nu), near(0, -1)
    return u + dt * (nu * (west - 2 * u + near(0, 1)) - 0.5 * (u * u - west * west)), viscosity, time + dt
