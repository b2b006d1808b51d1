"""A progress bar, for terminals and notebooks."""

import contextlib
import datetime
import sys
import time
from collections.abc import Callable, Iterator
from typing import TextIO, TypeAlias

Progress: TypeAlias = bool | Callable[[int], object] | None

QUIET_SECONDS = 0.5  # A run that is over by then shows no bar.
REDRAW_SECONDS = 0.2
WIDTH = 24


class Bar:
    def __init__(self, steps: int, stream: TextIO) -> None:
        self._steps, self._stream = steps, stream
        self._due = time.monotonic() + QUIET_SECONDS
        self._first: tuple[float, int] | None = None  # The rate leaves out compiling.
        self._drawn = ""

    def __call__(self, done: int) -> None:
        now = time.monotonic()
        self._first = began, earlier = self._first or (now, done)
        if now < self._due:
            return
        self._due = now + REDRAW_SECONDS
        line = f"[{'#' * (WIDTH * done // self._steps):{WIDTH}}] {100 * done // self._steps:3}%  step {done}"
        if done > earlier:
            seconds = min((self._steps - done) * (now - began) / (done - earlier), 1e12)
            line += f"  {datetime.timedelta(seconds=round(seconds))} left"
        self._draw(line)

    def _draw(self, line: str) -> None:
        # Notebooks know the carriage return, but not the codes that erase a line.
        print("\r" + line.ljust(len(self._drawn)), end="" if line else "\r", file=self._stream, flush=True)
        self._drawn = line

    def erase(self) -> None:
        if self._drawn:
            self._draw("")


@contextlib.contextmanager
def reporting(progress: Progress, steps: int) -> Iterator[Callable[[int], object] | None]:
    """None shows a bar if someone may be watching."""
    in_notebook = type(sys.stdout).__module__.startswith("ipykernel")
    if progress is None:
        progress = in_notebook or (sys.stderr is not None and sys.stderr.isatty())
    if not isinstance(progress, bool):
        yield progress
    elif progress and steps > 0:
        bar = Bar(steps, sys.stdout if in_notebook else sys.stderr)  # Notebooks paint stderr red.
        try:
            yield bar
        finally:
            bar.erase()
    else:
        yield None
