# SPDX-License-Identifier: MIT
"""A pickled object as one message.

The message's buffer holds the pickle, and then an entry for each buffer that the pickle leaves out.
Its tag is the number of entries. It links the blocks that they name, so the kernel keeps them alive
in a queue and frees them with it.
"""

import pickle
from struct import Struct
from typing import Any

from ._buffer import view_of
from ._native import Block, Handle
from ._pickler import Pickled
from ._reducers import GIFT, PRIVATE, SHARED, whole_pages

Parcel = tuple[Block, int, int]  # the buffer, length and tag of a message

_ENTRY = Struct("=4q")  # role, the block's offset, start in the block, length
_INLINE = -1  # a role: the data is in the message's own buffer, after the pickle


def pack(pickled: Pickled, timeout: float | None) -> Parcel:
    """Raises MemoryError if it can never fit, and TimeoutError if it does not fit in time."""
    # However short the wait, it tells those two apart.
    timeout = None if timeout is None else max(timeout, 1e-9)
    if not pickled.buffers:
        return pickled.handle.store(pickled.pieces, pickled.size, timeout), pickled.size, 0
    try:
        return _pack(pickled, 0, inline=False)
    except MemoryError:
        pass
    # Senders that each waited with a part of their message could wait for each other.
    return _pack(pickled, timeout, inline=True)


def _pack(pickled: Pickled, timeout: float | None, inline: bool) -> Parcel:
    handle, pieces, size = pickled.handle, list(pickled.pieces), pickled.size
    children: set[Block] = set()
    entries = []
    for view, place in pickled.buffers:
        if place is None and inline:
            entries.append(_ENTRY.pack(_INLINE, 0, size, len(view)))
            pieces.append(view)
            size += len(view)
            continue
        block, start = place or (handle.store([view], whole_pages(len(view)), 0), 0)
        role = SHARED if place and block.role == SHARED else PRIVATE
        entries.append(_ENTRY.pack(role, block.offset, start, len(view)))
        children.add(block)

    size += len(entries) * _ENTRY.size
    message = handle.store(pieces + entries, size, timeout)
    for block in children:
        message.link(block)
        if block.role == GIFT:
            block.role = PRIVATE
    return message, size, len(entries)


def open_buffers(parcel: Parcel) -> list[Any]:
    """The buffers that the parcel's pickle left out."""
    message, size, count = parcel
    view = view_of(message)[:size]
    buffers: list[Any] = []
    is_crowded = None
    for role, offset, start, length in _ENTRY.iter_unpack(view[size - count * _ENTRY.size :]):
        block = message if role == _INLINE else message.handle.retain(offset)
        data = view_of(block)[start : start + length]
        if role == PRIVATE:
            block.role = PRIVATE
            if is_crowded is None:
                is_crowded = _is_half_full(message.handle)
        # A receiver that collects its results in the pool would end up blocking their senders.
        stays = role == SHARED or (role == PRIVATE and not is_crowded and block.make_private())
        buffers.append(data if stays else bytearray(data))
    return buffers


def _is_half_full(handle: Handle) -> bool:
    used, budget = handle.stats()[:2]
    return used > budget // 2


def unpack(parcel: Parcel) -> Any:
    message, _, count = parcel
    data: Any = message  # a pickle ends by itself
    return pickle.loads(data, buffers=open_buffers(parcel)) if count else pickle.loads(data)
