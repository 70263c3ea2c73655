# SPDX-License-Identifier: MIT
"""The three queues. The kernel moves whole messages, so they have no lock for a kill to leave held.

`_reader` and `_writer` are named as in the standard classes, since executors and pools use them.
"""

import select
from multiprocessing.context import BaseContext, assert_spawning
from queue import Empty, Full
from typing import Any, Generic, TypeVar

from . import _native
from ._arguments import deadline_after, time_left
from ._backlog import Backlog
from ._channel import Status
from ._connection import DEPTH, pipe
from ._count import Count
from ._parcel import Parcel, pack, unpack
from ._pickler import Pickled
from ._reducers import LARGE
from ._sharing import handle_of

T = TypeVar("T")

_RECHECK = 0.05  # seconds between looks at a pool that is nearly full


def _translate(error: TimeoutError, kind: type[Exception]) -> Exception:
    """A TimeoutError with no errno is from the program's own signal handler."""
    return kind() if error.errno else error


class _Piped:
    def __init__(self, handle: _native.Handle, depth: int = DEPTH) -> None:
        self._reader, self._writer = pipe(handle, False, depth)

    def empty(self) -> bool:
        return not self._reader.poll()

    def __getstate__(self) -> dict[str, Any]:
        assert_spawning(self)
        return dict(vars(self))


class SimpleQueue(_Piped, Generic[T]):
    def put(self, obj: T) -> None:
        self._writer.send(obj)

    def get(self) -> T:
        obj: T = self._reader.recv()
        return obj

    def close(self) -> None:
        self._reader.close()
        self._writer.close()


class Queue(_Piped, Generic[T]):
    """Unlike the standard one, it pickles in put(), so errors are raised there."""

    def __init__(self, handle: _native.Handle, maxsize: int, context: BaseContext) -> None:
        self._maxsize = max(maxsize, 0)
        self._is_bounded_by_depth = 0 < maxsize <= _native.MAX_DEPTH
        super().__init__(handle, maxsize if self._is_bounded_by_depth else DEPTH)
        self._slots = context.BoundedSemaphore(maxsize) if maxsize > _native.MAX_DEPTH else None
        self._backlog = Backlog(self._reader, self._writer)
        self._closed = False

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_backlog": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _backlog=Backlog(state["_reader"], state["_writer"]))

    def _check_open(self) -> None:
        if self._closed:
            raise ValueError(f"Queue {self!r} is closed")

    def put(self, obj: T, block: bool = True, timeout: float | None = None) -> None:
        self._check_open()
        pickled = Pickled(handle_of(self._writer.outlet)).dump(obj)
        try:
            if block and timeout is None and pickled.room < LARGE:
                return self._send(pack(pickled, None), None)  # the same as below, but faster
            deadline = deadline_after(timeout if block else 0)
            if pickled.room >= LARGE:
                self._leave_room(pickled, deadline)
            self._send(pack(pickled, time_left(deadline)), time_left(deadline))
        except TimeoutError as error:
            raise _translate(error, Full) from None

    def _leave_room(self, pickled: Pickled, deadline: float | None) -> None:
        """Only an empty queue may use the last of the pool, or its readers could not answer."""
        size = pickled.room
        while True:
            used, budget = pickled.handle.stats()[:2]
            if size > budget or budget - used - size >= max(size, budget // 8):
                return
            left = time_left(deadline)
            try:
                return self._writer.outlet.drain(_RECHECK if left is None else min(left, _RECHECK))
            except TimeoutError as error:
                if not error.errno or (left is not None and left <= _RECHECK):
                    raise

    def _send(self, parcel: Parcel, timeout: float | None) -> None:
        if self._is_bounded_by_depth:
            self._writer.outlet.send(*parcel, timeout)
        elif self._slots is None or self._slots.acquire(True, timeout):
            self._backlog.send(parcel)
        else:
            raise Full

    def get(self, block: bool = True, timeout: float | None = None) -> T:
        self._check_open()
        try:
            parcel = self._reader.inlet.recv(timeout if block else 0)
        except TimeoutError as error:
            raise _translate(error, Empty) from None
        if self._slots is not None:
            self._slots.release()
        obj: T = unpack(parcel)
        return obj

    def put_nowait(self, obj: T) -> None:
        self.put(obj, False)

    def get_nowait(self) -> T:
        return self.get(False)

    def qsize(self) -> int:
        """Leaves out the backlogs of other processes."""
        return Status(*self._reader.inlet.status()).queued + len(self._backlog.parcels)

    def full(self) -> bool:
        return 0 < self._maxsize <= self.qsize()

    def close(self) -> None:
        self._closed = True
        self._reader.close()
        self._backlog.close()

    def join_thread(self) -> None:
        if not self._closed:
            raise AssertionError(f"Queue {self!r} not closed")
        self._backlog.join()

    def cancel_join_thread(self) -> None:
        self._backlog.is_awaited = False


class JoinableQueue(Queue[T]):
    def __init__(self, handle: _native.Handle, maxsize: int, context: BaseContext) -> None:
        super().__init__(handle, maxsize, context)
        self._unfinished = Count()

    def _send(self, parcel: Parcel, timeout: float | None) -> None:
        deadline = deadline_after(timeout)
        while True:
            # Counted only around an attempt that cannot wait, since a kill would not undo it.
            self._unfinished.increment()
            try:
                return super()._send(parcel, 0 if self._is_bounded_by_depth else timeout)
            except (OSError, Full) as error:
                self._unfinished.decrement()
                if not isinstance(error, TimeoutError) or not error.errno:
                    raise
            if not self._writer.outlet.poll(select.POLLOUT, time_left(deadline)):
                raise Full

    def task_done(self) -> None:
        try:
            self._unfinished.decrement()
        except BlockingIOError:
            raise ValueError("task_done() called too many times") from None

    def join(self) -> None:
        self._unfinished.wait_for_zero()
