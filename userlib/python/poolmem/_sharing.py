# SPDX-License-Identifier: MIT
"""Passing handles and channel ends to other processes with multiprocessing's pickler."""

from collections.abc import Callable
from multiprocessing.reduction import DupFd, ForkingPickler
from os import close
from typing import Any
from weakref import WeakKeyDictionary

from . import _native
from ._native import End, Handle

Reduced = tuple[Callable[..., Any], tuple[Any, ...]]
Identity = tuple[int, bool]

# A buffer travels by reference only within one handle, so all that arrives for a pool shares one.
_handles: WeakKeyDictionary[Handle, Identity] = WeakKeyDictionary()


def remember(handle: Handle) -> Handle:
    _handles[handle] = handle.identity()
    return handle


def _known_handle(identity: Identity) -> Handle | None:
    return next((handle for handle, its in _handles.copy().items() if its == identity), None)


def handle_of(end: End) -> Handle:
    if end.handle is None:
        raise OSError("the channel is closed")
    return end.handle


def _rebuild_handle(identity: Identity, duplicate: Any) -> Handle:
    fd = duplicate.detach()
    try:
        return _known_handle(identity) or remember(_native.join(fd))
    finally:
        close(fd)


def _rebuild_end(handle: Handle, duplicate: Any) -> End:
    return handle.adopt_end(duplicate.detach())


def _reduce_handle(handle: Handle) -> Reduced:
    return _rebuild_handle, (handle.identity(), DupFd(handle.fileno()))


def reduce_known_handle(carrier: Handle, handle: Handle) -> Reduced:
    """Whoever receives through a pool is already its client."""
    if handle is carrier:
        return _known_handle, (handle.identity(),)
    return _reduce_handle(handle)


def _reduce_end(end: End) -> Reduced:
    return _rebuild_end, (handle_of(end), DupFd(end.fileno()))


ForkingPickler.register(Handle, _reduce_handle)
ForkingPickler.register(End, _reduce_end)
