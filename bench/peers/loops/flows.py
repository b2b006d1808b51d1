"""The fluid examples."""

import math

import numpy as np
from numba import prange

from bench.peers.loops.ghosts import copy_row
from bench.peers.loops.sizes import size_bits, size_of
from bench.peers.loops.stencils import total
from bench.peers.loops.workloads import collide, moments, relax, store, streamed
from harness.library import Array, State

GHOSTS = {"lbm_cylinder": (1, "wrap"), "sod": (2, "edge")}


def per_length(a: Array) -> State:
    """1/dy and 1/dx."""
    return a.dtype.type((a.shape[0] - 1) / 2), a.dtype.type((a.shape[1] - 1) / 2)


def gradient(a: Array, j: int, i: int) -> State:
    sy, sx = per_length(a)
    return 0.5 * sy * (a[j + 1, i] - a[j - 1, i]), 0.5 * sx * (a[j, i + 1] - a[j, i - 1])


def relax_pressure(p: Array, new: Array, source: Array, wy: float, wx: float) -> None:
    """The rows are too short for vectors, so they are swept as one, and the walls then put right."""
    (ny, nx), a, b, c = p.shape, p.reshape(-1), new.reshape(-1), source.reshape(-1)
    for i in range(nx, (ny - 1) * nx):
        b[i] = wx * (a[i + 1] + a[i - 1]) + wy * (a[i + nx] + a[i - nx]) - c[i]
    for j in range(1, ny - 1):
        new[j, 0], new[j, nx - 1] = new[j, 1], new[j, nx - 2]
    copy_row(new, 0, 1)


def advance(a: Array, u: float, v: float, push: float, j: int, i: int) -> Array:
    (sy, sx), here = per_length(a), a[j, i]
    lap = sx * sx * (a[j, i + 1] - 2.0 * here + a[j, i - 1]) + sy * sy * (a[j + 1, i] - 2.0 * here + a[j - 1, i])
    return here + 0.001 * (0.1 * lap - push - u * sx * (here - a[j, i - 1]) - v * sy * (here - a[j - 1, i]))


def cavity(n: int, u: Array, v: Array, p: Array, next_u: Array, next_v: Array, spare_p: Array, spare_u: Array) -> None:
    """Serial, since a sweep of this grid is shorter than the start of a parallel loop."""
    (ny, nx), (sy, sx) = u.shape, per_length(u)
    scale = 0.5 / (sx * sx + sy * sy)
    for j in range(1, ny - 1):
        for i in range(1, nx - 1):
            (uy, ux), (vy, vx) = gradient(u, j, i), gradient(v, j, i)
            spare_u[j, i] = scale * (1000.0 * (ux + vy) - ux * ux - 2.0 * uy * vx - vy * vy)
    for _ in range(25):
        relax_pressure(p, spare_p, spare_u, scale * sy * sy, scale * sx * sx)
        relax_pressure(spare_p, p, spare_u, scale * sy * sy, scale * sx * sx)
    for j in range(1, ny - 1):
        for i in range(1, nx - 1):
            py, px = gradient(p, j, i)
            next_u[j, i], next_v[j, i] = advance(u, u[j, i], v[j, i], px, j, i), advance(v, u[j, i], v[j, i], py, j, i)
    for i in range(nx):
        next_u[ny - 1, i] = 1.0


def cavity_report(k: int, s: State, rows: State) -> bool:
    worst = 0.0
    for j in range(1, s[0].shape[0] - 1):
        for i in range(1, s[0].shape[1] - 1):
            worst = max(worst, abs(gradient(s[0], j, i)[1] + gradient(s[1], j, i)[0]))
    rows[0][k] = worst
    return False


def bounced(f: State, solid: Array, j: int, i: int, free: State) -> State:
    """`free`, with each population that would come out of the cylinder replaced by the one that went in."""
    wall = streamed((solid, solid, solid, solid, solid, solid, solid, solid, solid), j, i)

    def one(q: int, opposite: int) -> Array:
        return f[opposite][j, i] if wall[q] else free[q]

    return one(0, 0), one(1, 3), one(2, 4), one(3, 1), one(4, 2), one(5, 7), one(6, 8), one(7, 5), one(8, 6)


def solid_span(solid: Array, j: int) -> State:
    """The columns of this row that may touch the cylinder."""
    first, end = np.int32(solid.shape[1]), np.int32(0)
    for i in range(solid.shape[1]):
        if solid[j - 1, i] | solid[j, i] | solid[j + 1, i]:
            first, end = min(first, np.int32(i - 1)), max(end, np.int32(i + 2))
    return max(first, 1), min(end, solid.shape[1] - 1)


def cylinder_row(f: State, solid: Array, new: State, j: int, omega: float) -> None:
    """The whole row flows freely, in vectors, and the cells near the cylinder are then done again."""
    nx = solid.shape[1]
    for i in range(1, nx - 1):
        store(new, j, i, collide(streamed(f, j, i), omega))
    first, end = solid_span(solid, j)
    for i in range(first, end):
        if solid[j, i]:
            for q in range(9):
                new[q][j, i] = f[q][j, i]
        else:
            store(new, j, i, collide(bounced(f, solid, j, i, streamed(f, j, i)), omega))
    g = bounced(f, solid, j, 2, streamed(f, j, 2))
    store(new, j, 1, relax(g, 1.0, moments(g)[0], 0.05, 0.0))
    for q in range(9):
        new[q][j, nx - 1] = new[q][j, nx - 2]
        if j == 1 or j == len(solid) - 2:
            copy_row(new[q], len(solid) - 1 if j == 1 else 0, j)


