"""Holds Python's signal handlers back from code that must not be interrupted."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from types import FrameType

_SIGNALS = signal.valid_signals()


@contextlib.contextmanager
def deferred_signals() -> Iterator[Callable[[], None]]:
    """Handlers run only when the yielded function is called, and at the end."""
    numbers = _SIGNALS if threading.current_thread() is threading.main_thread() else ()
    handlers = {int(number): handler for number in numbers if callable(handler := signal.getsignal(number))}
    pending: dict[int, FrameType | None] = {}

    def handle_pending() -> None:
        while pending:
            number, frame = pending.popitem()
            handlers[number](number, frame)

    try:
        for number in handlers:
            signal.signal(number, pending.__setitem__)
        yield handle_pending
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) == pending.__setitem__:  # Else a handler has put another in its place.
                signal.signal(number, handler)
        handle_pending()
