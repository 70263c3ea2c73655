# SPDX-License-Identifier: GPL-2.0-only
"""Channels, from threads and from asyncio."""

import asyncio
import os
import threading

import poolmem
import pytest
from helpers import until


def test_a_send_moves_or_keeps(pool):
    receiver, sender = pool.channel()
    buffer = pool.alloc(5)
    buffer[:] = b"hello"
    with sender:
        sender.send(buffer, 2**64 - 1, length=4, keep=True)
        sender.send(buffer)
    assert buffer.closed and sender.closed
    assert [(bytes(b), tag) for b, tag in receiver] == [(b"hell", 2**64 - 1), (b"hello", 0)]
    with pytest.raises(EOFError):
        receiver.recv()


def test_a_failed_send_changes_nothing(pool):
    receiver, sender = pool.channel(depth=1)
    with pytest.raises(TimeoutError):
        receiver.recv(0.01)
    sender.send(pool.alloc(1))
    buffer = pool.alloc(1)
    for error, options in [
        (TimeoutError, {"timeout": 0}),
        (TimeoutError, {"timeout": 0.01}),
        (ValueError, {"length": 2}),
        (ValueError, {"tag": -1}),
    ]:
        with pytest.raises(error):
            sender.send(buffer, **options)
    with pytest.raises(TypeError, match="not bytes"):
        sender.send(b"x")
    with pytest.raises(ValueError, match="another Pool"):
        sender.send(poolmem.Pool(budget="1M").alloc(1))
    with pytest.raises(TimeoutError):
        sender.drain(0.01)
    receiver.close()
    with pytest.raises(BrokenPipeError):
        sender.send(buffer)
    assert not buffer.closed


def test_named_channels(pool):
    with pytest.raises(FileNotFoundError, match="latest"):
        pool.receiver("latest", existing=True)
    with pytest.raises(ValueError, match="depth"):
        pool.sender("latest", depth=0)
    with pool.sender("latest", depth=1, drop_oldest=True) as sender:
        for tag in range(3):
            sender.send(pool.alloc(1), tag)
    assert [message.tag for message in pool.receiver("latest")] == [2]


def test_waits_release_the_gil(pool):
    receiver, sender = pool.channel()
    hog = pool.alloc("32M")
    thread = threading.Thread(target=lambda: sender.send(pool.alloc(1, timeout=None), 5))
    thread.start()
    until(lambda: pool.stats().waiters)
    threading.Timer(0.01, hog.close).start()
    assert receiver.recv().tag == 5
    thread.join()


def test_asyncio(pool):
    receiver, sender = pool.channel(depth=1)

    async def produce():
        with sender:
            for tag in range(20):
                await sender.send_async(pool.alloc(1), tag)

    async def consume():
        return [message.tag async for message in receiver]

    async def main():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(receiver.recv_async(), 0.01)
        first, second, _ = await asyncio.gather(consume(), consume(), produce())
        assert sorted(first + second) == list(range(20))

    asyncio.run(main())


def test_close_ends_a_tasks_wait(pool):
    async def main():
        before = len(os.listdir("/proc/self/fd"))
        receiver, sender = pool.channel()
        task = asyncio.create_task(receiver.recv_async())
        await asyncio.sleep(0)
        receiver.close()
        with pytest.raises(OSError, match="closed"):
            await task
        sender.close()
        assert len(os.listdir("/proc/self/fd")) == before

    asyncio.run(main())


def test_broadcast_with_history_and_a_signal(pool):
    sender = pool.sender("news", broadcast=True, history=2, type="text")
    early = pool.receiver("news", depth=1, drop_oldest=True, max_bytes="1M")
    buffer = pool.alloc(4)
    buffer[:] = b"news"
    sender.send(buffer, 1)
    sender.signal(2)
    late = pool.receiver("news")
    assert early.status() == (1, 2, 1, 1)
    assert early.recv(0) == (None, 2)
    assert bytes(late.recv(0).buffer) == b"news"
    with pytest.raises(OSError, match="wrong type"):
        pool.receiver("news", type="image")
