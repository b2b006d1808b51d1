"""A thread renews the ghost cells that copy a row just after it has written that row."""

from harness.library import Array


def copy_row(a: Array, to: int, j: int) -> None:
    for i in range(a.shape[1]):
        a[to, i] = a[j, i]


def wrap(a: Array, j: int, width: int) -> None:
    ny, nx = a.shape[0] - 2 * width, a.shape[1] - 2 * width
    for i in range(width):
        a[j, i], a[j, width + nx + i] = a[j, nx + i], a[j, width + i]
    if j < 2 * width:
        copy_row(a, j + ny, j)
    if j >= ny:
        copy_row(a, j - ny, j)


def extend(a: Array, j: int) -> None:
    """The rule `edge`, one cell wide."""
    ny, nx = a.shape
    a[j, 0], a[j, nx - 1] = a[j, 1], a[j, nx - 2]
    if j == 1:
        copy_row(a, 0, j)
    if j == ny - 2:
        copy_row(a, ny - 1, j)
