#!/usr/bin/python3 -B
# SPDX-License-Identifier: GPL-2.0-only
"""Runs the benchmark programs, and prints their figures and ratios as Markdown tables."""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from runner.allocation import allocation
from runner.handoff import handoff
from runner.messaging import messaging
from runner.others import cycle, footprint, reports, scaling, segments
from runner.setting import Setting

Benchmark = Callable[[Setting], None]

HOSTED: list[Benchmark] = [allocation, handoff, messaging, segments]
EMULATED: list[Benchmark] = [handoff, cycle, footprint, scaling, reports]
NATIVE: list[Benchmark] = [allocation, messaging, *EMULATED]


def positive(text: str) -> int:
    if (value := int(text)) < 1:
        raise ValueError(text)
    return value


def integer(text: str) -> int:
    return int(text, 0)


def main() -> None:
    known = sorted({benchmark.__name__ for benchmark in HOSTED + NATIVE})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=integer, default=1)
    parser.add_argument("--seeds", type=positive, default=5, help="how many, for allocation")
    parser.add_argument("--rounds", type=positive, help="how often the peers take turns")
    parser.add_argument("--match", default="",
                        help="only the allocation, hand-off and messaging rows that contain this")
    parser.add_argument("--verbose", action="store_true", help="show each command")
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--jars", required=True, help="Netty's class path")
    parser.add_argument("--chart", type=Path, help="where to draw the allocation figures")
    parser.add_argument("setting", choices=["hosted", "module"])
    parser.add_argument("only", nargs="*", help=f"any of: {' '.join(known)}")
    options = vars(parser.parse_args())
    only = options.pop("only")
    if unknown := set(only) - set(known):
        parser.error(f"no such benchmark: {' '.join(unknown)}")

    setting = Setting(hosted=options.pop("setting") == "hosted", **options)
    try:
        for benchmark in HOSTED if setting.hosted else EMULATED if setting.emulated else NATIVE:
            if not only or benchmark.__name__ in only:
                benchmark(setting)
    except subprocess.CalledProcessError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
