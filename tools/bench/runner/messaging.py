# SPDX-License-Identifier: GPL-2.0-only
"""Broadcast, and request and reply, beside iceoryx2; and how a broadcast's cost grows."""

from functools import partial

from .handoff import Measure, Target, compare
from .others import medians, show_rows
from .setting import Setting
from .tables import Verdicts

COMPARED = [1, 4, 16]
GROWTH = [1, 4, 16, 64, 256]
PARTS = ["send", "receive", "whole"]


def subscribers(count: int) -> str:
    return f"{count} subscriber{'s' if count > 1 else ''}"


def in_turn(count: int) -> Measure:
    return Measure(f"broadcast in turn, {subscribers(count)}", "in-turn", "iceoryx2",
                   dict.fromkeys(PARTS, Target(2)), subscribers=count)


def show_growth(setting: Setting) -> None:
    runs = {subscribers(count): partial(measure.run, setting, "poolmem")
            for count in GROWTH if setting.match in (measure := in_turn(count)).name}
    if len(runs) < len(GROWTH):
        return
    results = medians(setting, runs)
    show_rows(f"{setting.label}: ns for a broadcast in turn: the send, each receive, and all",
              {name: {part: figures[part] for part in PARTS}
               | {"ioctls a delivery": figures["ioctls"] / figures["messages"]}
               for name, figures in results.items()})
    verdicts = Verdicts()
    for count in GROWTH[1:]:
        verdicts.add(f"{subscribers(count)}: cost for each, over that of one",
                     results[subscribers(count)]["whole"] / count
                     / results[subscribers(1)]["whole"], most=1)
    verdicts.show(f"{setting.label}: growth targets")


def messaging(setting: Setting) -> None:
    latency = {"p50": Target(2), "p99": Target()}
    compare(setting, [
        Measure("broadcast, one way, polling", "broadcast", "iceoryx2", latency),
        Measure("broadcast, stream", "broadcast-stream", "iceoryx2", {"each": Target(2)}),
        *map(in_turn, COMPARED),
        Measure("half of a request and its reply", "call", "iceoryx2", latency),
    ])
    show_growth(setting)
