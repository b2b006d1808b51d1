"""pystencils, whose kernels are called from Python once for each sweep."""

from functools import partial
from typing import Any

import numpy as np

from bench.contender import Contender, Spellings
from bench.peers.equations import EQUATIONS, SUMS, Sweep
from bench.peers.host import staggered, thread_counts
from harness.case import Case, Named
from harness.library import Array


def halo_copies(a: Array) -> list[tuple[Array, Array]]:
    """Pairs of views that make a 2-D array with one ghost layer periodic."""
    return [(a[:, 0], a[:, -2]), (a[:, -1], a[:, 1]), (a[0], a[-2]), (a[-1], a[1])]


def pystencils_kernels(case: Case, device: str) -> Spellings:
    if case.program not in EQUATIONS:
        return {}
    import pystencils as ps

    form, whole = EQUATIONS[case.program], case.start()
    state, scalars = tuple(a for a in whole if a.ndim), [a for a in whole if not a.ndim]
    sums = np.zeros(2 * case.steps + 1, case.dtype)
    ghosts, seconds = int(bool(form.wrapped)), form.second_copies(state)
    start = [np.pad(a, ghosts) for a in (*state, *(seconds[k] for k in form.buffered))]
    arrays = staggered(start)
    fields = [ps.Field.create_from_numpy_array(f"a{k}", a) for k, a in enumerate(arrays)]  # So sizes are constants.
    second = {k: len(state) + number for number, k in enumerate(form.buffered)}
    partner = second | {b: a for a, b in second.items()}

    def read(k: Any, *offset: int, is_new: bool = False) -> Any:
        if k in SUMS:
            return ps.TypedSymbol(k, case.dtype)
        return fields[second.get(k, k) if is_new else k][offset]

    def kernel(sweep: Sweep, threads: int, setting: str) -> Any:
        here = [0] * len(case.shape)
        rules = [
            ps.AddReductionAssignment(ps.TypedSymbol(f"to_{k}", case.dtype), value)
            if k in SUMS
            else ps.Assignment(read(k, *here, is_new=True), value)
            for k, value in sweep.values(read).items()
        ]
        config = ps.CreateKernelConfig(target=ps.Target.CurrentCPU, default_dtype=case.dtype)
        config.ghost_layers = [(lo + ghosts, hi + ghosts) for lo, hi in sweep.margins]
        config.cpu.openmp.enable, config.cpu.openmp.num_threads = threads > 1, threads
        config.cpu.vectorize.enable = setting != "scalar"
        config.cpu.vectorize.assume_inner_stride_one = setting != "scalar"
        if setting == "blocks":
            config.cpu.loop_blocking = (32, 16, None)
        if form.buffered[1:]:
            rules = ps.simp.sympy_cse(ps.AssignmentCollection(rules))
        return ps.create_kernel(rules, config).compile()

    def reset() -> None:
        for array, values in zip(arrays, start):
            array[...] = values
        sums[:], sums[0] = 0, sum(scalars)

    def results() -> Named:
        inner = tuple(slice(ghosts, ghosts + n) for n in case.shape)
        return case.named(tuple(arrays[second.get(k, k) if case.steps % 2 else k][inner] for k in range(len(state))))

    def contender(threads: int, setting: str) -> Contender:
        kernels, calls = [kernel(sweep, threads, setting) for sweep in form.sweeps], []
        for is_odd in (False, True):
            bound = {f"a{k}": arrays[partner.get(k, k) if is_odd else k] for k in range(len(arrays))}
            copies = [pair for k in form.wrapped for pair in halo_copies(bound[f"a{k}"])]
            calls.append([*(partial(np.copyto, *pair) for pair in copies), *(partial(k, **bound) for k in kernels)])

        def run() -> None:
            for step in range(case.steps):
                for call in calls[step % 2]:
                    call()

        def run_with_sums() -> None:
            for i in range(0, 2 * case.steps, 2):
                for copy in calls[0][: -len(kernels)]:
                    copy()
                for call in calls[0][-len(kernels) :]:
                    call(**dict(zip(SUMS, sums[i : i + 3].tolist())), to_pap=sums[i + 1 :], to_new_rr=sums[i + 2 :])

        return Contender(run_with_sums if scalars else run, results, reset)

    # Its vectoriser takes no bytes. "scalar" leaves the vectors to the C compiler.
    settings = ["scalar", *["vectors"] * (case.dtype != "uint8"), *["blocks"] * (len(case.shape) == 3)]
    return {
        f"{n} threads, {setting}": partial(contender, n, setting) for n in thread_counts(case) for setting in settings
    }
