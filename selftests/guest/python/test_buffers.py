# SPDX-License-Identifier: GPL-2.0-only
"""Pools, buffers and arrays, and their lifetimes."""

import errno
import itertools
import os
import pickle
import subprocess
import sys

import numpy as np
import poolmem
import pytest
from helpers import MIB, finishes, started

VIEWS = [
    memoryview,
    lambda buffer: np.frombuffer(buffer, "u1"),
    lambda buffer: np.ndarray(len(buffer), "u1", buffer),
    np.asarray,
]


def test_sizes_as_people_type_them(pool):
    sizes = {"4M": 4 * MIB, "4 MiB": 4 * MIB, "1.5k": 1536, "2kB": 2048, "7": 7, np.int8(3): 3}
    assert {size: len(pool.alloc(size)) for size in sizes} == sizes
    assert poolmem.Pool(budget="1g").stats().budget_bytes == 1 << 30


def test_bad_input(pool):
    for size in "", "M", "-1", "4 MiBs", "1iB", -1, 2**64:
        with pytest.raises(ValueError, match="size must be"):
            pool.alloc(size)
    with pytest.raises(TypeError):
        pool.alloc(1.5)
    with pytest.raises(ValueError, match="power of two"):
        pool.alloc(1, alignment=48)
    with pytest.raises(ValueError, match="not a number"):
        pool.alloc(1, timeout=float("nan"))
    with pytest.raises(ValueError, match="no held or linked"):
        pool.retain(4096)
    with pytest.raises(TypeError, match="Python objects"):
        poolmem.empty(3, object)
    with pytest.raises(ValueError, match="negative"):
        poolmem.empty((-1, -1))


def test_a_full_pool(pool):
    with pool.alloc("32M"):
        with pytest.raises(MemoryError, match="no room"):
            pool.alloc(1)
        with pytest.raises(TimeoutError):
            pool.alloc(1, timeout=0.01)
    with pytest.raises(MemoryError, match="budget"):
        pool.alloc("33M", timeout=None)


def test_zero_and_alignment(pool):
    pool.alloc(100)[:] = b"x" * 100
    assert bytes(pool.alloc(100, zero=True)) == bytes(100)
    assert np.asarray(pool.alloc(1, alignment="2M")).ctypes.data % (2 * MIB) == 0


@pytest.mark.parametrize("make_view", VIEWS, ids=["memoryview", "frombuffer", "ndarray", "asarray"])
def test_a_view_outlives_all_else(make_view):
    for order in itertools.permutations(["buffer", "pool"]):
        owners = {"pool": poolmem.Pool(budget="1M")}
        witness = poolmem.Pool.accept(owners["pool"].invite())
        owners["buffer"] = owners["pool"].alloc(4096)
        view = make_view(owners["buffer"])
        for name in order:
            owners.pop(name).close()
        view[4095] = 7
        assert (view[4095], witness.stats().used_bytes) == (7, 4096)
        del view
        assert (witness.stats().used_bytes, witness.stats().clients) == (0, 1)


def test_closing_twice_spares_the_next_owner(pool):
    first = pool.alloc(64)
    offset = first.offset
    first[0] = 1
    first.close()
    second = pool.alloc(64)
    assert second.offset == offset
    first.close()
    with pytest.raises(ValueError, match="closed"):
        memoryview(first)
    del first
    assert pool.stats().buffers == 1


def test_a_fork_frees_only_its_own_reference(pool, ctx):
    buffer = pool.alloc(64)

    def child():
        buffer[0] = 9
        buffer.close()

    assert finishes(started(ctx, child))
    assert (buffer[0], pool.stats().buffers) == (9, 1)
    buffer.close()


def test_exit_with_a_view_and_a_waiting_thread(pool):
    program = """if True:
        import os, sys, threading, poolmem

        class Last:
            def __del__(self, write=os.write):
                write(1, self.view)

        pool = poolmem.Pool.accept(int(sys.argv[1]))
        receiver, sender = pool.channel()
        threading.Thread(target=receiver.recv, daemon=True).start()
        sys.last = Last()
        with pool, pool.alloc(4) as buffer:
            sys.last.view = memoryview(buffer)
            buffer[:] = b"last"
    """
    fd = pool.invite()
    output = subprocess.check_output([sys.executable, "-S", "-c", program, str(fd)], pass_fds=[fd])
    os.close(fd)
    assert output == b"last"


def test_a_reader_cannot_write(pool, tmp_path):
    with pytest.raises(FileNotFoundError, match="name"):
        poolmem.Pool(tmp_path / "name")
    writer = poolmem.Pool(tmp_path / "name", create=True, budget="1M")
    with poolmem.Pool(tmp_path / "name", readonly=True) as reader:
        receiver = reader.receiver("c")
        writer.sender("c").send(writer.alloc(8, zero=True))
        buffer = receiver.recv().buffer
        assert reader.readonly and memoryview(buffer).readonly
        assert not any(np.asarray(make_view(buffer)).flags.writeable for make_view in VIEWS)
        with pytest.raises(TypeError):
            buffer[0] = 1
        with pytest.raises(PermissionError):
            reader.alloc(1)


def test_links(pool):
    parent, child = pool.alloc(8), pool.alloc(16)
    child[:5], offset = b"child", child.offset
    parent.link(child)
    child.close()
    assert pool.retain(offset)[:5] == b"child"


def test_empty_is_like_numpys(pool):
    cases = [(5, float), ((2, 3), "i2"), ((), "c8"), (0, "f4"), ((4, 0), "u1"), (3, "U"),
             ([2], "M8[s]"), (2, "(3,)i4"), (2, "i1,f8")]
    for shape, dtype in cases:
        ours, theirs = poolmem.empty(shape, dtype), np.empty(shape, dtype)
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        assert ours in pool and theirs not in pool and ours.flags.writeable


def test_plain_pickle_copies(pool):
    array, buffer = poolmem.empty(MIB, "u1"), pool.alloc(4, zero=True)
    array[:] = 1
    pickles = [pickle.dumps((array, buffer), protocol) for protocol in (2, 4, 5)]
    array[:] = buffer[0] = 2
    for data in pickles:
        copy, content = pickle.loads(data)
        assert copy not in pool and (copy == 1).all() and content == bytes(4)


@pytest.mark.skipif(os.getuid() != 0, reason="changing the user needs root")
def test_no_permission(ctx):
    if os.stat("/dev/poolmem").st_mode & 0o006:
        pytest.skip("the device is open to all")

    def stranger():
        os.setgroups([])
        os.setgid(65534)
        os.setuid(65534)
        assert not poolmem.available()
        with pytest.raises(PermissionError, match="no permission.*group") as caught:
            poolmem.Pool()
        assert caught.value.errno == errno.EACCES

    assert poolmem.available() and finishes(started(ctx, stranger))
