# SPDX-License-Identifier: MIT
"""The ends of channels, for threads and for asyncio."""

import os
import select
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from typing import NamedTuple, TypeVar

from ._arguments import within
from ._buffer import Buffer, Closing
from ._native import End
from ._sharing import Reduced

T = TypeVar("T")


class Message(NamedTuple):
    buffer: Buffer | None
    tag: int


class Status(NamedTuple):
    """As from poolmem_channel_status(3)."""

    senders: int
    receivers: int
    queued: int
    dropped: int


class ChannelEnd(Closing):
    def __init__(self, end: End) -> None:
        self._end = end
        self._wakers: set[Callable[[], object]] = set()

    def __reduce__(self) -> Reduced:
        return type(self), (self._end,)

    @property
    def closed(self) -> bool:
        return self._end.handle is None

    def fileno(self) -> int:
        return self._end.fileno()

    def status(self) -> Status:
        return Status(*self._end.status())

    def close(self) -> None:
        self._end.close()
        for wake in list(self._wakers):
            wake()

    async def _retry(self, attempt: Callable[[], T], events: int) -> T:
        """No attempt waits, so a task that is cancelled has moved nothing."""
        while True:
            with suppress(TimeoutError):
                return attempt()
            await self._ready(events)

    async def _ready(self, events: int) -> None:
        import asyncio  # slow to import, and most programs never get here

        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        watch, unwatch = loop.add_reader, loop.remove_reader
        if events == select.POLLOUT:
            watch, unwatch = loop.add_writer, loop.remove_writer

        def wake() -> None:
            loop.call_soon_threadsafe(ready.set)

        # A loop has one callback for each descriptor, and several tasks may be waiting.
        fd = os.dup(self.fileno())
        try:
            self._wakers.add(wake)
            watch(fd, ready.set)
            await ready.wait()
        finally:
            self._wakers.discard(wake)
            unwatch(fd)
            os.close(fd)


class Sender(ChannelEnd):
    """The sending end of a channel."""

    def send(
        self,
        buffer: Buffer,
        tag: int = 0,
        *,
        length: int | None = None,
        keep: bool = False,
        timeout: float | None = None,
    ) -> None:
        """Send the buffer, or its first `length` bytes, and close it unless `keep` is set.

        After TimeoutError, BrokenPipeError or any other error, the buffer is still open.
        """
        if not isinstance(buffer, Buffer):
            raise TypeError(f"a channel carries a poolmem.Buffer, not {type(buffer).__name__}")
        length = len(buffer) if length is None else within("length", length, 0, len(buffer))
        self._end.send(buffer._open_block(), length, within("tag", tag, 0, 2**64 - 1), timeout)
        if not keep:
            buffer.close()

    def signal(self, tag: int = 0, *, timeout: float | None = None) -> None:
        """Send a message with no buffer."""
        self._end.send(None, 0, within("tag", tag, 0, 2**64 - 1), timeout)

    async def send_async(
        self, buffer: Buffer, tag: int = 0, *, length: int | None = None, keep: bool = False
    ) -> None:
        await self._retry(
            lambda: self.send(buffer, tag, length=length, keep=keep, timeout=0), select.POLLOUT
        )

    def drain(self, timeout: float | None = None) -> None:
        """Wait until all that was sent on this end has been taken."""
        self._end.drain(timeout)


class Receiver(ChannelEnd):
    """The receiving end of a channel. `for` and `async for` give messages until its end."""

    def recv(self, timeout: float | None = None) -> Message:
        """Raises TimeoutError, or EOFError when the last sender has left."""
        block, length, tag = self._end.recv(timeout)
        return Message(None if block is None else Buffer(block, length), tag)

    async def recv_async(self) -> Message:
        return await self._retry(lambda: self.recv(0), select.POLLIN)

    def __iter__(self) -> Iterator[Message]:
        with suppress(EOFError):
            while True:
                yield self.recv()

    async def __aiter__(self) -> AsyncIterator[Message]:
        with suppress(EOFError):
            while True:
                yield await self.recv_async()
