"""Peers compile side by side, each case in a process of its own, and are then timed one at a time."""

import contextlib
import multiprocessing
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from bench.cases import shortened
from bench.ours import gridstep
from bench.peers import Peer
from harness.case import Case


@dataclass
class Timing:
    seconds: float | None = None  # For one step of the best spelling; None if there is none.
    spelling: str = ""
    problems: list[str] = field(default_factory=list)


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"


def work(peer: Peer, case: Case, device: str, parent: Connection) -> None:
    """Sends a timing without times when every spelling is compiled and checked; then waits its turn to send another."""
    case, timing, contenders = shortened(case, peer.updates), Timing(), {}
    try:
        if spellings := peer.spellings(case, device):
            expected = gridstep(case, device, case.named(case.start()), "plain")
    except Exception as error:
        spellings, timing.problems = {}, [describe(error)]
    for label, make in spellings.items():
        try:
            contender = make()
            contender.reset()
            contender.run()
            expected.check(contender.results())
            contenders[label] = contender
        except Exception as error:
            timing.problems.append(f"{label}: {describe(error)}")
    parent.send(timing)
    parent.recv()
    if contenders:
        # One run each finds those that are worth repeating.
        once = {label: contender.seconds(1) for label, contender in contenders.items()}
        close = [label for label in once if once[label] < 2 * min(once.values()) + 0.01]
        seconds, timing.spelling = min((contenders[label].seconds(3), label) for label in close)
        timing.seconds = seconds / expected.steps
    parent.send(timing)


class Worker:
    def __init__(self, peer: Peer, case: Case, device: str) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self.process = context.Process(target=work, args=(peer, case, device, far_end))
        self.process.start()
        far_end.close()
        self.timing, self.is_lost = Timing(), False

    def listen(self, seconds: float, activity: str) -> None:
        try:
            if self.pipe.poll(max(seconds, 0)):
                self.timing = self.pipe.recv()
                return
            self.timing.problems.append(f"past the time limit while {activity}")
        except (EOFError, ConnectionError):
            self.process.join(5)
            self.timing.problems.append(f"its process ended with the status {self.process.exitcode} while {activity}")
        self.stop()

    def take_turn(self, seconds: float) -> Timing:
        if not self.is_lost:
            with contextlib.suppress(ConnectionError):  # Listening reports it.
                self.pipe.send(None)
            self.listen(seconds, "being timed")
        self.stop()  # Or it would free its memory while the next one is timed.
        return self.timing

    def stop(self) -> None:
        self.is_lost = True
        self.process.kill()
        self.process.join()


def time_peer(peer: Peer, cases: Sequence[Case], device: str, jobs: int, limit: float) -> Iterator[tuple[Case, Timing]]:
    """`limit` is the seconds that a case may take to compile, and again to be timed."""
    for first in range(0, len(cases), jobs):
        workers = {case: Worker(peer, case, device) for case in cases[first : first + jobs]}
        try:
            deadline = time.monotonic() + limit
            for worker in workers.values():
                worker.listen(deadline - time.monotonic(), "compiling")
            for case, worker in workers.items():
                yield case, worker.take_turn(limit)
        finally:
            for worker in workers.values():
                worker.stop()
