# SPDX-License-Identifier: MIT
"""What makes a queue unbounded, although its channel is not."""

import os
import threading
import weakref
from collections import deque
from contextlib import suppress
from multiprocessing import util

from ._connection import Connection
from ._parcel import Parcel

_backlogs: "weakref.WeakSet[Backlog]" = weakref.WeakSet()


class Backlog:
    """Parcels that found the channel full. A thread sends them in order, while there are any."""

    def __init__(self, reader: Connection, writer: Connection) -> None:
        self._reader = weakref.ref(reader)  # or the thread would keep an abandoned queue open
        self._writer = writer
        self._is_closing = False
        self.reset()
        _backlogs.add(self)

    def reset(self) -> None:
        self.parcels: deque[Parcel] = deque()
        self.is_awaited = True
        self._lock = threading.RLock()
        self._thread: threading.Thread | None = None

    def send(self, parcel: Parcel) -> None:
        if not self.parcels:
            try:
                return self._writer.outlet.send(*parcel, 0)
            except TimeoutError:
                pass
        with self._lock:
            self.parcels.append(parcel)
            if self._thread is None:
                self._thread = threading.Thread(target=self._feed, name="poolmem", daemon=True)
                self._at_exit = util.Finalize(None, self._finish, exitpriority=-5)
                self._thread.start()

    def _feed(self) -> None:
        while True:
            with suppress(BrokenPipeError):  # nobody can receive it any more
                self._writer.outlet.send(*self.parcels[0], None)
            with self._lock:
                self.parcels.popleft()
                if not self.parcels:
                    self._thread = None
                    self._at_exit.cancel()
                    if self._is_closing:
                        self._writer.close()
                    return

    def _finish(self) -> None:
        if reader := self._reader():
            reader.close()  # so as not to wait for this very process
        self.join()

    def close(self) -> None:
        with self._lock:
            self._is_closing = True
            if self._thread is None:
                self._writer.close()

    def join(self) -> None:
        if self.is_awaited and (thread := self._thread):
            thread.join()


def _leave_all_to_parent() -> None:
    for backlog in _backlogs:
        backlog.reset()


os.register_at_fork(after_in_child=_leave_all_to_parent)
