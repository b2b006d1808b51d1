"""The remaining examples."""

import math

import numpy as np
from numba import prange

from bench.peers.loops.ghosts import extend, wrap
from bench.peers.loops.sizes import size_bits, size_of
from bench.peers.loops.workloads import cross2, eighth_order, gray_scott
from harness.library import Array, State

GHOSTS = {
    "ising": (1, "wrap"),
    "perona_malik": (1, "edge"),
    "seismic3d": (4, "constant"),
    "spots": (1, "wrap"),
}
spots = gray_scott


def total(a: Array, width: int) -> float:
    """Without the ghosts."""
    result = 0.0
    for j in prange(width, a.shape[0] - width):
        row = 0.0
        for i in range(width, a.shape[1] - width):
            row += a[j, i]
        result += row
    return result


def spots_report(k: int, s: State, rows: State) -> bool:
    rows[0][k] = total(s[1], 1)
    return False


def ising(n: int, up: Array, counter: Array) -> None:
    for colour in range(2):
        for j in prange(1, up.shape[0] - 1):
            for i in range(1 + (j + 1 + colour) % 2, up.shape[1] - 1, 2):
                aligned = cross2(up, j, i) if up[j, i] else 4 - cross2(up, j, i)
                if aligned <= 2 or np.random.random() < (math.exp(-2.0) if aligned == 3 else math.exp(-4.0)):
                    up[j, i] = not up[j, i]
            wrap(up, j, 1)


def ising_report(k: int, s: State, rows: State) -> bool:
    up, ups, unlike = s[0], 0, 0
    ny, nx = up.shape[0] - 2, up.shape[1] - 2
    for j in prange(1, ny + 1):
        for i in range(1, nx + 1):
            ups += up[j, i]
            unlike += (up[j, i] != up[j + 1, i]) + (up[j, i] != up[j, i + 1])
    rows[0][k], rows[1][k] = 2 * ups / (ny * nx) - 1, 2 * unlike / (ny * nx) - 2
    return False


def diffused(u: State, j: int, i: int, to_j: int, to_i: int) -> State:
    r, g, b = u[0][to_j, to_i] - u[0][j, i], u[1][to_j, to_i] - u[1][j, i], u[2][to_j, to_i] - u[2][j, i]
    rate = 0.2 / (1.0 + (r * r + g * g + b * b) / 675.0)
    return rate * r, rate * g, rate * b


def perona_malik(n: int, u: State, next_u: State) -> None:
    for j in prange(1, u[0].shape[0] - 1):
        for i in range(1, u[0].shape[1] - 1):
            a, b = diffused(u, j, i, j, i - 1), diffused(u, j, i, j, i + 1)
            c, d = diffused(u, j, i, j - 1, i), diffused(u, j, i, j + 1, i)
            next_u[0][j, i] = u[0][j, i] + a[0] + b[0] + c[0] + d[0]
            next_u[1][j, i] = u[1][j, i] + a[1] + b[1] + c[1] + d[1]
            next_u[2][j, i] = u[2][j, i] + a[2] + b[2] + c[2] + d[2]
        for channel in range(3):
            extend(next_u[channel], j)


def perona_malik_report(k: int, s: State, rows: State) -> bool:
    for channel in range(3):
        u, image = s[0][channel], rows[0][k, channel]
        for j in prange(image.shape[0]):
            for i in range(image.shape[1]):
                image[j, i] = np.int32(min(max(u[j + 1, i + 1], 0.0), 255.0) + 0.5)
    return False


