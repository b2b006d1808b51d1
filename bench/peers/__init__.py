"""Each peer turns a case into the runs to be timed: all its spellings, of which the best counts."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from bench.contender import Spellings
from bench.peers import by_hand, with_devito, with_jax, with_numba, with_numpy, with_pystencils, with_torch
from harness.case import Case


@dataclass(frozen=True)
class Peer:
    spellings: Callable[[Case, str], Spellings]  # For a device; empty if the peer has no form of the case.
    module: str  # That it needs.
    updates: float = math.inf  # The most in a run. Peers make one pass for each step, so a shorter run times as well.


PEERS = {
    "cuda": {
        "graph": Peer(by_hand.cuda_graph, "cupy"),
        "jax": Peer(with_jax.jax_loop, "jax"),
        "torch": Peer(with_torch.torch_graph, "torch"),
    },
    "cpu": {
        "numpy": Peer(with_numpy.numpy_loop, "numpy", 5e7),
        "numba": Peer(with_numba.numba_loops, "numba", 4e9),
        "jax": Peer(with_jax.jax_loop, "jax", 2e9),
        "openmp": Peer(by_hand.openmp, "numpy", 4e9),
        "devito": Peer(with_devito.devito_operator, "devito", 4e9),
        "pystencils": Peer(with_pystencils.pystencils_kernels, "pystencils", 4e9),
    },
}
