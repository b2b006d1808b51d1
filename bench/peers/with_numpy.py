"""NumPy, with a temporary array for each operation."""

from functools import partial

import numpy as np

from bench.contender import Contender, Spellings
from bench.peers.blocks import styles
from harness.case import Case, Named
from harness.library import Lib, State


def numpy_loop(case: Case, device: str) -> Spellings:
    start = case.start()

    def contender(style: str) -> Contender:
        end: tuple[State, Named] = start, {}

        def run() -> None:
            nonlocal end
            end = case.run(Lib(np, style), start, case.steps)

        return Contender(run, lambda: case.results(*end))

    return {style: partial(contender, style) for style in styles(case)}
