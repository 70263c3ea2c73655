# SPDX-License-Identifier: MIT
"""The ends of a Pipe()."""

import io
import multiprocessing.connection
import select
from multiprocessing.reduction import ForkingPickler
from typing import Any

from ._arguments import deadline_after, time_left
from ._buffer import view_of
from ._native import End, Handle
from ._parcel import pack, unpack
from ._pickler import Pickled
from ._sharing import Reduced, handle_of

DEPTH = 8192  # as many of the smallest messages as a pipe holds
PACED = 256 << 10  # more than a pipe or a socket holds


class Connection(multiprocessing.connection.Connection):
    """The standard class over one channel, or two if it is duplex."""

    def __init__(self, inlet: End | None, outlet: End | None) -> None:
        self._ends = [end for end in (inlet, outlet) if end]
        self.inlet, self.outlet = self._ends[0], self._ends[-1]
        super().__init__(self.inlet.fileno(), inlet is not None, outlet is not None)

    def send(self, obj: Any) -> None:
        self.send_pickled(self.start_pickle().dump(obj), None)

    def recv(self) -> Any:
        base: Any = self
        base._check_closed()
        base._check_readable()
        return unpack(self.inlet.recv(None))

    def start_pickle(self) -> Pickled:
        base: Any = self
        base._check_closed()
        base._check_writable()
        return Pickled(handle_of(self.outlet))

    def send_pickled(self, pickled: Pickled, timeout: float | None) -> None:
        deadline = deadline_after(timeout)
        # As with a pipe, a fast sender of large messages cannot run far ahead and fill the RAM.
        if PACED <= pickled.room <= pickled.handle.stats()[1]:
            self.outlet.drain(timeout)
        self.outlet.send(*pack(pickled, time_left(deadline)), time_left(deadline))

    def _send_bytes(self, data: memoryview) -> None:
        pickled = self.start_pickle()
        pickled.write(data if data.contiguous else data.tobytes())
        self.send_pickled(pickled, None)

    def _recv_bytes(self, maxsize: int | None = None) -> io.BytesIO | None:
        block, length, _ = self.inlet.recv(None)
        if maxsize is not None and length > maxsize:
            return None
        data = io.BytesIO()
        data.write(view_of(block)[:length])
        return data

    def _poll(self, timeout: float | None) -> bool:
        return self.inlet.poll(select.POLLIN, timeout)

    def _close(self) -> None:
        for end in self._ends:
            end.close()


def _reduce(connection: Connection) -> Reduced:
    return Connection, (
        connection.inlet if connection.readable else None,
        connection.outlet if connection.writable else None,
    )


ForkingPickler.register(Connection, _reduce)


def pipe(handle: Handle, duplex: bool, depth: int = DEPTH) -> tuple[Connection, Connection]:
    inlet, outlet = handle.pair(depth, 0)
    back_inlet, back_outlet = handle.pair(depth, 0) if duplex else (None, None)
    return Connection(inlet, back_outlet), Connection(back_inlet, outlet)
