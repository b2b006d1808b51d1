"""The time per step of a spread simulation, as docs/mpi.md gives it."""

import itertools
import math
from typing import NamedTuple


class Machine(NamedTuple):
    latency: float
    """Of one message."""
    bandwidth: float
    copy_bandwidth: float
    """Out of a field and into another."""
    start: float
    """Of a run of steps."""
    copy_latency: float


def exchange_seconds(machine: Machine, messages: float, size: float) -> float:
    return messages * machine.latency + machine.copy_latency + size / machine.bandwidth + size / machine.copy_bandwidth


def step_seconds(
    machine: Machine, cell_seconds: float, cells: float, messages: float, size: float, steps: int
) -> float:
    """A rank holds `cells`, and sends `size` bytes every `steps` steps."""
    return cell_seconds * cells + (machine.start + exchange_seconds(machine, messages, size)) / steps


def even_cuts(ranks: int, axes: int) -> list[int]:
    """For a power of two."""
    cuts = [1] * axes
    for axis in itertools.islice(itertools.cycle(range(axes)), ranks.bit_length() - 1):
        cuts[axis] *= 2
    return cuts


class Forecast(NamedTuple):
    seconds: float
    halo_steps: int
    overlaps: bool


def forecast(machine: Machine, cell_seconds: float, depth: int, size: int, axes: int, ranks: int) -> Forecast:
    """The best pace for one f32 field and a reach of 1, with whole passes of `depth` steps between exchanges."""
    cuts, choices = even_cuts(ranks, axes), []
    sides = [min(count - 1, 2) for count in cuts]
    owned, messages = size**axes / ranks, math.prod(count + 1 for count in sides) - 1
    for steps in (depth << doublings for doublings in range(8)):
        cells = math.prod(size / count + steps * both for count, both in zip(cuts, sides))
        halo_bytes = 4 * (cells - owned)
        choices.append(Forecast(step_seconds(machine, cell_seconds, cells, messages, halo_bytes, steps), steps, False))
        strips = 3 * (cells - owned) * cell_seconds + (sum(sides) + 1) * machine.start / steps
        hidden = max(cell_seconds * cells, exchange_seconds(machine, messages, halo_bytes) / steps)
        choices.append(Forecast(strips + hidden, steps, True))
    return min(choices)
