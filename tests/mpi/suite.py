"""Compares random programs and the examples on 1, 2, 3, 4 and 6 ranks with one process.

Usage: python -m tests.mpi.suite FIRST_SEED COUNT DEVICE...
"""

import json
import sys

import tests.conftest  # noqa: F401 - It sets up the caches and the drivers.

from .support import python_on_ranks

RANK_COUNTS = 1, 2, 3, 4, 6


def compare(ranks, device, *jobs, **settings):
    return json.loads(python_on_ranks(ranks, "-m", "tests.mpi.same_bits", device, *jobs, **settings))


def main(first, count, *devices):
    for device in devices:
        for ranks in RANK_COUNTS:
            counts = compare(ranks, device, f"{first}:{int(first) + int(count)}", "examples", seconds=24 * 3600)
            print(f"{device} on {ranks}: {counts}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
