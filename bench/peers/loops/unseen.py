"""The programs in bench/programs."""

import math

import numpy as np
from numba import prange

from bench.peers.loops.ghosts import extend, wrap
from bench.peers.loops.sizes import size_bits, size_of
from bench.peers.loops.workloads import cross2
from harness.library import Array, State

GHOSTS = {
    "shallow_water": (1, "edge"),
    "cahn_hilliard": (2, "wrap"),
    "maxwell3d": (1, "constant"),
    "elastic2d": (2, "constant"),
    "kuramoto": (8, "wrap"),
    "sandpile": (1, "constant"),
}
PIECE, SPONGE = 1024, 20


def carried(h: float, through: float, along: float) -> State:
    u = through / h
    return (h, through, along), (through, through * u + 4.905 * h * h, along * u), abs(u) + math.sqrt(9.81 * h)


def outflow(h: Array, m: Array, t: Array, j: int, i: int, dj: int, di: int) -> State:
    """Twice that of Rusanov's fluxes, in which the cell's own flux cancels."""
    (a, f, before), (b, _, here) = (
        carried(h[j - dj, i - di], m[j - dj, i - di], t[j - dj, i - di]),
        carried(h[j, i], m[j, i], t[j, i]),
    )
    c, g, after = carried(h[j + dj, i + di], m[j + dj, i + di], t[j + dj, i + di])

    def one(q: int) -> Array:
        return g[q] - f[q] - max(here, after) * (c[q] - b[q]) + max(before, here) * (b[q] - a[q])

    return one(0), one(1), one(2)


def shallow_water(n: int, h: Array, hu: Array, hv: Array, next_h: Array, next_hu: Array, next_hv: Array) -> None:
    for j in prange(1, h.shape[0] - 1):
        for i in range(1, h.shape[1] - 1):
            x, y = outflow(h, hu, hv, j, i, 0, 1), outflow(h, hv, hu, j, i, 1, 0)
            next_h[j, i] = h[j, i] - 0.025 * (x[0] + y[0])
            next_hu[j, i] = hu[j, i] - 0.025 * (x[1] + y[2])
            next_hv[j, i] = hv[j, i] - 0.025 * (x[2] + y[1])
        extend(next_h, j)
        extend(next_hu, j)
        extend(next_hv, j)


def shallow_water_report(k: int, s: State, rows: State) -> bool:
    h, peak = s[0], np.int32(0)
    for j in prange(h.shape[0]):
        for i in range(h.shape[1]):
            peak = max(peak, size_bits(h[j, i]))
    rows[0][k] = size_of(peak)
    return False


def potential(c: Array, j: int, i: int) -> Array:
    return c[j, i] * (c[j, i] * c[j, i] + 1.0) - 0.5 * cross2(c, j, i)


def cahn_hilliard(n: int, c: Array, next_c: Array) -> None:
    """One pass, which works out the potential five times rather than store it."""
    for j in prange(2, c.shape[0] - 2):
        for i in range(2, c.shape[1] - 2):
            around = potential(c, j - 1, i) + potential(c, j + 1, i) + potential(c, j, i - 1) + potential(c, j, i + 1)
            next_c[j, i] = c[j, i] + 0.02 * (around - 4.0 * potential(c, j, i))
        wrap(next_c, j, 2)


def cahn_hilliard_report(k: int, s: State, rows: State) -> bool:
    c, energy = s[0], 0.0
    for j in prange(2, c.shape[0] - 2):
        row = 0.0
        for i in range(2, c.shape[1] - 2):
            well, south, east = c[j, i] * c[j, i] - 1.0, c[j + 1, i] - c[j, i], c[j, i + 1] - c[j, i]
            row += well * well + south * south + east * east
        energy += row
    rows[0][k] = 0.25 * energy / ((c.shape[0] - 4) * (c.shape[1] - 4))
    return False


