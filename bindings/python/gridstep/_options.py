"""What a run is given, and what it tells."""

from typing import Any, NamedTuple

from ._types import Shape, as_shape, type_number


class Options(NamedTuple):
    real: Any = None
    """float32 or float64. None follows the arrays, else float32."""
    schedule: str | None = None
    """Forces a schedule; it is an error if that one declines the program."""
    threads: int = 0
    """The most CPU threads to use; 0 for all."""
    seed: int = 0
    """Of uniform() and normal()."""
    strict: bool = False
    """Never fuse a multiply with an add."""
    flush: bool = False
    """Treat subnormals as zero; only on cpu."""
    stop_at_nonfinite: bool = False
    """Fail at the first NaN or infinity; only on the reference device."""


class Report(NamedTuple):
    steps: int
    stopped: bool
    """Ended by `until`."""
    cancelled: bool
    schedule: str
    depth: int
    """Steps per trip to memory."""
    compile_seconds: float
    run_seconds: float


def packed(options: Options | None, shape: Shape = ()) -> tuple[Any, ...]:
    real, *others = options or Options()
    return as_shape(shape), 0 if real is None else type_number(real), *others
