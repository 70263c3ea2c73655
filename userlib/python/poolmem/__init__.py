# SPDX-License-Identifier: MIT
"""Arrays that cross processes without a copy, and that a crash cannot leak."""

from ._buffer import Buffer
from ._channel import Message, Receiver, Sender, Status
from ._context import Context, get_context
from ._pool import Pool, Stats, available, default_pool, empty, set_default_pool

__all__ = [
    "Buffer",
    "Context",
    "Message",
    "Pool",
    "Receiver",
    "Sender",
    "Stats",
    "Status",
    "available",
    "default_pool",
    "empty",
    "get_context",
    "set_default_pool",
]
