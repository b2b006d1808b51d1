"""Starts MPI jobs on this machine alone."""

import os
import shlex
import sys

# Open MPI's mpirun listens on every address whatever it is told, so it gets a network of its own, with only loopback.
RAISE_LOOPBACK = """
import fcntl, os, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
os.execvp(sys.argv[1], sys.argv[1:])
"""
CONFINE = ["unshare", "--net", *["--map-root-user"] * bool(os.geteuid()), sys.executable, "-ISc", RAISE_LOOPBACK]
MPIRUN = """mpirun --quiet --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated --mca pml ob1
    --mca btl self,vader --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo"""


def mpirun(ranks: int, seconds: float, yields: bool = True) -> list[str]:
    """The start of a command. GRIDSTEP_MPIRUN replaces the launcher, up to its `-n`."""
    usual = [*CONFINE, *MPIRUN.split(), "--mca", "mpi_yield_when_idle", str(int(yields))]
    launcher = shlex.split(os.environ.get("GRIDSTEP_MPIRUN", "")) or usual
    return ["timeout", "--kill-after=5", str(seconds), *launcher, "-n", str(ranks)]
