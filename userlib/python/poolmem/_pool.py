# SPDX-License-Identifier: MIT
"""Pools, and the default one."""

import errno
import math
import operator
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

from . import _native
from ._arguments import Size, to_bytes, within
from ._buffer import Buffer, Closing, view_of
from ._channel import Receiver, Sender
from ._sharing import remember

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

Shape = SupportsIndex | Iterable[SupportsIndex]


class Stats(NamedTuple):
    """Totals for the whole pool."""

    used_bytes: int
    budget_bytes: int
    cached_bytes: int
    resident_bytes: int
    peak_bytes: int
    buffers: int
    clients: int
    channels: int
    links: int
    waiters: int


def _device_error() -> OSError | None:
    try:
        os.close(os.open(_native.DEVICE, os.O_RDWR))
    except PermissionError as error:
        cure = "join the group that owns it, or give it one with a udev rule"
        return OSError(error.errno, f"no permission to open {_native.DEVICE}: {cure}")
    except OSError as error:
        if error.errno not in (errno.ENOENT, errno.ENXIO, errno.ENODEV):
            return error
        cure = f"run 'sudo modprobe poolmem', and give a container {_native.DEVICE}"
        return OSError(errno.ENXIO, f"the poolmem module is not loaded: {cure}")
    return None


def available() -> bool:
    """Whether the module is loaded, and this process may use it."""
    return _device_error() is None


def _channel_options(
    depth: int | None = None,
    drop_oldest: bool = False,
    persist: bool = False,
    existing: bool = False,
    needs_receiver: bool = False,
    broadcast: bool = False,
    history: int = 0,
    max_bytes: Size = 0,
    type: str | None = None,
) -> tuple[int, int, int, int, str | None]:
    if history and not broadcast:
        raise ValueError("history needs broadcast")
    return (
        0 if depth is None else within("depth", depth, 1, _native.MAX_DEPTH),
        (drop_oldest and _native.DROP_OLDEST)
        | (persist and _native.PERSIST)
        | (existing and _native.EXISTING)
        | (needs_receiver and _native.NEEDS_RECEIVER)
        | (broadcast and _native.BROADCAST),
        to_bytes("max_bytes", max_bytes),
        within("history", history, 0, _native.MAX_DEPTH),
        type,
    )


