# SPDX-License-Identifier: GPL-2.0-only
"""The benchmarks that only collect one program's figures, or a few programs' medians."""

import os
import statistics
import subprocess
from collections.abc import Callable, Mapping
from functools import partial

from .setting import Setting, in_turn
from .tables import Figures, Verdicts, number, table

DMA_HEAP = "/dev/dma_heap/system"
CYCLE_SIZES = {"4 KiB": 4096, "64 KiB": 65536, "3 MB": 3_000_000, "38 MB": 38_000_000}
ROUNDS = 3


def medians(setting: Setting, peers: Mapping[str, Callable[[], Figures]]) -> dict[str, Figures]:
    runs = [{peer: peers[peer]() for peer in order}
            for order in in_turn(list(peers), setting.rounds or ROUNDS)]
    return {peer: {name: statistics.median(run[peer][name] for run in runs)
                   for name in runs[0][peer]} for peer in peers}


def as_rows(figures: Figures) -> dict[str, Figures]:
    """Each figure's name is its row, a bar and its column."""
    rows: dict[str, Figures] = {}
    for key, value in figures.items():
        name, column = key.split("|")
        rows.setdefault(name, {})[column] = value
    return rows


def show_rows(title: str, rows: dict[str, Figures]) -> None:
    table(title, ["", *next(iter(rows.values()))],
          [[name, *map(number, row.values())] for name, row in rows.items()])


def cycle(setting: Setting) -> None:
    def run(transport: str, **variables: str) -> Figures:
        return {name: setting.run(f"handoff-{transport}", "processes", "cycle", size, size, 1,
                                  setting.seed, **variables)["each"]
                for name, size in CYCLE_SIZES.items()}

    peers: dict[str, Callable[[], Figures]] = {"poolmem": partial(run, "poolmem"),
                                               "memfd": partial(run, "descriptor")}
    if os.access(DMA_HEAP, os.R_OK):
        peers["dma-heap"] = partial(run, "descriptor", DMA_HEAP=DMA_HEAP)
    else:
        print(f"\ndma-heap is skipped: {DMA_HEAP} cannot be opened.")
    results = medians(setting, peers)
    show_rows(f"{setting.label}: ns to get a buffer, touch each page, hand it to another process, "
              "read each page and release it",
              {name: {peer: results[peer][name] for peer in peers} for name in CYCLE_SIZES})
    verdicts = Verdicts()
    for name, ours in results.pop("poolmem").items():
        verdicts.add(f"{name}: speed over the faster of {' and '.join(results)}",
                     min(peer[name] for peer in results.values()) / ours, 20)
    verdicts.show(f"{setting.label}: cycle targets")


def footprint(setting: Setting) -> None:
    verdicts = Verdicts()
    for name, ratio in setting.run("footprint", setting.seed).items():
        verdicts.add(name, ratio, most=1.3)
    verdicts.show(f"{setting.label}: footprint over requested bytes")


def scaling(setting: Setting) -> None:
    run = partial(setting.run, "scaling", setting.seed, setting.build / "poolmemctl")
    rows = as_rows(medians(setting, {"poolmem": run})["poolmem"])
    for row in rows.values():
        base, larger, busier = row.values()
        row |= {"by size": larger / base, "by clients": busier / base}
    show_rows(f"{setting.label}: ns for each operation, and its growth (the target is 1.5 at most)",
              rows)


def reports(setting: Setting) -> None:
    show_rows(f"{setting.label}: ms for a report with retained sizes, while a thread allocates",
              as_rows(setting.run("report", setting.seed)))


def segments(setting: Setting) -> None:
    print("\nNative: checked segments beside raw pointers\n", flush=True)
    subprocess.run([setting.program("segment")], check=True)