def sponge_width(p: Array) -> int:
    return int(min(30, (min(p.shape) - 8) // 4))


def seismic3d(
    n: int, p: Array, next_p: Array, c: Array, wavelet: Array, ramp_z: Array, ramp_y: Array, ramp_x: Array, step: Array
) -> None:
    (nz, ny, nx), sponge = p.shape, sponge_width(p)
    strength = p.dtype.type(7 / sponge)
    for k in prange(4, nz - 4):
        for j in range(4, ny - 4):
            ramp = ramp_z[k - 4, 0, 0] + ramp_y[0, j - 4, 0]
            for i in range(4, nx - 4):
                courant = 1e-4 * c[k, j, i]
                s = courant * strength * (ramp + ramp_x[0, 0, i - 4])
                free = 2.0 * p[k, j, i] + courant * courant * eighth_order(p, k, j, i)
                next_p[k, j, i] = (free - (1.0 - s) * next_p[k, j, i]) / (1.0 + s)
    if n < len(wavelet):
        next_p[sponge + 8, ny // 2, nx // 2] += 1e-9 * c[sponge + 8, ny // 2, nx // 2] ** 2 * wavelet[n]


def seismic3d_report(k: int, s: State, rows: State) -> bool:
    p, sponge = s[0], sponge_width(s[0])
    for i in range(rows[0].shape[1]):
        rows[0][k, i] = p[sponge + 8, p.shape[1] // 2, sponge + 4 + 2 * i]
    return False


def residual(u: Array, f: Array, j: int, i: int) -> Array:
    return f[j, i] + (cross2(u, j, i) - 4.0 * u[j, i]) * (len(u) - 1) ** 2


def sor(n: int, u: Array, f: Array, spare_u: Array) -> None:
    """Computing both colours and keeping one vectorises, which beats a stride of two."""
    size, h = len(u), 1.0 / (len(u) - 1)
    rate = h * h / (2.0 + 2.0 * math.sin(math.pi * h))
    for colour in range(2):
        old, new = (spare_u, u) if colour else (u, spare_u)
        for j in prange(1, size - 1):
            for i in range(1, size - 1):
                change = rate * residual(old, f, j, i)
                new[j, i] = old[j, i] + (change if (i + j) & 1 == colour else 0.0)


def sor_report(k: int, s: State, rows: State) -> bool:
    u, f, worst = s[0], s[1], np.int32(0)
    for j in prange(1, len(u) - 1):
        for i in range(1, len(u) - 1):
            worst = max(worst, size_bits(residual(u, f, j, i)))
    rows[0][k] = size_of(worst)
    return not size_of(worst) > 1e-8


def grown(west: float, u: float, east: float, rate: float) -> float:
    return u + 0.2 * (west - 2.0 * u + east + rate * u * (1.0 - u))


def sweep(n: int, u: Array, rate: Array, next_u: Array) -> None:
    last = u.shape[1] - 1
    for j in prange(len(u)):
        r = rate[j]
        for i in range(1, last):
            next_u[j, i] = grown(u[j, i - 1], u[j, i], u[j, i + 1], r)
        next_u[j, 0], next_u[j, last] = (
            grown(1.0, u[j, 0], u[j, 1], r),
            grown(u[j, last - 1], u[j, last], u[j, last], r),
        )


def sweep_report(k: int, s: State, rows: State) -> bool:
    for j in range(len(s[0])):
        rows[0][k, j] = s[0][j, s[0].shape[1] // 2]
    return False


def burgers(west: float, u: float, east: float, nu: float, dt: float) -> float:
    return u + dt * (nu * (west - 2.0 * u + east) - 0.5 * (u * u - west * west))


def sweep_norms(n: int, u: Array, viscosity: Array, time: Array, next_u: Array) -> None:
    last = u.shape[1] - 1
    for j in prange(len(u)):
        fastest, nu = np.int32(0), viscosity[j]
        for i in range(last + 1):
            fastest = max(fastest, size_bits(u[j, i]))
        dt = 0.4 / (size_of(fastest) + 2.0 * nu)
        for i in range(1, last):
            next_u[j, i] = burgers(u[j, i - 1], u[j, i], u[j, i + 1], nu, dt)
        next_u[j, 0] = burgers(u[j, last], u[j, 0], u[j, 1], nu, dt)
        next_u[j, last] = burgers(u[j, last - 1], u[j, last], u[j, 0], nu, dt)
        time[j, 0] += dt


def sweep_norms_report(k: int, s: State, rows: State) -> bool:
    u, time, energies, times = s[0], s[2], rows[0], rows[1]
    for j in prange(len(u)):
        energy = 0.0
        for i in range(u.shape[1]):
            energy += u[j, i] * u[j, i]
        energies[k, j], times[k, j, 0] = energy / (2 * u.shape[1]), time[j, 0]
    return False
