"""The nine standard workloads."""

from numba import prange

from bench.peers.loops.ghosts import wrap
from harness.library import Array, State

GHOSTS = dict.fromkeys(("gray_scott", "life", "lbm2d", "cg2d"), (1, "wrap"))


def cross2(u: Array, j: int, i: int) -> Array:
    return u[j - 1, i] + u[j + 1, i] + u[j, i - 1] + u[j, i + 1]


def cross3(u: Array, k: int, j: int, i: int, d: int) -> Array:
    return u[k - d, j, i] + u[k + d, j, i] + u[k, j - d, i] + u[k, j + d, i] + u[k, j, i - d] + u[k, j, i + d]


def eighth_order(u: Array, k: int, j: int, i: int) -> Array:
    near = 1.6 * cross3(u, k, j, i, 1) - 0.2 * cross3(u, k, j, i, 2) - 205.0 / 24.0 * u[k, j, i]
    return near + 8.0 / 315.0 * cross3(u, k, j, i, 3) - 1.0 / 560.0 * cross3(u, k, j, i, 4)


def upwind1d(n: int, x: Array, next_x: Array) -> None:
    for i in prange(1, len(x)):
        next_x[i] = x[i] - 0.5 * (x[i] - x[i - 1])


def heat2d(n: int, u: Array, next_u: Array) -> None:
    for j in prange(1, u.shape[0] - 1):
        for i in range(1, u.shape[1] - 1):
            next_u[j, i] = u[j, i] + 0.2 * (cross2(u, j, i) - 4.0 * u[j, i])


def heat3d(n: int, u: Array, next_u: Array) -> None:
    for k in prange(1, u.shape[0] - 1):
        for j in range(1, u.shape[1] - 1):
            for i in range(1, u.shape[2] - 1):
                next_u[k, j, i] = u[k, j, i] + 0.125 * (cross3(u, k, j, i, 1) - 6.0 * u[k, j, i])


def gray_scott(n: int, u: Array, v: Array, next_u: Array, next_v: Array) -> None:
    for j in prange(1, u.shape[0] - 1):
        for i in range(1, u.shape[1] - 1):
            a, b, around_a, around_b = u[j, i], v[j, i], cross2(u, j, i), cross2(v, j, i)
            next_u[j, i] = a + (0.16 * (around_a - 4.0 * a) - a * b * b + 0.06 * (1.0 - a))
            next_v[j, i] = b + (0.08 * (around_b - 4.0 * b) + a * b * b - 0.122 * b)
        wrap(next_u, j, 1)
        wrap(next_v, j, 1)


def fdtd2d(n: int, ex: Array, ey: Array, hz: Array, next_ey: Array, next_hz: Array) -> None:
    """One pass: a row works out the new ey below it for itself."""
    ny, nx = ex.shape
    for j in prange(ny):
        above = max(j - 1, 0)
        for i in range(nx):
            next_ey[j, i] = ey[j, i] - 0.5 * (hz[j, i] - hz[above, i])
        for i in range(1, nx):
            ex[j, i] -= 0.5 * (hz[j, i] - hz[j, i - 1])
        for i in range(nx - 1 if j < ny - 1 else 0):
            below = ey[j + 1, i] - 0.5 * (hz[j + 1, i] - hz[j, i])
            next_hz[j, i] = hz[j, i] - 0.7 * (ex[j, i + 1] - ex[j, i] + below - next_ey[j, i])


def life(n: int, c: Array, next_c: Array) -> None:
    for j in prange(1, c.shape[0] - 1):
        for i in range(1, c.shape[1] - 1):
            count = cross2(c, j, i) + c[j - 1, i - 1] + c[j - 1, i + 1] + c[j + 1, i - 1] + c[j + 1, i + 1]
            next_c[j, i] = (count | c[j, i]) & 255 == 3  # The mask lets the compiler count in bytes.
        wrap(next_c, j, 1)


def wave3d(n: int, u: Array, next_u: Array, speed: Array) -> None:
    """The new u takes the place of `before`."""
    nz, ny, nx = u.shape
    for k in prange(nz):
        for j in range(ny):
            is_inside = 4 <= k < nz - 4 and 4 <= j < ny - 4
            for i in range(4, nx - 4 if is_inside else 0):
                next_u[k, j, i] = 2.0 * u[k, j, i] - next_u[k, j, i] + 0.1 * speed[k, j, i] * eighth_order(u, k, j, i)
            for i in range(nx if n == 0 else 0):
                if not (is_inside and 4 <= i < nx - 4):
                    next_u[k, j, i] = u[k, j, i]


def streamed(f: State, j: int, i: int) -> State:
    straight = f[0][j, i], f[1][j, i - 1], f[2][j - 1, i], f[3][j, i + 1], f[4][j + 1, i]
    return straight + (f[5][j - 1, i - 1], f[6][j - 1, i + 1], f[7][j + 1, i + 1], f[8][j + 1, i - 1])


def moments(g: State) -> State:
    rho = g[0] + g[1] + g[2] + g[3] + g[4] + g[5] + g[6] + g[7] + g[8]
    return rho, g[1] - g[3] + g[5] - g[6] - g[7] + g[8], g[2] - g[4] + g[5] + g[6] - g[7] - g[8]


def relax(g: State, omega: float, rho: float, ux: float, uy: float) -> State:
    base = 1.0 - 1.5 * (ux * ux + uy * uy)

    def one(a: float, w: float, u: float) -> float:
        return a + omega * (w * rho * (base + 3.0 * u + 4.5 * u * u) - a)

    w, d = 1.0 / 9.0, 1.0 / 36.0
    straight = one(g[0], 4.0 * w, 0.0), one(g[1], w, ux), one(g[2], w, uy), one(g[3], w, -ux), one(g[4], w, -uy)
    return straight + (one(g[5], d, ux + uy), one(g[6], d, uy - ux), one(g[7], d, -ux - uy), one(g[8], d, ux - uy))


def collide(g: State, omega: float) -> State:
    rho, along_x, along_y = moments(g)
    return relax(g, omega, rho, along_x / rho, along_y / rho)


def store(f: State, j: int, i: int, g: State) -> None:
    f[0][j, i], f[1][j, i], f[2][j, i], f[3][j, i], f[4][j, i], f[5][j, i], f[6][j, i], f[7][j, i], f[8][j, i] = g


def lbm2d(n: int, f: State, next_f: State) -> None:
    for j in prange(1, f[0].shape[0] - 1):
        for i in range(1, f[0].shape[1] - 1):
            store(next_f, j, i, collide(streamed(f, j, i), 0.9))
        for q in range(9):
            wrap(next_f[q], j, 1)


def cg2d(n: int, x: Array, r: Array, p: Array, rr: Array) -> None:
    """Applying the operator twice is cheaper than storing its result."""
    ny, nx = p.shape
    curvature, new_rr = 0.0, 0.0
    for j in prange(1, ny - 1):
        for i in range(1, nx - 1):
            curvature += p[j, i] * (4.0001 * p[j, i] - cross2(p, j, i))
    alpha = rr[()] / curvature
    for j in prange(1, ny - 1):
        for i in range(1, nx - 1):
            r[j, i] -= alpha * (4.0001 * p[j, i] - cross2(p, j, i))
            new_rr += r[j, i] * r[j, i]
    beta, rr[()] = new_rr / rr[()], new_rr
    for j in prange(1, ny - 1):
        for i in range(1, nx - 1):
            x[j, i], p[j, i] = x[j, i] + alpha * p[j, i], r[j, i] + beta * p[j, i]
        wrap(p, j, 1)
