"""Programs that gridstep was not tuned to, and their steps for array libraries, with the default parameters."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from harness.case import Case, Named, Random, no_inputs, workload
from harness.library import Array, Lib, State
from harness.pointwise import runge_kutta
from harness.stencils import is_cell, ramps, ricker, step_counter, wavelet_at
from harness.workloads import TORUS, cross2

program = partial(workload, folder=Path(__file__).parent, inputs=no_inputs)
SPONGE = 20


@program("h hu hv", report=lambda lib, _, s: {"peak": s[0].max()}, every=50, kind="heavy")
def shallow_water(lib: Lib, s: State) -> State:
    def carried(h: Array, through: Array, along: Array) -> State:
        u = through / h
        return abs(u) + lib.xp.sqrt(9.81 * h), (through, through * u + 4.905 * h * h, along * u)

    def rusanov(lower: Sequence[Array], upper: Sequence[Array]) -> list[Array]:
        (speed_0, flux_0), (speed_1, flux_1) = carried(*lower), carried(*upper)
        speed = lib.xp.maximum(speed_0, speed_1)
        return [f + g - speed * (b - a) for f, g, a, b in zip(flux_0, flux_1, lower, upper)]

    h, hu, hv = s
    x, y = lib.outflow(s, 1, "edge", 1, rusanov), lib.outflow((h, hv, hu), 0, "edge", 1, rusanov)
    return h - 0.025 * (x[0] + y[0]), hu - 0.025 * (x[1] + y[2]), hv - 0.025 * (x[2] + y[1])


def free_energy(lib: Lib, _: State, s: State) -> Named:
    (c,) = s
    return {"energy": 0.25 * ((c * c - 1) ** 2 + (lib.at(c, 1, 0) - c) ** 2 + (lib.at(c, 0, 1) - c) ** 2).mean()}


@program("c", report=free_energy, every=100)
def cahn_hilliard(lib: Lib, s: State) -> State:
    (c,) = s
    potential = c * c * c + c - 0.5 * cross2(lib.around(c, TORUS))
    return (c + 0.02 * (cross2(lib.around(potential, TORUS)) - 4 * potential),)


def dipole(shape: Sequence[int], east: int = 0) -> tuple[int, int, int]:
    return shape[0] // 2, shape[1] // 2, shape[2] // 4 + east


@program(
    "ez ey ex hz hy hx response",
    private=step_counter,
    report=lambda lib, _, s: {"probe": s[0][dipole(s[0].shape, 3)]},
    every=10,
    kind="heavy",
)
def maxwell3d(lib: Lib, s: State) -> State:
    def curl(field: Sequence[Array], side: int) -> list[Array]:
        """Negated if the differences look back."""

        def change(a: Array, axis: int) -> Array:
            near = lib.around(a, [0 if k == axis else None for k in range(3)])
            return near(*(side * (k == axis) for k in range(3))) - a

        z, y, x = field
        return [change(y, 2) - change(x, 1), change(x, 0) - change(z, 2), change(z, 1) - change(y, 0)]

    response, step = s[6:]
    h = [a - 0.5 * turn for a, turn in zip(s[3:6], curl(s[:3], 1))]
    ez, ey, ex = (a - 0.5 * response * turn for a, turn in zip(s[:3], curl(h, -1)))
    ez = lib.xp.where(is_cell(lib, ez, dipole(ez.shape)), ez + lib.xp.sin(0.2 * lib.cast(step, ez.dtype)), ez)
    return (ez, ey, ex, *h, response, step + 1)


def charge(case: Case, rng: Random) -> Named:
    return {"wavelet": ricker(case)}


@program(
    "vz vx szz sxx sxz lam mu wavelet",
    inputs=charge,
    private=lambda s: ramps(s[0], SPONGE) + step_counter(s),
    report=lambda lib, _, s: {"gather": s[0][SPONGE, SPONGE:-SPONGE:3]},
    every=4,
    kind="heavy",
)
def elastic2d(lib: Lib, s: State) -> State:
    def change(a: Array, j: int, i: int) -> Array:
        """Half a cell towards (j, i), and so negated if that is back."""
        near = lib.around(a, (0 if j else None, 0 if i else None), 2)
        return 9 / 8 * (near(j, i) - a) - 1 / 24 * (near(2 * j, 2 * i) - near(-j, -i))

    vz, vx, szz, sxx, sxz, lam, mu, wavelet, ramp_z, ramp_x, step = s
    keep = 1 - 0.08 * (ramp_z + ramp_x)
    vz = keep * (vz + change(szz, 1, 0) - change(sxz, 0, -1))
    vx = keep * (vx - change(sxz, -1, 0) + change(sxx, 0, 1))
    dz, dx = change(vz, -1, 0), change(vx, 0, -1)
    blast = lib.xp.where(is_cell(lib, vz, (SPONGE + 4, vz.shape[1] // 2)), wavelet_at(lib, wavelet, step), 0)
    bulk = lam * (dz + dx)
    szz, sxx = (keep * (a - bulk - 2 * mu * d) + blast for a, d in ((szz, dz), (sxx, dx)))
    return (vz, vx, szz, sxx, keep * (sxz + mu * (change(vx, 1, 0) + change(vz, 0, 1))), *s[5:-1], step + 1)


@program("u", report=lambda lib, _, s: {"power": (s[0] * s[0]).mean()}, every=100, kind="heavy")
def kuramoto(lib: Lib, s: State) -> State:
    def slope(state: State) -> State:
        near = lib.around(state[0], ("wrap",), 2)
        west, east = near(-1), near(1)
        return ((west + east) * (60 - 0.5 * (east - west)) - 88 * state[0] - 16 * (near(-2) + near(2)),)

    return runge_kutta(slope, s, 0.005)


@program(
    "grains",
    report=lambda lib, _, s: {"unstable": (s[0] > 3).sum()},
    every=50,
    until=lambda row: row["unstable"] == 0,
    idle_steps=200,
)
def sandpile(lib: Lib, s: State) -> State:
    near = lib.around(s[0], (0, 0))
    return ((s[0] & 3) + cross2(lambda j, i: near(j, i) >> 2),)