def maxwell3d(
    n: int, ez: Array, ey: Array, ex: Array, hz: Array, hy: Array, hx: Array, response: Array, step: Array
) -> None:
    nz, ny, nx = ez.shape
    for k in prange(1, nz - 1):
        for j in range(1, ny - 1):
            for i in range(1, nx - 1):
                z, y, x = ez[k, j, i], ey[k, j, i], ex[k, j, i]
                hx[k, j, i] -= 0.5 * ((ez[k, j + 1, i] - z) - (ey[k + 1, j, i] - y))
                hy[k, j, i] -= 0.5 * ((ex[k + 1, j, i] - x) - (ez[k, j, i + 1] - z))
                hz[k, j, i] -= 0.5 * ((ey[k, j, i + 1] - y) - (ex[k, j + 1, i] - x))
    for k in prange(1, nz - 1):
        for j in range(1, ny - 1):
            for i in range(1, nx - 1):
                z, y, x, rate = hz[k, j, i], hy[k, j, i], hx[k, j, i], 0.5 * response[k, j, i]
                ex[k, j, i] += rate * ((z - hz[k, j - 1, i]) - (y - hy[k - 1, j, i]))
                ey[k, j, i] += rate * ((x - hx[k - 1, j, i]) - (z - hz[k, j, i - 1]))
                ez[k, j, i] += rate * ((y - hy[k, j, i - 1]) - (x - hx[k, j - 1, i]))
    ez[nz // 2, ny // 2, (nx + 2) // 4] += math.sin(n / 5)


def maxwell3d_report(k: int, s: State, rows: State) -> bool:
    nz, ny, nx = s[0].shape
    rows[0][k] = s[0][nz // 2, ny // 2, (nx + 2) // 4 + 3]
    return False


def down(a: Array, j: int, i: int) -> Array:
    """The derivative between the rows j and j + 1."""
    return 1.125 * (a[j + 1, i] - a[j, i]) - 1.0 / 24.0 * (a[j + 2, i] - a[j - 1, i])


def across(a: Array, j: int, i: int) -> Array:
    return 1.125 * (a[j, i + 1] - a[j, i]) - 1.0 / 24.0 * (a[j, i + 2] - a[j, i - 1])


def elastic2d(
    n: int,
    vz: Array,
    vx: Array,
    szz: Array,
    sxx: Array,
    sxz: Array,
    lam: Array,
    mu: Array,
    wavelet: Array,
    ramp_z: Array,
    ramp_x: Array,
    step: Array,
) -> None:
    nz, nx = vz.shape
    for j in prange(2, nz - 2):
        ramp = ramp_z[j - 2, 0]
        for i in range(2, nx - 2):
            keep = 1.0 - 0.08 * (ramp + ramp_x[0, i - 2])
            vz[j, i] = keep * (vz[j, i] + down(szz, j, i) + across(sxz, j, i - 1))
            vx[j, i] = keep * (vx[j, i] + down(sxz, j - 1, i) + across(sxx, j, i))
    for j in prange(2, nz - 2):
        ramp = ramp_z[j - 2, 0]
        for i in range(2, nx - 2):
            keep, dz, dx = 1.0 - 0.08 * (ramp + ramp_x[0, i - 2]), down(vz, j - 1, i), across(vx, j, i - 1)
            bulk, shear = lam[j, i] * (dz + dx), mu[j, i]
            szz[j, i] = keep * (szz[j, i] + bulk + 2.0 * shear * dz)
            sxx[j, i] = keep * (sxx[j, i] + bulk + 2.0 * shear * dx)
            sxz[j, i] = keep * (sxz[j, i] + shear * (down(vx, j, i) + across(vz, j, i)))
    if n < len(wavelet):
        szz[SPONGE + 6, nx // 2] += wavelet[n]
        sxx[SPONGE + 6, nx // 2] += wavelet[n]


def elastic2d_report(k: int, s: State, rows: State) -> bool:
    for i in range(rows[0].shape[1]):
        rows[0][k, i] = s[0][SPONGE + 2, SPONGE + 2 + 3 * i]
    return False


def slope(a: Array, i: int) -> Array:
    return (a[i - 1] + a[i + 1]) * (60.0 - 0.5 * (a[i + 1] - a[i - 1])) - 88.0 * a[i] - 16.0 * (a[i - 2] + a[i + 2])


def stages(u: Array, new: Array, a: Array, b: Array, c: Array) -> None:
    """Each stage is valid in two cells fewer at either end."""
    for i in range(2, len(u) - 2):
        a[i] = u[i] + 0.0025 * slope(u, i)
    for i in range(4, len(u) - 4):
        b[i] = u[i] + 0.0025 * slope(a, i)
    for i in range(6, len(u) - 6):
        c[i] = u[i] + 0.005 * slope(b, i)
    for i in range(8, len(u) - 8):
        new[i] = u[i] + (a[i] + 2.0 * b[i] + c[i] - 4.0 * u[i] + 0.0025 * slope(c, i)) / 3.0


def kuramoto(n: int, u: Array, next_u: Array) -> None:
    """A piece takes all four stages while it is in the cache. Each hand of pieces has its own scratch."""
    nx = len(u) - 16
    pieces = -(-nx // PIECE)
    hands = min(pieces, 64)
    for hand in prange(hands):
        scratch = np.empty((3, PIECE + 16), u.dtype)
        for i in range(pieces * hand // hands * PIECE, pieces * (hand + 1) // hands * PIECE, PIECE):
            stages(u[i : i + PIECE + 16], next_u[i : i + PIECE + 16], scratch[0], scratch[1], scratch[2])
    for i in range(8):
        next_u[i], next_u[8 + nx + i] = next_u[nx + i], next_u[8 + i]


def kuramoto_report(k: int, s: State, rows: State) -> bool:
    u, power = s[0], 0.0
    for i in prange(8, len(u) - 8):
        power += u[i] * u[i]
    rows[0][k] = power / (len(u) - 16)
    return False


def sandpile(n: int, grains: Array, next_grains: Array) -> None:
    for j in prange(1, grains.shape[0] - 1):
        for i in range(1, grains.shape[1] - 1):
            vertical = (grains[j - 1, i] >> 2) + (grains[j + 1, i] >> 2)
            next_grains[j, i] = (grains[j, i] & 3) + vertical + (grains[j, i - 1] >> 2) + (grains[j, i + 1] >> 2)


def sandpile_report(k: int, s: State, rows: State) -> bool:
    grains, unstable = s[0], 0
    for j in prange(grains.shape[0]):
        for i in range(grains.shape[1]):
            unstable += grains[j, i] > 3
    rows[0][k] = unstable
    return unstable == 0
