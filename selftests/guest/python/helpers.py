# SPDX-License-Identifier: GPL-2.0-only
"""What the tests share. Spawned children import it, so it must import nothing slow."""

import os
import signal
import time

MIB = 1 << 20
PATIENCE = int(os.environ.get("PATIENCE", 120))  # seconds after which a wait counts as a hang


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def started(ctx, target, *args):
    process = ctx.Process(target=target, args=args)
    process.start()
    return process


def finishes(process):
    process.join(PATIENCE)
    return process.exitcode == 0


def is_asleep(process):
    with open(f"/proc/{process.pid}/stat") as stat:
        return stat.read().rpartition(") ")[2][0] == "S"


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def shout(buffer):
    buffer[:] = bytes(buffer).upper()
    return buffer


def use_everything(argument, tasks, simple, connection, results):
    import poolmem

    shout(argument)
    results.put(shout(tasks.get()))
    tasks.task_done()
    results.put(simple.get())
    own = poolmem.default_pool().alloc(MIB)
    connection.send((connection.recv(), own))
    connection.recv()
    die()
