# SPDX-License-Identifier: GPL-2.0-only
"""Queues, pipes and worker pools, between processes."""

import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from queue import Empty, Full

import numpy as np
import poolmem
import pytest
from helpers import MIB, die, finishes, is_asleep, shout, started, until, use_everything

METHODS = ["fork", "spawn", "forkserver"]


def text(pool, content):
    buffer = pool.alloc(len(content))
    buffer[:] = content
    return buffer


@pytest.mark.parametrize("method", METHODS)
def test_each_carrier_and_then_a_kill(pool, method):
    ctx = poolmem.get_context(method)
    tasks, simple, results = ctx.JoinableQueue(), ctx.SimpleQueue(), ctx.Queue()
    ours, theirs = ctx.Pipe()
    argument, task = text(pool, b"argument"), text(pool, b"task")
    process = started(ctx, use_everything, argument, tasks, simple, theirs, results)
    theirs.close()
    tasks.put(task)
    simple.put("simple")
    ours.send("pipe")
    echo, own = ours.recv()
    tasks.join()
    assert (bytes(argument), bytes(task), echo) == (b"ARGUMENT", b"TASK", "pipe")
    assert (results.get().offset, results.get()) == (task.offset, "simple")
    assert own in pool
    own.close()
    assert pool.stats().used_bytes > MIB
    ours.send("die")
    with pytest.raises(EOFError):
        ours.recv()
    process.join()
    until(lambda: pool.stats().used_bytes < MIB)


@pytest.mark.parametrize("method", METHODS)
def test_pool_and_executor(pool, method):
    ctx = poolmem.get_context(method)
    buffers = [text(pool, b"a"), text(pool, b"b")]
    with ctx.Pool(1) as workers, ProcessPoolExecutor(1, mp_context=ctx) as executor:
        future = executor.submit(bytes, MIB)
        assert [b.offset for b in workers.map(shout, buffers)] == [b.offset for b in buffers]
        assert future.result() == bytes(MIB)
        with pytest.raises(BrokenProcessPool):
            executor.submit(die).result()
    assert list(map(bytes, buffers)) == [b"A", b"B"]


def test_a_map_of_more_than_the_budget(ctx):
    with ctx.Pool(2) as workers:
        results = workers.map(np.negative, [np.full(2 * MIB, i, "i1") for i in range(24)], 1)
    assert [(r[0], r[-1]) for r in results] == [(-i, -i) for i in range(24)]


def test_tasks_leave_room_for_results(ctx):
    tasks, results = ctx.Queue(), ctx.Queue()

    def work():
        for task in iter(tasks.get, None):
            results.put(task)

    def feed():
        for i in range(40):
            tasks.put(bytes([i]) * MIB)
        tasks.put(None)

    feeder = started(ctx, feed)
    until(lambda: tasks.qsize() >= 20 and is_asleep(feeder))
    worker = started(ctx, work)
    assert [results.get()[-1] for _ in range(40)] == list(range(40))
    assert finishes(feeder) and finishes(worker)


def test_workers_end_although_the_pool_is_full(ctx, pool):
    with ctx.Pool(1) as workers:
        hogs = []
        for size in MIB, 4096, 16:
            with pytest.raises(MemoryError):
                while True:
                    hogs.append(pool.alloc(size))
        result = workers.apply_async(len, [bytes(4096)])
        until(lambda: pool.stats().waiters)
    assert not result.ready()


def test_what_can_never_fit_raises_at_once(ctx):
    queue, (_, connection) = ctx.Queue(), ctx.Pipe()
    for send in queue.put, queue.put_nowait, connection.send, ctx.SimpleQueue().put:
        send("earlier")
        for obj in np.empty(33 * MIB, "u1"), bytes(33 * MIB):
            with pytest.raises(MemoryError, match="budget"):
                send(obj)
    assert queue.qsize() == 2


def test_a_full_pool_holds_the_sender_back(ctx, pool):
    queue, hog = ctx.Queue(), pool.alloc("32M")
    with pytest.raises(Full):
        queue.put_nowait(1)
    thread = threading.Thread(target=queue.put, args=[np.ones(MIB, "u1")])
    thread.start()
    until(lambda: pool.stats().waiters)
    hog.close()
    assert queue.get().all()
    thread.join()


