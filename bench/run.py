"""Times gridstep beside its peers in one run, checks every result, and prints a table of ratios."""

import argparse
import importlib.util
import math
import os
import sys
from pathlib import Path

from bench.cases import GROUPS, nearby_odd
from bench.ours import Mismatch, Outcome, gridstep
from bench.peers import PEERS, Peer
from bench.stored import Store
from bench.workers import Timing, time_peer
from harness import capi
from harness.case import Case

Column = dict[Case, Timing]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="case", help="parts of the names of the cases to run, such as heat2d/8192")
    add("--group", action="append", choices=GROUPS, help="only these cases; may be repeated")
    add("--device", default="cpu" if capi.why_unavailable("cuda") else "cuda")
    add("--peers", help="comma-separated, or none; by default all that are installed")
    add("--odd", action="store_true", help="also time gridstep one cell smaller on each axis")
    add("--plain", action="store_true", help="also time the plain schedule")
    add("--peer-times", type=Path, metavar="FILE", help="reuse the peers' times in this JSON file, and add the rest")
    add("--limit", type=float, default=300, metavar="SECONDS", help="for a peer to compile a case, and to run it")
    add("--jobs", type=int, help="peers that compile at once; by default one for each core, or 1 on the CPU")
    arguments = parser.parse_args()

    cases = [case for group in dict.fromkeys(arguments.group or GROUPS) for case in GROUPS[group]]
    arguments.cases = [case for case in cases if any(part in case.name for part in arguments.parts or [""])]
    if not arguments.cases:
        parser.error(f"no such case; there are {', '.join(case.name for case in cases)}")
    known = PEERS.get(arguments.device.split(":")[0], {})
    names = list(known) if arguments.peers is None else [n for n in arguments.peers.split(",") if n not in ("", "none")]
    if set(names) - known.keys():
        parser.error(f"the peers on {arguments.device} are: {', '.join(known) or 'none'}")
    arguments.peers = {name: known[name] for name in names}
    # A CPU peer's first run takes every core, and its threads spin while they wait for one.
    arguments.jobs = arguments.jobs or (1 if arguments.device == "cpu" else len(os.sched_getaffinity(0)))
    return arguments


def peer_column(name: str, peer: Peer, store: Store, arguments: argparse.Namespace) -> tuple[Column, bool]:
    """Also says whether any time is from an earlier run."""
    column = {case: timing for case in arguments.cases if (timing := store.get(name, case))}
    is_reused, missing = bool(column), [case for case in arguments.cases if case not in column]
    if missing and not importlib.util.find_spec(peer.module):
        print(f"the peer {name} is not run: {peer.module} is not installed", file=sys.stderr)
        return column, is_reused
    for case, timing in time_peer(peer, missing, arguments.device, arguments.jobs, arguments.limit):
        column[case] = timing
        store.put(name, case, timing)
        if timing.seconds:
            print(f"{name}, {case.name}: {1e6 * timing.seconds:.4g} ({timing.spelling})", file=sys.stderr)
    return column, is_reused


def checked(case: Case, device: str) -> tuple[Outcome, Outcome]:
    """The default schedule and the plain one, whose bits it must have."""
    start = case.named(case.start())
    default, plain = gridstep(case, device, start), gridstep(case, device, start, "plain")
    plain.check_schedule(default)
    return default, plain


def row(case: Case, timings: list[Timing], arguments: argparse.Namespace) -> list[str]:
    default, plain = checked(case, arguments.device)
    seconds = default.seconds()
    per_cell = seconds / math.prod(case.shape)

    def beside(other: float) -> str:
        return f"{1e6 * other:.4g} ({other / seconds:.2f}x)"

    cells = [default.label, f"{1e6 * seconds:.4g}", f"{1e-9 / per_cell:.4g}"]
    cells += [beside(plain.seconds())] if arguments.plain else []
    cells += [beside(timing.seconds) if timing.seconds else "failed" * bool(timing.problems) for timing in timings]
    if arguments.odd:
        odd = nearby_odd(case)
        cells.append(f"{checked(odd, arguments.device)[0].seconds() / math.prod(odd.shape) / per_cell - 1:+.0%}")
    return cells


def main() -> None:
    arguments = parse_arguments()
    store, columns, problems = Store(arguments.peer_times, arguments.device), {}, []
    for name, peer in arguments.peers.items():
        column, is_reused = peer_column(name, peer, store, arguments)
        problems += [f"{case.name}, {name}: {text}" for case, timing in column.items() for text in timing.problems]
        if any(timing.seconds or timing.problems for timing in column.values()):
            columns[f"{name} (stored)" if is_reused else name] = column

    print(f"Microseconds per step on {store.hardware}; in brackets, how many times faster gridstep is.\n")
    titles = ["gridstep", "GCells/s", *["plain"] * arguments.plain, *columns, *["odd size, per cell"] * arguments.odd]
    print(f"| case | schedule, depth | {' | '.join(titles)} |\n|---|---|{'--:|' * len(titles)}")
    for case in arguments.cases:
        try:
            cells = row(case, [column.get(case, Timing()) for column in columns.values()], arguments)
        except (Mismatch, capi.Error) as error:
            cells = ["failed"]
            problems.append(f"{case.name}, gridstep: {error}")
        print(f"| {case.name} | {' | '.join(cells)} |", flush=True)
    if problems:
        print("\nProblems:", *problems, sep="\n- ")
        sys.exit(1)