class Pool(Closing):
    """A client of a pool: a new anonymous one, or the one that `path` names.

    The arguments are those of poolmem_open(3). `timeout` is how long to wait for a named pool to
    appear. Sizes may be text, such as "64 MiB". Buffers and channels outlive close().
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        create: bool = False,
        exclusive: bool = False,
        readonly: bool = False,
        budget: Size = 0,
        range: Size = 0,
        limit: Size = 0,
        guarantee: Size = 0,
        preallocate: bool = False,
        trim: bool = True,
        mode: int = 0o600,
        label: str | None = None,
        timeout: float | None = 0,
    ) -> None:
        if readonly and path is None:
            raise ValueError("a read-only client needs the path of a pool")
        if exclusive and not create:
            raise ValueError("exclusive needs create")
        name = None if path is None else os.fsdecode(path)
        access = os.O_RDONLY if readonly else os.O_RDWR
        try:
            handle = _native.open(
                name,
                access | (create and os.O_CREAT) | (exclusive and os.O_EXCL),
                (preallocate and _native.PREALLOCATE) | (0 if trim else _native.NO_TRIM),
                within("mode", mode, 1, 0o7777),
                to_bytes("budget", budget),
                to_bytes("range", range),
                to_bytes("limit", limit),
                to_bytes("guarantee", guarantee),
                label,
                timeout,
            )
        except OSError as error:
            raise _device_error() or OSError(error.errno, error.strerror, name) from None
        self._handle: _native.Handle | None = remember(handle)

    @classmethod
    def _wrap(cls, handle: _native.Handle) -> "Pool":
        pool = cls.__new__(cls)
        pool._handle = remember(handle)
        return pool

    @classmethod
    def accept(cls, invitation: int) -> "Pool":
        """Become the client that invite() made. On success the pool owns the descriptor."""
        return cls._wrap(_native.accept(invitation))

    def invite(self, *, readonly: bool = False, limit: Size = 0, guarantee: Size = 0) -> int:
        """Make another client. Pass its descriptor on, and close your copy."""
        return self._open_handle().invite(
            os.O_RDONLY if readonly else os.O_RDWR,
            to_bytes("limit", limit),
            to_bytes("guarantee", guarantee),
        )

    def _open_handle(self) -> _native.Handle:
        if self._handle is None:
            raise ValueError("the pool is closed")
        return self._handle

    def close(self) -> None:
        self._handle = None

    @property
    def closed(self) -> bool:
        return self._handle is None

    @property
    def readonly(self) -> bool:
        return not self._open_handle().identity()[1]

    def stats(self) -> Stats:
        return Stats(*self._open_handle().stats())

    def trim(self) -> None:
        """Give the pool's free RAM back to the system now."""
        self._open_handle().trim()

    def alloc(
        self,
        size: Size,
        *,
        zero: bool = False,
        commit: bool = False,
        alignment: Size = 0,
        timeout: float | None = 0,
    ) -> Buffer:
        """Raises MemoryError if there is no room, or TimeoutError after waiting in vain."""
        length, boundary = to_bytes("size", size), to_bytes("alignment", alignment)
        if boundary.bit_count() > 1 or boundary > _native.MAX_ALIGNMENT:
            raise ValueError(f"alignment must be a power of two up to 2 MiB, not {boundary}")
        flags = (zero and _native.ZERO) | (commit and _native.COMMIT)
        return Buffer(self._open_handle().alloc(length, flags, boundary, timeout), length)

    def empty(
        self, shape: Shape, dtype: "DTypeLike" = float, *, timeout: float | None = None
    ) -> "NDArray[Any]":
        """An uninitialized NumPy array in this pool. If the pool is full, it waits for room."""
        import numpy

        kind = numpy.dtype(dtype)
        if kind.hasobject:
            raise TypeError(f"{kind!r} refers to Python objects, which cannot be shared")
        if not kind.itemsize:
            kind = numpy.empty(0, kind).dtype  # such as "U", which means "U1"
        if not isinstance(shape, Iterable):
            shape = [shape]
        lengths = [operator.index(length) for length in shape]
        if any(length < 0 for length in lengths):
            raise ValueError("negative dimensions are not allowed")
        buffer = self.alloc(math.prod(lengths) * kind.itemsize, timeout=timeout)
        return numpy.ndarray(lengths, kind, view_of(buffer))

    def retain(self, offset: int) -> Buffer:
        """The buffer at this offset, which a buffer that you hold must link."""
        block = self._open_handle().retain(offset)
        return Buffer(block, block.size)

    def __contains__(self, data: object) -> bool:
        """Whether an array or another object with the buffer protocol lies in this pool."""
        interface = getattr(data, "__array_interface__", None)
        return self._open_handle().find(interface["data"][0] if interface else data) is not None

    def channel(
        self, *, depth: int | None = None, drop_oldest: bool = False
    ) -> tuple[Receiver, Sender]:
        """Both ends of a new anonymous channel."""
        receiver, sender = self._open_handle().pair(*_channel_options(depth, drop_oldest))
        return Receiver(receiver), Sender(sender)

    def sender(self, name: str, **options: Any) -> Sender:
        """Open the sending end of a named channel.

        The options are poolmem_channel_open(3)'s: depth, drop_oldest, persist, existing,
        needs_receiver, broadcast, history, max_bytes and type.
        """
        return Sender(self._open_end(name, os.O_WRONLY, options))

    def receiver(self, name: str, **options: Any) -> Receiver:
        """Open the receiving end of a named channel. The options are as for sender()."""
        return Receiver(self._open_end(name, os.O_RDONLY, options))

    def _open_end(self, name: str, access: int, options: dict[str, Any]) -> _native.End:
        try:
            return self._open_handle().open_end(name, access, *_channel_options(**options))
        except OSError as error:
            error.filename = name
            raise


_default: dict[None, Pool] = {}  # setdefault() needs no lock, which a fork could leave held


def default_pool() -> Pool:
    """The pool of empty() and get_context(). Unless one was set, the first call makes it."""
    return _default.get(None) or _default.setdefault(None, Pool())


def default_handle() -> _native.Handle:
    return default_pool()._open_handle()


def set_default_pool(pool: Pool) -> None:
    """Use this pool for arrays, queues and processes that are made from now on."""
    if not isinstance(pool, Pool):
        raise TypeError(f"expected a poolmem.Pool, not {type(pool).__name__}")
    if pool.readonly:
        raise ValueError("the default pool must be writable")
    _default[None] = pool


def empty(
    shape: Shape, dtype: "DTypeLike" = float, *, timeout: float | None = None
) -> "NDArray[Any]":
    """Like numpy.empty(), in the default pool. The context's queues send it by reference."""
    return default_pool().empty(shape, dtype, timeout=timeout)
