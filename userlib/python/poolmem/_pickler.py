# SPDX-License-Identifier: MIT
"""Pickling that sets large data and pool memory aside, as protocol 5 allows."""

import copyreg
import pickle
import sys
from functools import partial
from multiprocessing.reduction import ForkingPickler
from pickle import PickleBuffer
from typing import Any

from . import _reducers, _torch
from ._buffer import Buffer
from ._native import Block, Handle
from ._reducers import LARGE, find_shared
from ._sharing import reduce_known_handle


class Pickled:
    """An object's pickle, and the buffers that it leaves out.

    It refers to the object's own memory, so it must be stored before the object can change.
    """

    __slots__ = "handle", "pieces", "size", "buffers", "room", "_spawning", "_pickler"

    def __init__(self, handle: Handle, spawning: bool = False) -> None:
        """When `spawning`, only pool memory is set aside, and the rest is pickled as usual."""
        self.handle = handle
        self.pieces: list[Any] = []
        self.size = 0
        # Each with its block and its start in that block, or None if it has to be copied.
        self.buffers: list[tuple[memoryview, tuple[Block, int] | None]] = []
        self.room = 0  # what it needs of the pool
        self._spawning = spawning

    def write(self, piece: Any) -> None:
        if type(piece) is not bytes:
            piece = PickleBuffer(piece).raw()
        self.pieces.append(piece)
        self.size += len(piece)
        self.room += len(piece)

    def dump(self, obj: object) -> "Pickled":
        self._pickler: Any = pickle.Pickler(self, 5, buffer_callback=self._keeps_in_band)
        try:
            self._pickler.dispatch_table = self
            self._pickler.dump(obj)
        finally:
            del self._pickler
        return self

    def __getitem__(self, kind: type) -> Any:
        """Makes the table of reducers on first use, since built-in types need none."""
        handle = self.handle
        table = copyreg.dispatch_table | ForkingPickler._extra_reducers  # type: ignore
        table[Handle] = partial(reduce_known_handle, handle)
        table[Buffer] = partial(_reducers.reduce_buffer, handle)
        if numpy := sys.modules.get("numpy"):
            table[numpy.ndarray] = partial(_reducers.reduce_array, handle)
            if "torch" in sys.modules:
                _torch.add_reducers(table, handle, self._spawning)
        self._pickler.dispatch_table = table
        return table[kind]

    def _keeps_in_band(self, buffer: PickleBuffer) -> bool:
        view = buffer.raw()
        place = find_shared(self.handle, view)
        if place is None:
            if self._spawning or len(view) < LARGE:
                return True
            self.room += len(view)
        self.buffers.append((view, place))
        return False