def lbm_cylinder(n: int, f: State, solid: Array, next_f: State) -> None:
    omega = f[0].dtype.type(1 / (0.0003 * (len(solid) - 2) + 0.5))
    for j in prange(1, len(solid) - 1):
        cylinder_row(f, solid, next_f, j, omega)


def lbm_cylinder_report(k: int, s: State, rows: State) -> bool:
    solid, f, drag, lift = s[1], s[2], 0.0, 0.0
    for j in range(1, len(solid) - 1):
        first, end = solid_span(solid, j)
        for i in range(first, end):
            if not solid[j, i]:
                _, x, y = moments(bounced(f, solid, j, i, (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)))
                drag, lift = drag + x, lift + y
    rows[0][k], rows[1][k] = -8000.0 * drag / (len(solid) - 2), -8000.0 * lift / (len(solid) - 2)
    return False


def wrapped(i: Array, size: int) -> Array:
    """For a departure point less than a period away."""
    return np.int32(i + size if i < 0 else i - size if i >= size else i)


def semi_lagrangian(n: int, q: Array, u: Array, v: Array, dy: Array, dx: Array, next_q: Array) -> None:
    ny, nx = q.shape
    for y in prange(ny):
        for x in range(nx):
            whole_y, whole_x = np.floor(dy[y, x]), np.floor(dx[y, x])
            fy, fx = dy[y, x] - whole_y, dx[y, x] - whole_x
            j, i = wrapped(np.int32(y + np.int32(whole_y)), ny), wrapped(np.int32(x + np.int32(whole_x)), nx)
            below, right = j + 1 if j + 1 < ny else 0, i + 1 if i + 1 < nx else 0
            low, high = q[j, i] + fx * (q[j, right] - q[j, i]), q[below, i] + fx * (q[below, right] - q[below, i])
            next_q[y, x] = low + fy * (high - low)


def semi_lagrangian_report(k: int, s: State, rows: State) -> bool:
    rows[0][k] = total(s[0], 0)
    return False


def at_face(w: Array, before: int, here: int, after: int) -> Array:
    a, b = w[here] - w[before], w[after] - w[here]
    return w[here] + 0.5 * (max(0.0, min(a, b)) + min(0.0, max(a, b)))


def side(w: State, before: int, here: int, after: int) -> State:
    rho, u, p = (
        at_face(w[0], before, here, after),
        at_face(w[1], before, here, after),
        at_face(w[2], before, here, after),
    )
    energy, c = 2.5 * p + 0.5 * rho * u * u, math.sqrt(1.4 * p / rho)
    return (rho, rho * u, energy), (rho * u, rho * u * u + p, u * (energy + p)), u - c, u + c


def fluxes(q: State, w: State, flux: State) -> None:
    """Through each cell's right face. Leaves the primitive variables in `w`."""
    for i in range(len(q[0])):
        u = q[1][i] / q[0][i]
        w[0][i], w[1][i], w[2][i] = q[0][i], u, 0.4 * (q[2][i] - 0.5 * q[1][i] * u)
    for i in range(1, len(q[0]) - 2):
        (ql, fl, slow_l, fast_l), (qr, fr, slow_r, fast_r) = side(w, i - 1, i, i + 1), side(w, i + 2, i + 1, i)
        a, b = min(slow_l, slow_r, 0.0), max(fast_l, fast_r, 0.0)
        flux[0][i] = (b * fl[0] - a * fr[0] + a * b * (qr[0] - ql[0])) / (b - a)
        flux[1][i] = (b * fl[1] - a * fr[1] + a * b * (qr[1] - ql[1])) / (b - a)
        flux[2][i] = (b * fl[2] - a * fr[2] + a * b * (qr[2] - ql[2])) / (b - a)


def blend(out: State, old: State, stage: State, flux: State, rate: float) -> None:
    size = len(out[0])
    for q in range(3):
        o, a, b, f = out[q], old[q], stage[q], flux[q]
        for i in range(2, size - 2):
            o[i] = 0.5 * (a[i] + b[i]) - rate * (f[i] - f[i - 1])
        o[0], o[1], o[size - 2], o[size - 1] = o[2], o[2], o[size - 3], o[size - 3]


def sod(n: int, U: State, t: Array, next_U: State, stage_U: State, w_U: State, flux_U: State) -> None:
    """Serial, like the cavity."""
    fluxes(U, w_U, flux_U)
    fastest, nx = np.int32(0), t.dtype.type(len(U[0]) - 4)
    for i in range(len(U[0])):
        fastest = max(fastest, size_bits(abs(w_U[1][i]) + math.sqrt(1.4 * w_U[2][i] / w_U[0][i])))
    dt = min(0.45 / (nx * size_of(fastest)), 0.2 - t[()])
    blend(stage_U, U, U, flux_U, dt * nx)
    fluxes(stage_U, w_U, flux_U)
    blend(next_U, U, stage_U, flux_U, 0.5 * dt * nx)
    t[()] += dt


def sod_report(k: int, s: State, rows: State) -> bool:
    density, mass = s[0][0], 0.0
    for i in range(2, len(density) - 2):
        mass += density[i]
    rows[0][k], rows[1][k] = s[1][()], mass / (len(density) - 4)
    return not s[1][()] < 0.2
