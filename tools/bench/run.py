#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Runs the benchmark programs, and prints their figures and ratios as Markdown tables."""

import argparse
import contextlib
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

sys.dont_write_bytecode = True
import chart  # noqa: E402

Figures = dict[str, float]

MAIN = ["256 B", "8 KiB", "64 KiB", "1 MiB", "16 B-32 KiB", "32 KiB-4 MiB"]
MALLOCS = ["glibc", "jemalloc", "mimalloc", "tcmalloc"]
DMA_HEAP = "/dev/dma_heap/system"
ROUNDS = 3


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def table(title: str, header: list[str], rows: list[list[str]]) -> None:
    widths = [max(len(row[i]) for row in [header, *rows]) for i in range(len(header))]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    print(f"\n{title}\n")
    for row in [header, rule, *rows]:
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        print("| " + " | ".join(cells) + " |", flush=True)


def side_by_side(title: str, results: dict[str, Figures], names: list[str]) -> None:
    table(title, ["", *results],
          [[name, *(number(peer[name]) for peer in results.values())] for name in names])


def as_rows(figures: Figures) -> dict[str, Figures]:
    """Each figure's name is its row, a bar and its column."""
    rows: dict[str, Figures] = {}
    for key, value in figures.items():
        name, column = key.split("|")
        rows.setdefault(name, {})[column] = value
    return rows


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.programs = options.build / "bench"
        self.hosted = options.setting == "hosted"
        self.verdicts: list[list[str]] = []
        cpu = Path("/proc/cpuinfo").read_text()
        self.emulated = not self.hosted and ("QEMU TCG" in cpu or "QEMU Virtual" in cpu)
        self.label = "Hosted" if self.hosted else "Module, emulated" if self.emulated else "Module"

    def run(self, *command: str, **variables: str) -> Figures:
        environment = os.environ | variables
        environment["PATH"] = f"{self.programs}:{environment['PATH']}"
        if self.hosted:
            environment["LD_LIBRARY_PATH"] = str(self.options.build / "hosted")
        output = subprocess.run(command, env=environment, check=True, text=True,
                                stdout=subprocess.PIPE).stdout
        return {name: float(value) for name, value in
                (line.split("\t") for line in output.splitlines())}

    def compare(self, peers: dict[str, Callable[[], Figures]], rounds: int) -> dict[str, Figures]:
        """The peers take turns, so that a slow spell of the machine falls on all of them."""
        runs = [{peer: run() for peer, run in peers.items()} for _ in range(rounds)]
        return {peer: {name: statistics.median(run[peer][name] for run in runs)
                       for name in runs[0][peer]} for peer in peers}

    def judge(self, what: str, ratio: float, least: float = 0, most: float = float("inf")) -> None:
        target = f">= {least}" if least else f"<= {most}"
        self.verdicts.append([what, number(ratio), target,
                              "met" if least <= ratio <= most else "MISSED"])

    def allocation(self) -> None:
        seed = self.options.seed
        peers = {name: lambda name=name: self.run(f"allocation-{name}", seed)
                 for name in ["poolmem", *MALLOCS]}
        results = self.compare(peers, ROUNDS)
        ours = results["poolmem"]
        others = [name for name in ours if name not in MAIN and not name.endswith(" size")]
        everyone = results | {
            "Boost": self.run("allocation-boost", seed, *MAIN),
            "Netty": self.run("java", "-cp", f"{self.programs}:{self.options.jars}", "Netty", seed),
        }
        side_by_side(f"{self.label}: ns for an allocation, a one-byte write and a free",
                     everyone, MAIN)
        side_by_side(f"{self.label}: other workloads, ns; seed {seed} chose "
                     f"{ours['small size']:,.0f} and {ours['large size']:,.0f} bytes",
                     results, others)
        if self.options.chart:
            self.options.chart.write_text(chart.draw(everyone, MAIN))

        del everyone["poolmem"]
        for peer, theirs in everyone.items():
            self.judge(f"speed over {peer}, geometric mean",
                       statistics.geometric_mean(theirs[name] / ours[name] for name in MAIN),
                       2 if peer in MALLOCS else 10)
        for name in MAIN + [name for name in others if name.startswith(("burst", "across"))]:
            best = min((peer for peer in everyone if name in everyone[peer]),
                       key=lambda peer: everyone[peer][name])
            self.judge(f"{name}: speed over the fastest peer, {best}",
                       everyone[best][name] / ours[name], 1)
        self.judge("two threads' throughput over one's", ours["256 B"] / ours["two threads"], 1.8)

    @contextlib.contextmanager
    def iceoryx_daemon(self) -> Iterator[None]:
        with subprocess.Popen(["iox-roudi", "-l", "error", "-m", "off"],
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as daemon:
            try:
                while daemon.poll() is None and not Path("/tmp/roudi").exists():
                    time.sleep(0.05)
                yield
            finally:
                daemon.terminate()

    def handoff(self) -> None:
        sides = ["threads"] if self.hosted else []
        with self.iceoryx_daemon():
            results = self.compare({
                "poolmem": lambda: self.run("handoff-poolmem", "latency", *sides),
                "iceoryx": lambda: self.run("handoff-iceoryx", "latency"),
            }, ROUNDS)
        ours, theirs = results.values()
        side_by_side(f"{self.label}: hand-off of 256 bytes, ns one way or for each of a stream",
                     results, list(ours))
        if not self.hosted:
            for name, least in ("polling p50", 2), ("blocking p50", 1), ("batched", 5):
                self.judge(f"hand-off, {name}: speed over iceoryx",
                           theirs[name] / ours[name], least)

    def cycle(self) -> None:
        peers = {"poolmem": lambda: self.run("handoff-poolmem", "cycle"),
                 "memfd": lambda: self.run("handoff-descriptor", "cycle")}
        if os.access(DMA_HEAP, os.R_OK):
            peers["dma-heap"] = lambda: self.run("handoff-descriptor", "cycle", DMA_HEAP=DMA_HEAP)
        else:
            print(f"\ndma-heap is skipped: {DMA_HEAP} cannot be opened.")
        results = self.compare(peers, ROUNDS)
        side_by_side(f"{self.label}: ns to get a buffer, touch each page, hand it to another "
                     "process, read each page and release it", results, list(results["poolmem"]))
        for name, ours in results.pop("poolmem").items():
            self.judge(f"cycle of {name}: speed over the faster of {' and '.join(results)}",
                       min(peer[name] for peer in results.values()) / ours, 20)

    def footprint(self) -> None:
        for name, ratio in self.run("footprint", self.options.seed).items():
            self.judge(f"footprint over requested bytes, {name}", ratio, most=1.3)

    def scaling(self) -> None:
        figures = self.compare({"": lambda: self.run("scaling", self.options.seed,
                                                     str(self.options.build / "poolmemctl"))},
                               ROUNDS)[""]
        rows = as_rows(figures)
        scenes = list(next(iter(rows.values())))
        table(f"{self.label}: ns for each operation, and its growth (the target is 1.5 at most)",
              ["", *scenes, "by size", "by clients"],
              [[name, *map(number, row.values()),
                *(number(row[scene] / row[scenes[0]]) for scene in scenes[1:])]
               for name, row in rows.items()])

    def reports(self) -> None:
        rows = as_rows(self.run("report", self.options.seed))
        table(f"{self.label}: ms for a report with retained sizes, while a thread allocates",
              ["", *next(iter(rows.values()))],
              [[name, *map(number, row.values())] for name, row in rows.items()])

    def segments(self) -> None:
        print("\nNative: checked segments beside raw pointers\n", flush=True)
        subprocess.run([self.programs / "segment"], check=True)

    def choices(self) -> list[Callable[[], None]]:
        if self.hosted:
            return [self.allocation, self.handoff, self.segments]
        in_module = [self.handoff, self.cycle, self.footprint, self.scaling, self.reports]
        return in_module if self.emulated else [self.allocation, *in_module]


def main() -> None:
    known = ["allocation", "handoff", "cycle", "footprint", "scaling", "reports", "segments"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=lambda text: str(int(text, 0)), default="1")
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--jars", required=True, help="Netty's class path")
    parser.add_argument("--chart", type=Path, help="where to draw the allocation figures")
    parser.add_argument("setting", choices=["hosted", "module"])
    parser.add_argument("only", nargs="*", help=f"any of: {' '.join(known)}")
    options = parser.parse_args()
    if unknown := set(options.only) - set(known):
        parser.error(f"no such benchmark: {' '.join(unknown)}")

    bench = Bench(options)
    for benchmark in bench.choices():
        if not options.only or benchmark.__name__ in options.only:
            benchmark()
    if bench.verdicts:
        table(f"{bench.label}: targets", ["", "ratio", "target", ""], bench.verdicts)


if __name__ == "__main__":
    main()
