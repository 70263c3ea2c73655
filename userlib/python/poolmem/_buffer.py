# SPDX-License-Identifier: MIT
"""Buffers."""

from typing import Any, TypeVar

from . import _native
from ._sharing import Reduced

T = TypeVar("T")


def view_of(source: Any) -> memoryview:
    """For type checkers that do not know that other classes can have the buffer protocol."""
    return memoryview(source)


class Closing:
    """A context manager that calls close()."""

    def __enter__(self: T) -> T:
        return self

    def __exit__(self: Any, *exception: object) -> None:
        self.close()


class Buffer(_native.Buffer, Closing):
    """Memory in a pool, from Pool.alloc() or a channel. It has the buffer protocol.

    Views outlive close(): the memory is freed when the last of them has gone.
    """

    @property
    def closed(self) -> bool:
        return self._block is None

    @property
    def offset(self) -> int:
        """Where it starts in the pool, which is the same in every process."""
        return self._open_block().offset

    def link(self, child: "Buffer") -> None:
        """Make this buffer hold another wherever it is sent. See Pool.retain()."""
        parent, block = self._open_block(), child._open_block()
        if parent.handle is not block.handle:
            raise ValueError("the child is from another Pool object")
        parent.link(block)

    def _open_block(self) -> _native.Block:
        if self._block is None:
            raise ValueError("the buffer is closed")
        return self._block

    def __getitem__(self, key: Any) -> Any:
        return view_of(self)[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        view_of(self)[key] = value

    def __reduce__(self) -> Reduced:
        return bytearray, (view_of(self).tobytes(),)

    def __repr__(self) -> str:
        place = "closed" if self.closed else f"at {self.offset:#x}"
        return f"<poolmem.Buffer of {len(self)} bytes, {place}>"
