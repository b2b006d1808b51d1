"""Times the command's start and its files beside NumPy: `python -m bench.files [FOLDER]`, which needs 5 GB there."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from harness import capi

REPEATS = 15
Job = Callable[[], object]


def gridstep(folder: Path, *arguments: str, launcher: tuple[str, ...] = ()) -> str:
    words = [*launcher, str(capi.BUILD / "gridstep"), "run", "p.gstep", "--device", "cpu", *arguments]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, check=True).stdout


def peak_megabytes(folder: Path, *arguments: str) -> float:
    """Through a small process, since a child's peak starts from its parent's."""
    script = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    return 1024e-6 * int(gridstep(folder, *arguments, launcher=(sys.executable, "-S", "-c", script)).split()[-1])


def best_seconds(folder: Path, *jobs: Job, repeats: int = REPEATS) -> list[float]:
    """The jobs take turns, so that other load on the machine falls on all of them."""
    best = [float("inf")] * len(jobs)
    for _ in range(repeats):
        for i, job in enumerate(jobs):
            began = time.perf_counter()
            job()
            best[i] = min(best[i], time.perf_counter() - began)
            (folder / "out.npy").unlink(missing_ok=True)
    return best


def compare(folder: Path, title: str, peer: Job, *arguments: str, repeats: int = REPEATS) -> None:
    os.sync()
    arguments = (*arguments, "--steps", "0")
    ours, theirs = best_seconds(folder, partial(gridstep, folder, *arguments), peer, repeats=repeats)
    peak = peak_megabytes(folder, *arguments)
    print(f"| {title} | {ours:.3f} s | {theirs:.3f} s | {ours / theirs:.2f} | {peak:.0f} MB |", flush=True)


def time_npy(folder: Path, megabytes: int) -> None:
    path, out = folder / "in.npy", folder / "out.npy"
    values = np.random.default_rng(0).random((megabytes * 25, 10000), np.float32)
    np.save(path, values)
    compare(folder, f"read .npy, {megabytes} MB", lambda: np.load(path), "u=in.npy")
    compare(
        folder, f"read and write .npy, {megabytes} MB", lambda: np.save(out, np.load(path)), "u=in.npy", "-o", "out.npy"
    )
    if megabytes == 500:
        for title, stored in ("Fortran order", np.asfortranarray(values)), ("big-endian", values.astype(">f4")):
            np.save(path, stored)
            compare(
                folder,
                f"read .npy, {title}, {megabytes} MB",
                lambda: np.ascontiguousarray(np.load(path), "<f4"),
                "u=in.npy",
            )
    path.unlink()


def time_csv(folder: Path, form: str, megabytes: int) -> None:
    path = folder / "in.csv"
    np.savetxt(path, np.random.default_rng(0).normal(size=(1000, 100)), form, ",")
    block = path.read_bytes()
    path.write_bytes(block * round(megabytes * 1e6 / len(block)))
    compare(
        folder, f"read CSV, `{form}`, {megabytes} MB", lambda: np.loadtxt(path, delimiter=","), "u=in.csv", repeats=3
    )
    path.unlink()


def main(parent: str | None = None) -> None:
    with tempfile.TemporaryDirectory(dir=parent) as name:
        folder = Path(name)
        (folder / "p.gstep").write_text("field u: real[y, x]\nstep: u += 1")
        (start,) = best_seconds(folder, partial(gridstep, folder, "--shape", "64x64", "--steps", "10"), repeats=50)
        print(f"A small warm run takes {1e3 * start:.1f} ms.\n")
        print(f"| job | gridstep | NumPy {np.__version__} | ratio | gridstep's peak memory |\n|---|--:|--:|--:|--:|")
        for megabytes in 125, 500, 2000:
            time_npy(folder, megabytes)
        for form, megabytes in ("%.18e", 125), ("%.6g", 125), ("%.6g", 500), ("%.6g", 2000):
            time_csv(folder, form, megabytes)


if __name__ == "__main__":
    main(*sys.argv[1:])