@pytest.mark.parametrize("kind", ["Queue", "JoinableQueue"])
def test_maxsize(ctx, kind):
    queue = getattr(ctx, kind)(2)
    with pytest.raises(Empty):
        queue.get(timeout=0.01)
    queue.put(1)
    assert not queue.full() and not queue.empty()
    queue.put(2)
    with pytest.raises(Full):
        queue.put(3, timeout=0.01)
    assert (queue.full(), queue.qsize(), queue.get(), queue.get_nowait()) == (True, 2, 1, 2)
    if kind == "JoinableQueue":
        queue.task_done()
        threading.Timer(0.01, queue.task_done).start()
        queue.join()
        with pytest.raises(ValueError, match="too many"):
            queue.task_done()
    queue.close()
    with pytest.raises(ValueError, match="closed"):
        queue.put(1)


@pytest.mark.parametrize("maxsize", [0, 100_000])
def test_a_queue_outgrows_its_channel(ctx, monkeypatch, maxsize):
    monkeypatch.setattr("poolmem._queues.DEPTH", 4)
    queue, done = ctx.Queue(maxsize), ctx.Event()
    queue.put(0)

    def child():
        for i in range(1, 50):
            queue.put(i)
        assert queue.qsize() == 50
        done.set()

    process = started(ctx, child)
    done.wait()
    assert [queue.get() for _ in range(50)] == list(range(50))
    assert finishes(process)


def test_an_abandoned_queue_frees_its_contents(ctx, pool, monkeypatch):
    monkeypatch.setattr("poolmem._queues.DEPTH", 2)
    queue = ctx.Queue()
    for _ in range(4):
        queue.put([poolmem.empty(MIB, "u1"), np.zeros(MIB, "u1")])
    assert pool.stats().used_bytes > 8 * MIB
    del queue
    until(lambda: pool.stats().used_bytes == 0)


def test_killed_workers_leave_no_lock(ctx):
    tasks, full = ctx.JoinableQueue(), ctx.JoinableQueue(1)
    full.put("first")
    for wait in tasks.get, full.join, lambda: full.put(np.ones(MIB, "u1")):
        process = started(ctx, wait)
        until(lambda process=process: is_asleep(process))
        process.kill()
        process.join()
    tasks.put("task")
    assert (tasks.get(), full.get(), full.empty()) == ("task", "first", True)
    full.task_done()
    full.join()


def test_ctrl_c_ends_every_wait(ctx, pool, tmp_path):
    idle, full, (end, _peer) = ctx.Queue(), ctx.JoinableQueue(1), ctx.Pipe()
    (receiver, _sender), (_receiver, sender) = pool.channel(), pool.channel(depth=1)
    full.put(1)
    end.send(1)
    hog = pool.alloc("20M")
    sender.send(hog, keep=True)
    waits = [
        idle.get, full.join, end.recv, receiver.recv, sender.drain, ctx.SimpleQueue().get,
        lambda: full.put(2),
        lambda: full.put(bytes(8 * MIB)),
        lambda: idle.put(bytes(16 * MIB)),
        lambda: end.poll(None),
        lambda: end.send(bytes(MIB)),
        lambda: sender.send(hog),
        lambda: poolmem.empty(16 * MIB, "u1"),
        lambda: poolmem.Pool(tmp_path / "absent", timeout=None),
    ]

    def interrupt(*_):
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise KeyboardInterrupt

    # Repeated, since Python misses a signal that comes just before any system call.
    earlier = signal.signal(signal.SIGALRM, interrupt)
    for wait in waits:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.1, 0.5)
            wait()
    signal.signal(signal.SIGALRM, earlier)
    assert idle.empty() and full.qsize() == 1


def test_bytes_through_a_pipe(ctx):
    reader, writer = ctx.Pipe(duplex=False)
    target = bytearray(4)
    for data in b"", b"abc", b"long":
        writer.send_bytes(data)
    assert (reader.recv_bytes(), reader.recv_bytes_into(target, 1)) == (b"", 3)
    assert target == b"\0abc"
    with pytest.raises(OSError, match="read-only"):
        reader.send(1)
    with pytest.raises(OSError, match="bad message length"):
        reader.recv_bytes(3)
    with pytest.raises(BrokenPipeError):
        writer.send(1)
