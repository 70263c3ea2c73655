# SPDX-License-Identifier: GPL-2.0-only
"""Times the Python package beside the standard ways to move data between two processes."""

import argparse
import importlib
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.shared_memory import SharedMemory
from typing import Any

import numpy as np
import poolmem

MIB = 1 << 20
STANDARD = multiprocessing.get_context("fork")
WARM_UP = 4  # items, enough to fill a queue and touch the memory that it goes on to reuse

# Gives the numbers of that many items, as they arrive.
Contender = Callable[[int], Iterator[int]]


def through_queue(
    context: Any, depth: int, make: Callable[[int], Any], read: Callable[[Any], int], count: int
) -> Iterator[int]:
    queue = context.Queue(depth)

    def produce() -> None:
        for number in range(count):
            queue.put(make(number))

    producer = context.Process(target=produce)
    producer.start()
    for _ in range(count):
        yield read(queue.get())
    producer.join()


def filled(empty: Callable[..., Any], size: int, number: int) -> Any:
    array = empty(size // 8, np.int64)
    array.fill(number)
    return array


def read_pages(array: Any) -> int:
    return int(array.reshape(-1)[::512].max())


def fill_segment(size: int, number: int) -> str:
    segment = SharedMemory(create=True, size=size)
    filled(partial(np.ndarray, buffer=segment.buf), size, number)
    segment.close()
    return segment.name


def read_segment(name: str) -> int:
    segment = SharedMemory(name)
    number = read_pages(np.frombuffer(segment.buf, np.int64))
    segment.close()
    segment.unlink()
    return number


class Samples:
    """Eight make a batch, which DataLoader stacks."""

    def __init__(self, size: int, batches: int) -> None:
        self.sample = importlib.import_module("torch").zeros(size // 64, dtype=int)
        self.batches = batches

    def __len__(self) -> int:
        return 8 * self.batches

    def __getitem__(self, index: int) -> Any:
        self.sample[0] = index // 8
        return self.sample


def through_loader(context: Any, size: int, count: int) -> Iterator[int]:
    loader = importlib.import_module("torch.utils.data").DataLoader
    for batch in loader(Samples(size, count), 8, num_workers=1, multiprocessing_context=context):
        yield read_pages(batch.numpy())


def seconds_each(contender: Contender, count: int) -> float:
    """Also checks what arrives. Starting and ending the producer are not timed."""
    times = []
    for expected, number in enumerate(contender(WARM_UP + count)):
        if number != expected:
            raise SystemExit(f"item {expected} arrived as {number}")
        if expected in (WARM_UP - 1, WARM_UP + count - 1):
            times.append(time.perf_counter())
    return (times[1] - times[0]) / count


def compare(title: str, contenders: dict[str, Contender], count: int, rounds: int) -> None:
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            times[name].append(1000 * seconds_each(contender, count))
    for name, each in times.items():
        spread = f"{min(each):.3f} to {max(each):.3f}"
        print(f"| {title} | {name} | {statistics.median(each):.3f} | {spread} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--mib", type=int, nargs="*", default=[1, 4, 16, 64], help="batch sizes")
    parser.add_argument("--no-torch", action="store_true", help="leave DataLoader out")
    options = parser.parse_args()
    ours = poolmem.get_context("fork")
    resource_tracker.ensure_running()

    if os.environ.get("POOLMEM_TEST_VM"):
        print("In a guest: emulated, unless the host has KVM.\n")
    print("| Item | Through | Median ms | Range |\n|---|---|---:|---:|")
    small = 0, lambda number: (number, "label", {"x": 1.5}), lambda item: item[0]
    contenders: dict[str, Contender] = {
        "Queue": partial(through_queue, STANDARD, *small),
        "poolmem": partial(through_queue, ours, *small),
    }
    compare("small", contenders, 2000, options.rounds)
    for mib in options.mib:
        size = mib * MIB
        ordinary = 2, partial(filled, np.empty, size), read_pages
        pooled = 2, partial(filled, poolmem.empty, size), read_pages
        segments = 2, partial(fill_segment, size), read_segment
        contenders = {
            "Queue": partial(through_queue, STANDARD, *ordinary),
            "shared_memory": partial(through_queue, STANDARD, *segments),
            "poolmem, numpy.empty": partial(through_queue, ours, *ordinary),
            "poolmem, poolmem.empty": partial(through_queue, ours, *pooled),
        }
        if not options.no_torch:
            contenders["DataLoader"] = partial(through_loader, STANDARD, size)
            contenders["DataLoader, poolmem"] = partial(through_loader, ours, size)
        compare(f"{mib} MiB", contenders, max(4, 64 // mib), options.rounds)


if __name__ == "__main__":
    main()
