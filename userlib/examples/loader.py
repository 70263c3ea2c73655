#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""Forked workers hand NumPy arrays to their parent with no copy. One is killed on the way."""

import ctypes as c
import os
import signal
import sys
from typing import Any, Callable

import numpy as np
from numpy.typing import NDArray

WORKERS, BATCHES, SHAPE = 3, 4, (64, 1024)
BATCH_BYTES = SHAPE[0] * SHAPE[1] * c.sizeof(c.c_float)
library = c.CDLL("libpoolmem.so.0", use_errno=True)


class Message(c.Structure):
    _fields_ = [("buffer", c.c_void_p), ("length", c.c_size_t), ("tag", c.c_uint64)]


class Stats(c.Structure):
    _fields_ = [("used_bytes", c.c_uint64), ("others", c.c_uint64 * 31)]


def bind(name: str, result: type, *arguments: type) -> Callable[..., int]:
    def check(value: int | None, *_: Any) -> int:
        if value is None or value == -1:
            raise OSError(c.get_errno(), f"{name}: {os.strerror(c.get_errno())}")
        return value

    function = library[name]
    function.restype, function.argtypes = result, arguments
    # The stubs of ctypes do not know that simple results arrive as Python values.
    function.errcheck = check  # type: ignore[assignment]
    return function


P = c.c_void_p
open_pool = bind("poolmem_open", P, c.c_char_p, c.c_int, P)
channel_pair = bind("poolmem_channel_pair", c.c_int, P, P, c.c_int, P)
alloc = bind("poolmem_alloc", P, P, c.c_size_t)
free = bind("poolmem_free", c.c_int, P, P)
send = bind("poolmem_send", c.c_ssize_t, P, c.c_int, P, c.c_size_t, c.c_int)
recv = bind("poolmem_recv", c.c_ssize_t, P, c.c_int, P, c.c_size_t, c.c_int)
get_stats = bind("poolmem_get_stats", c.c_int, P, P)


def as_array(buffer: int) -> NDArray[np.float32]:
    """A view of the pool's memory, to use only while the buffer is held."""
    return np.ctypeslib.as_array(c.cast(buffer, c.POINTER(c.c_float)), SHAPE)


def work(pool: int, channel: int, worker: int) -> None:
    for batch in range(worker * BATCHES, (worker + 1) * BATCHES):
        buffer = alloc(pool, BATCH_BYTES)
        as_array(buffer).fill(batch)
        if batch == 2:  # as the OOM killer might, with a buffer in hand
            os.kill(os.getpid(), signal.SIGKILL)
        send(pool, channel, c.byref(Message(buffer, BATCH_BYTES, batch)), 1, 0)


def main() -> None:
    pool = open_pool(None, os.O_RDWR, None)
    ends = (c.c_int * 2)()
    channel_pair(pool, ends, 0, None)
    for worker in range(WORKERS):
        if os.fork() == 0:
            work(pool, ends[1], worker)
            sys.exit()
    os.close(ends[1])

    message, means = Message(), []
    while recv(pool, ends[0], c.byref(message), 1, 0):
        means.append(round(as_array(message.buffer).mean()))
        free(pool, message.buffer)

    killed = sum(os.WIFSIGNALED(os.wait()[1]) for _ in range(WORKERS))
    stats = Stats()
    get_stats(pool, c.byref(stats))
    print("batches:", *sorted(means))
    print(f"workers killed: {killed}, bytes in use: {stats.used_bytes}")


if __name__ == "__main__":
    main()
