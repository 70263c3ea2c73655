# SPDX-License-Identifier: MIT
"""JoinableQueue's count of unfinished tasks."""

import os
import select
from multiprocessing.reduction import DupFd
from typing import Any

from ._sharing import Reduced

_os: Any = os  # older type stubs lack eventfd()


class Count:
    """A number that processes share with no lock: an eventfd."""

    def __init__(self, duplicate: Any = None) -> None:
        flags = _os.EFD_SEMAPHORE | _os.EFD_NONBLOCK | _os.EFD_CLOEXEC
        self._fd = duplicate.detach() if duplicate else _os.eventfd(0, flags)
        os.set_inheritable(self._fd, False)

    def __reduce__(self) -> Reduced:
        return Count, (DupFd(self._fd),)

    def __del__(self, close: Any = os.close) -> None:
        if hasattr(self, "_fd"):
            close(self._fd)

    def increment(self) -> None:
        _os.eventfd_write(self._fd, 1)

    def decrement(self) -> None:
        """Raises BlockingIOError at zero."""
        _os.eventfd_read(self._fd)

    def wait_for_zero(self) -> None:
        # Each decrement is an edge for writers, and the descriptor is readable above zero.
        with select.epoll() as changes:
            changes.register(self._fd, select.EPOLLIN | select.EPOLLOUT | select.EPOLLET)
            while changes.poll()[0][1] & select.EPOLLIN:
                pass
