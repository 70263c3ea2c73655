# SPDX-License-Identifier: MIT
"""Which pool memory travels by reference, and the reducers for buffers and NumPy arrays."""

from mmap import PAGESIZE
from pickle import PickleBuffer
from typing import Any

from ._buffer import Buffer
from ._native import Block, Handle
from ._sharing import Reduced

LARGE = 64 << 10  # less is cheaper to copy than to link

# A block's role.
SHARED = 0  # the user placed it in the pool
PRIVATE = 1  # it holds a copy of an ordinary object, so sending it on copies it again
GIFT = 2  # made for one receiver, for whom it is private


def whole_pages(size: int) -> int:
    """Only a block of whole pages can be private."""
    return size + -size % PAGESIZE


def find_shared(handle: Handle, target: object) -> tuple[Block, int] | None:
    place = handle.find(target)
    return place if place and place[0].role != PRIVATE else None


def out_of_band(source: Any) -> PickleBuffer:
    return PickleBuffer(source)


def _rebuild_buffer(view: memoryview, length: int) -> Buffer:
    block: Any = view.obj
    return Buffer(block, length)


def reduce_buffer(handle: Handle, buffer: Buffer) -> Reduced:
    block = buffer._open_block()
    if not find_shared(handle, block):
        return buffer.__reduce__()
    return _rebuild_buffer, (out_of_band(block), len(buffer))


def _rebuild_array(view: memoryview, layout: tuple[Any, ...], writeable: bool) -> Any:
    import numpy

    shape, dtype, start, strides = layout
    array: Any = numpy.ndarray(shape, dtype, view, start, strides)
    array.flags.writeable = writeable
    return array


def reduce_array(handle: Handle, array: Any) -> Any:
    """NumPy's own reducer would copy a slice that is not contiguous."""
    place = array.size and find_shared(handle, array.__array_interface__["data"][0])
    if not place:
        # As through a standard queue, the copy of a read-only array is writable.
        return array.__reduce_ex__(5 if array.flags.writeable else 4)
    block, start = place
    layout = array.shape, array.dtype, start, array.strides
    return _rebuild_array, (out_of_band(block), layout, array.flags.writeable)
