"""What the core needs of MPI, through mpi4py."""

import contextlib
import weakref
from collections.abc import Iterator

from mpi4py import MPI

MOST_BYTES = 1 << 30  # Counts are ints.


def pieces(data: memoryview) -> list[memoryview]:
    return [data[first : first + MOST_BYTES] for first in range(0, len(data), MOST_BYTES)]


class Transport:
    """Has a duplicate of the communicator, so that its messages cannot meet the caller's."""

    def __init__(self, comm: MPI.Intracomm) -> None:
        self.comm = comm.Dup()
        weakref.finalize(self, self.comm.free)
        node = self.comm.Split_type(MPI.COMM_TYPE_SHARED)
        self.count = comm.size
        self.place = comm.rank, comm.size, node.allreduce(comm.rank, MPI.MIN)
        node.Free()

    def trade(self, messages: list[tuple[memoryview, int, bool]]) -> None:
        MPI.Request.Waitall(
            [
                self.comm.Isend(piece, peer) if is_sent else self.comm.Irecv(piece, peer)
                for data, peer, is_sent in messages
                for piece in pieces(data)
            ]
        )

    def lowest(self, values: memoryview) -> None:
        self.comm.Allreduce(MPI.IN_PLACE, (values, MPI.INT64_T), MPI.MIN)

    def gather(self, own: memoryview, everyone: memoryview) -> None:
        self.comm.Allgather(own, everyone)

    def broadcast(self, data: memoryview, root: int) -> None:
        for piece in pieces(data):
            self.comm.Bcast(piece, root)

    def abort(self) -> None:
        self.comm.Abort(1)

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """If the block raises on any rank, it raises on all: what the first of those did."""
        try:
            yield
        except BaseException as error:
            self.comm.allgather(error)
            raise
        for rank, other in enumerate(self.comm.allgather(None)):
            if other is not None:
                other.add_note(f"It was raised on rank {rank}.")
                raise other
