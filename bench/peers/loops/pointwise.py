"""The examples in which no cell reads a neighbour. A piece of the grid takes all its steps while it is in the cache."""

from numba import prange

from harness.library import Array, State

PIECE = 128


def slope(x: float, y: float, z: float) -> State:
    return 10.0 * (y - x), x * (28.0 - z) - y, x * y - 8.0 / 3.0 * z


def lorenz(steps: int, xs: Array, ys: Array, zs: Array) -> None:
    for piece in prange(-(-len(xs) // (8 * PIECE))):
        for _ in range(steps):
            for i in range(8 * PIECE * piece, min(8 * PIECE * (piece + 1), len(xs))):
                x, y, z, h = xs[i], ys[i], zs[i], 0.0025
                a = slope(x, y, z)
                b = slope(x + h * a[0], y + h * a[1], z + h * a[2])
                c = slope(x + h * b[0], y + h * b[1], z + h * b[2])
                d = slope(x + 2.0 * h * c[0], y + 2.0 * h * c[1], z + 2.0 * h * c[2])
                xs[i] = x + h / 3.0 * (a[0] + 2.0 * (b[0] + c[0]) + d[0])
                ys[i] = y + h / 3.0 * (a[1] + 2.0 * (b[1] + c[1]) + d[1])
                zs[i] = z + h / 3.0 * (a[2] + 2.0 * (b[2] + c[2]) + d[2])


def lorenz_report(k: int, s: State, rows: State) -> bool:
    z, total = s[2], 0.0
    for i in prange(len(z)):
        total += z[i]
    rows[0][k] = total / len(z)
    return False


def iterate(count: Array, re: Array, im: Array, c_re: Array, c_im: float) -> bool:
    any_alive = False
    for i in range(len(re)):
        a, b = re[i], im[i]
        alive = a * a + b * b <= 4.0
        re[i], im[i] = a * a - b * b + c_re[i] if alive else a, 2.0 * a * b + c_im if alive else b
        count[i] += alive
        any_alive |= alive
    return any_alive


def mandelbrot(steps: int, count: Array, re: Array, im: Array, c_re: Array, c_im: Array) -> None:
    """A piece ends when all its cells have escaped. Rows are dealt out in turn, since the set lies in the middle."""
    ny, nx = re.shape
    for hand in prange(64):
        for j in range(hand, ny, 64):
            for i in range(0, nx, PIECE):
                end = i + PIECE
                counts, a, b, c = count[j, i:end], re[j, i:end], im[j, i:end], c_re[0, i:end]
                for _ in range(steps):
                    if not iterate(counts, a, b, c, c_im[j, 0]):
                        break


def mandelbrot_report(k: int, s: State, rows: State) -> bool:
    rows[0][k] = False
    for count in s[0].flat:
        if count == 64 * (k + 1):
            rows[0][k] = True
            break
    return not rows[0][k]


def operator_chain(steps: int, x: Array) -> None:
    for _ in range(steps):
        for i in prange(len(x)):
            x[i] = 0.5 * (x[i] + 3.0) * (x[i] + 3.0)


def lookup(steps: int, value: Array, key: Array, values: Array) -> None:
    for i in prange(len(key)):
        nearest = min(max(key[i], 0), len(values) - 1)
        found = values[nearest]
        value[i] = found if nearest == key[i] else -1.0
