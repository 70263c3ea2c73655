# SPDX-License-Identifier: GPL-2.0-only
"""What is copied and what is shared when objects go through a queue."""

import pickle

import numpy as np
import poolmem
from helpers import MIB, finishes, started


def is_shared_mapping(address):
    with open("/proc/self/maps") as maps:
        for span, rights, *_ in map(str.split, maps):
            start, end = (int(edge, 16) for edge in span.split("-"))
            if start <= address < end:
                return rights == "rw-s"


def test_ordinary_objects(trip):
    for obj in None, 2**70, "é" * MIB, b"", b"x" * MIB, bytearray(MIB), {"a": [1.5, {2}]}, len:
        copy = trip(obj)
        assert copy == obj and type(copy) is type(obj)


def test_ordinary_arrays_are_copied_at_the_put(ctx):
    queue = ctx.Queue()
    for side in 4, 400:
        base = np.arange(side * side).reshape(side, side)
        frozen = base.view()
        frozen.flags.writeable = False
        arrays = [base, base.T, base[::2, ::-1], base[:0], base.view("M8[s]"), frozen,
                  np.array([None, "a"]), np.ma.masked_less(base, 3)]
        expected = [array.copy() for array in arrays]
        queue.put(arrays)
        base[:] = -1
        for got, wanted in zip(queue.get(), expected, strict=True):
            assert type(got) is type(wanted) and got.dtype == wanted.dtype
            assert np.array_equal(got, wanted) and got.flags.writeable


def test_pool_arrays_and_their_slices_are_shared(trip, pool):
    base = poolmem.empty((6, 8), "i8")
    frozen = np.broadcast_to(base[0], (3, 8))
    slices = base[2:], base[::-2, 1::3], base[1, 1, ...]
    for view in base, base.T, base.view("M8[s]"), frozen, *slices:
        got = trip({"x": view})["x"]
        assert got.__array_interface__ == view.__array_interface__
    assert trip(poolmem.empty((0, 3))).shape == (0, 3)
    buffer = pool.alloc(3)
    assert trip(buffer).offset == buffer.offset
    assert trip(pickle.PickleBuffer(base[1])) in pool


def test_another_pools_array_is_copied(trip):
    array = poolmem.Pool(budget="4M").empty(MIB, "u1")
    array[:] = 3
    copy = trip(array)
    array[:] = 4
    assert (copy == 3).all()


def test_a_received_copy_is_copied_when_sent_on(trip, pool):
    received = trip(np.zeros(MIB, "u1"))
    assert received in pool
    forwarded = trip(received)
    received[:] = 1
    assert not forwarded.any()


def test_a_received_copy_is_copied_by_a_fork(trip, ctx):
    arrays = [trip(np.zeros(MIB, "u1"))]
    ours, theirs = ctx.Pipe()

    def child():
        theirs.recv()
        assert not arrays[0].any()
        arrays[0][:] = 2
        # The address must show the pool again, for whatever is allocated there next.
        address = arrays.pop().ctypes.data
        assert is_shared_mapping(address)

    process = started(ctx, child)
    arrays[0][:] = 1
    ours.send(None)
    assert finishes(process) and (arrays.pop() == 1).all()


def test_one_array_does_not_keep_its_message(trip, pool):
    kept = trip([np.zeros(4 * MIB, "u1"), np.zeros(MIB, "u1"), np.zeros(3)])[1:]
    assert len(kept) == 2 and pool.stats().used_bytes == MIB


def test_parts_that_fit_only_together(trip):
    arrays = [np.full(MIB + 1, i, "u1") for i in range(31)]
    assert all((array == i).all() for i, array in enumerate(trip(arrays)))


def test_connections_and_channels_can_be_sent(trip, ctx, pool):
    reader, writer = ctx.Pipe(False)
    trip(writer).send("through")
    assert reader.recv() == "through"
    receiver, sender = pool.channel()
    trip(sender).send(trip(pool).alloc(1), 4)
    assert receiver.recv().tag == 4
