# SPDX-License-Identifier: MIT
"""The context's Pool(): the standard one, made to end even when the memory pool is full."""

import multiprocessing.pool
import threading
from functools import partial
from typing import Any

from ._connection import Connection
from ._native import Handle
from ._parcel import pack
from ._pickler import Pickled
from ._pool import default_handle
from ._process import PROCESSES
from ._queues import SimpleQueue

_RECHECK = 0.1  # seconds between looks at whether the pool has been terminated


class _ResultQueue(SimpleQueue[Any]):
    """The parent sends nothing but None on it, which is packed ahead so as to need no room."""

    def __init__(self, handle: Handle) -> None:
        super().__init__(handle)
        self._none = pack(Pickled(handle).dump(None), None)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_none": None}

    def put(self, obj: Any) -> None:
        if obj is None:
            self._writer.outlet.send(*self._none, None)
        else:
            super().put(obj)


def _put_task(writer: Connection, task: Any) -> None:
    pickled = writer.start_pickle().dump(task)
    handler: Any = threading.current_thread()
    while True:
        try:
            return writer.send_pickled(pickled, _RECHECK)
        except TimeoutError:
            if handler._state != multiprocessing.pool.RUN:
                return


class WorkerPool(multiprocessing.pool.Pool):
    """Its context is a standard one, so that its threads wake each other through a plain pipe."""

    @staticmethod
    def Process(context: Any, *args: Any, **keywords: Any) -> Any:
        return PROCESSES[context.get_start_method()](*args, **keywords)

    def _setup_queues(self) -> None:
        handle = default_handle()
        # Shallow, since tasks that filled the pool would leave no room for their results.
        self._inqueue: SimpleQueue[Any] = SimpleQueue(handle, depth=256)
        self._outqueue = _ResultQueue(handle)
        self._quick_put = partial(_put_task, self._inqueue._writer)
        self._quick_get = self._outqueue._reader.recv

    @staticmethod
    def _help_stuff_finish(*unused: object) -> None:
        """Nothing is needed, since _put_task() gives up by itself."""
