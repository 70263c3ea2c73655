# SPDX-License-Identifier: MIT
"""The multiprocessing context."""

import multiprocessing
from collections.abc import Callable, Iterable
from multiprocessing.context import BaseContext
from typing import TYPE_CHECKING, Any

from ._connection import Connection, pipe
from ._pool import default_handle
from ._process import PROCESSES
from ._queues import JoinableQueue, Queue, SimpleQueue

if TYPE_CHECKING:
    import multiprocessing.pool


class Context(BaseContext):
    """A multiprocessing context whose queues, pipes and pools use the default pool."""

    def __init__(self, method: str) -> None:
        self._name = method
        self.Process = PROCESSES[method]

    def get_context(self, method: str | None = None) -> Any:
        return self if method is None else get_context(method)

    def Pipe(self, duplex: bool = True) -> tuple[Connection, Connection]:
        return pipe(default_handle(), duplex)

    def Queue(self, maxsize: int = 0) -> Any:
        return Queue(default_handle(), maxsize, self)

    def JoinableQueue(self, maxsize: int = 0) -> Any:
        return JoinableQueue(default_handle(), maxsize, self)

    def SimpleQueue(self) -> Any:
        return SimpleQueue(default_handle())

    def Pool(
        self,
        processes: int | None = None,
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[Any] = (),
        maxtasksperchild: int | None = None,
    ) -> "multiprocessing.pool.Pool":
        from ._workers import WorkerPool  # slow to import

        standard = multiprocessing.get_context(self._name)
        return WorkerPool(processes, initializer, initargs, maxtasksperchild, standard)


def get_context(method: str | None = None) -> Context:
    """Like multiprocessing.get_context(), but data travels through the default pool."""
    # Asking for the default context would fix the program's start method for good.
    method = method or multiprocessing.get_start_method(allow_none=True)
    standard = multiprocessing.get_context(method or multiprocessing.get_all_start_methods()[0])
    default_handle()  # fails here if the module is missing
    return Context(str(standard.get_start_method()))
