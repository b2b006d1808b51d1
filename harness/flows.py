"""The steps of the fluid examples, with their programs' default parameters."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from harness.case import Named, no_inputs, workload
from harness.library import Array, Lib, Reader, State, interior
from harness.workloads import D2Q9, RIM, collide, equilibrium, moment


def spacing(a: Array) -> tuple[float, float]:
    return 2 / (a.shape[0] - 1), 2 / (a.shape[1] - 1)


def gradient(r: Reader, a: Array) -> tuple[Array, Array]:
    dy, dx = spacing(a)
    return (r(a, 1, 0) - r(a, -1, 0)) * (0.5 / dy), (r(a, 0, 1) - r(a, 0, -1)) * (0.5 / dx)


def divergence(lib: Lib, _: State, s: State) -> Named:
    return {"divergence": abs(gradient(interior(RIM), s[0])[1] + gradient(interior(RIM), s[1])[0]).max()}


@workload("u v p", inputs=no_inputs, report=divergence, every=50, kind="nested")
def cavity(lib: Lib, s: State) -> State:
    u, v, p = s
    nu, dt, (dy, dx), inner = 0.1, 0.001, spacing(u), interior(RIM)
    (uy, ux), (vy, vx) = gradient(inner, u), gradient(inner, v)
    scale = 0.5 / (dx**2 + dy**2)
    source = scale * dx**2 * dy**2 * ((ux + vy) * (1 / dt) - ux * ux - 2 * uy * vx - vy * vy)
    is_lid = lib.index(u, 0) == u.shape[0] - 1

    def sweep(pressure: State) -> State:
        near = lib.around(pressure[0], (("edge", 0), "edge"))
        return ((near(0, 1) + near(0, -1)) * (scale * dy**2) + (near(1, 0) + near(-1, 0)) * (scale * dx**2) - source,)

    # The sweeps carry the interior alone, with the walls as its boundary rules, so that each is one kernel.
    (within,) = lib.repeat(50, sweep, (inner(p, 0, 0),))
    p = lib.xp.where(is_lid, 0, lib.pad(within, RIM, "edge"))

    def advance(a: Array, axis: int, r: Reader) -> Array:
        here, west, south = r(a, 0, 0), r(a, 0, -1), r(a, -1, 0)
        viscous = (r(a, 0, 1) - 2 * here + west) * (nu / dx**2) + (r(a, 1, 0) - 2 * here + south) * (nu / dy**2)
        carried = r(u, 0, 0) * (here - west) * (1 / dx) + r(v, 0, 0) * (here - south) * (1 / dy)
        return here + dt * (viscous - gradient(r, p)[axis] - carried)

    return (
        lib.xp.where(is_lid, 1, lib.inside(u, RIM, partial(advance, u, 1))),
        lib.inside(v, RIM, partial(advance, v, 0)),
        p,
    )


INFLOW = 0.05
OPPOSITE = [0, 3, 4, 1, 2, 7, 8, 5, 6]


def blocked(lib: Lib, solid: Array) -> list[Array]:
    near = lib.around(solid, ("wrap", False))
    return [near(-cy, -cx) for cy, cx, _ in D2Q9]


def forces(lib: Lib, s: State, _: State) -> Named:
    solid = s[9]
    bounced = [lib.xp.where(wall & ~solid, s[q], 0) for wall, q in zip(blocked(lib, solid), OPPOSITE)]
    scale = -2 / (INFLOW**2 * solid.shape[0] / 10)
    return {"drag": scale * moment(bounced, 1).sum(), "lift": scale * moment(bounced, 0).sum()}


@workload("f " * 9 + "solid", inputs=no_inputs, report=forces, every=100, kind="heavy", tolerances={"lift": 0.05})
def lbm_cylinder(lib: Lib, s: State) -> State:
    *f, solid = s
    omega = 1 / (3 * INFLOW * 2 * solid.shape[0] / 10 / 100 + 0.5)
    streamed = [
        lib.around(a, ("wrap" if cy else None, "edge" if cx else None))(-cy, -cx) for a, (cy, cx, _) in zip(f, D2Q9)
    ]
    g = [lib.xp.where(wall, f[q], a) for wall, q, a in zip(blocked(lib, solid), OPPOSITE, streamed)]
    inlet, is_inlet = equilibrium(sum(a[:, 1:2] for a in g), INFLOW, 0), lib.index(solid, 1) == 0
    new = [lib.xp.where(is_inlet, e, lib.xp.where(solid, a, b)) for e, a, b in zip(inlet, f, collide(g, omega))]
    return (*new, solid)


def sample(lib: Lib, a: Array, dy: Array, dx: Array) -> Array:
    (ny, nx), whole_y, whole_x = a.shape, lib.xp.floor(dy), lib.xp.floor(dx)
    j, i = lib.index(a, 0) + lib.cast(whole_y, "int32"), lib.index(a, 1) + lib.cast(whole_x, "int32")
    fy, fx, left, right = dy - whole_y, dx - whole_x, i % nx, (i + 1) % nx
    low, high = (
        (1 - fx) * lib.take(a, row + left) + fx * lib.take(a, row + right) for row in (j % ny * nx, (j + 1) % ny * nx)
    )
    return (1 - fy) * low + fy * high


def departures(s: State) -> State:
    """The flow is steady, so a peer traces it back only once."""
    _, u, v = s
    return tuple(-2.5 * sample(Lib(np), a, -1.25 * v, -1.25 * u) for a in (v, u))


@workload("q u v", inputs=no_inputs, private=departures, report=lambda lib, _, s: {"mass": s[0].sum()}, every=10)
def semi_lagrangian(lib: Lib, s: State) -> State:
    return (sample(lib, s[0], *s[3:]), *s[1:])


GAMMA, T_END = 1.4, 0.2


def primitive(conserved: Sequence[Array]) -> State:
    rho, momentum, energy = conserved
    u = momentum / rho
    return rho, u, (GAMMA - 1) * (energy - 0.5 * momentum * u)


def hll(xp: Array, *cells: Sequence[Array]) -> list[Array]:
    """The flux between the middle two of four cells."""

    def side(before: Sequence[Array], here: Sequence[Array], after: Sequence[Array]) -> State:
        jumps = [(b - a, c - b) for a, b, c in zip(before, here, after)]
        slopes = [xp.clip(xp.minimum(*d), 0, None) + xp.clip(xp.maximum(*d), None, 0) for d in jumps]
        rho, u, p = (w + 0.5 * slope for w, slope in zip(here, slopes))
        energy, c = p * (1 / (GAMMA - 1)) + 0.5 * rho * u * u, xp.sqrt(GAMMA * p / rho)
        return (rho, rho * u, energy), (rho * u, rho * u * u + p, u * (energy + p)), u - c, u + c

    left, right = side(*cells[:3]), side(*cells[:0:-1])
    a, b = xp.clip(xp.minimum(left[2], right[2]), None, 0), xp.clip(xp.maximum(left[3], right[3]), 0, None)
    scale = 1 / (b - a)
    return [(b * fl - a * fr + a * b * (qr - ql)) * scale for ql, fl, qr, fr in zip(*left[:2], *right[:2])]


@workload(
    "U U U",
    inputs=no_inputs,
    private=lambda s: (np.zeros((), s[0].dtype),),
    report=lambda lib, _, s: {"time": s[3], "mass": s[0].mean()},
    until=lambda row: ~(row["time"] < T_END),
    idle_steps=20,
    kind="heavy",
)
def sod(lib: Lib, s: State) -> State:
    *conserved, t = s
    (rho, u, p), nx = primitive(conserved), s[0].shape[0]
    dt = lib.xp.minimum((0.45 / nx) / (abs(u) + lib.xp.sqrt(GAMMA * p / rho)).max(), T_END - t)
    stage = conserved
    for _ in range(2):
        outflow = lib.outflow(primitive(stage), 0, "edge", 2, partial(hll, lib.xp))
        stage = [a - dt * nx * out for a, out in zip(stage, outflow)]
    return (*(0.5 * (a + b) for a, b in zip(conserved, stage)), t + dt)
