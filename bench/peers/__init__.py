"""Each peer turns a case into the runs to be timed: all its spellings, of which the best counts."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from bench.contender import Spellings
from bench.peers import by_hand, with_jax, with_numpy, with_torch
from harness.case import Case


@dataclass(frozen=True)
class Peer:
    spellings: Callable[[Case, str], Spellings]  # For a device; empty if the peer has no form of the case.
    module: str  # That it needs.
    updates: float = (
        math.inf
    )  # The most cell updates in a run. A peer's time for a step does not depend on their count.


PEERS = {
    "cuda": {
        "graph": Peer(by_hand.cuda_graph, "cupy"),
        "jax": Peer(with_jax.jax_loop, "jax"),
        "torch": Peer(with_torch.torch_graph, "torch"),
    },
    "cpu": {
        "numpy": Peer(with_numpy.numpy_loop, "numpy", 5e7),
        "jax": Peer(with_jax.jax_loop, "jax", 2e9),
        "openmp": Peer(by_hand.openmp, "numpy", 4e9),
    },
}
