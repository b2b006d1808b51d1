"""A .npy file that many ranks write at once, with MPI-IO."""

import contextlib
import math
import os
import secrets
from itertools import zip_longest

import numpy as np
from mpi4py import MPI

from ._transport import Transport, pieces
from ._types import HostArray


def _start_draft(draft: str, cells: HostArray, shape: tuple[int, ...]) -> int:
    """Returns where the data begins."""
    with open(draft, "xb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": cells.dtype.str, "fortran_order": False, "shape": shape})
        os.posix_fallocate(file.fileno(), 0, file.tell() + cells.itemsize * math.prod(shape))
        return file.tell()


def _write_part(file: MPI.File, offset: int, cells: HostArray, shape: tuple[int, ...], part: tuple[slice, ...]) -> None:
    """The writes are not collective, since Open MPI 4 reports success for those that have failed."""
    axis = max((axis for axis, size in enumerate(shape) if cells.shape[axis] != size), default=0)
    outcome, corner = MPI.Status(), [indices.start for indices in part]
    for index in np.ndindex(cells.shape[:axis]) if cells.size else []:
        first = np.ravel_multi_index([start + i for start, i in zip_longest(corner, index, fillvalue=0)], shape)
        place = offset + cells.itemsize * int(first)
        for piece in pieces(cells[index].data.cast("B")):
            file.Write_at(place, piece, outcome)
            if outcome.Get_count() != len(piece):
                raise OSError("only some of the data got through to the file")
            place += len(piece)


def save_parts(
    transport: Transport, path: str, cells: HostArray, shape: tuple[int, ...], part: tuple[slice, ...]
) -> None:
    comm, path = transport.comm, os.path.realpath(path)
    draft = comm.bcast(os.path.join(os.path.dirname(path), f".gridstep-draft-{secrets.token_hex(8)}"))
    try:
        with transport.together():
            offset = 0 if comm.rank else _start_draft(draft, cells, shape)
        offset = comm.bcast(offset)
        # A collective open that fails on only some ranks may never return on the others. MPI gets the descriptor's
        # name, since it may read a colon in a path as a file system, or overflow on a long one.
        with transport.together(), open(draft, "r+b") as opened, contextlib.ExitStack() as stack:
            file = MPI.File.Open(MPI.COMM_SELF, f"/proc/self/fd/{opened.fileno()}", MPI.MODE_WRONLY)
            stack.callback(file.Close)
            _write_part(file, offset, cells, shape, part)
        with transport.together():
            if not comm.rank:
                os.replace(draft, path)
    finally:
        if not comm.rank:
            with contextlib.suppress(FileNotFoundError):
                os.remove(draft)
