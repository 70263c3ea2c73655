# SPDX-License-Identifier: GPL-2.0-only
"""Hand-offs beside iceoryx2 and release 0.1.0.

The host may move the CPUs between sharing a cache and not at any time. So a round runs the peers
briefly, one after the other, and only figures of one round are ever divided by each other.
"""

import math
import statistics
from dataclasses import dataclass, field

from .setting import Setting
from .tables import Figures, number, table, verdict

ROUNDS = 9
FRAME = 3_000_000
SIZES = {"64 B": (64, 64), "4 KiB": (4096, 4096), "64 KiB": (65536, 65536),
         "3 MB": (FRAME, FRAME), "64 B-3 MB": (64, FRAME)}
LINE_AIM = 1.5
MOST_PREEMPTED = 0.25
EMULATED_STRETCH = 8
PEER_NAMES = {"iceoryx2": "iceoryx2", "baseline": "0.1.0"}


@dataclass(frozen=True)
class Target:
    """For how many times as fast as the peer poolmem is. Zero means that there is none."""
    least: float = 0
    aim: float = 0
    near_line: bool = False


@dataclass
class Measure:
    name: str
    scenario: str
    peer: str
    targets: dict[str, Target]
    sizes: tuple[int, int] = SIZES["64 B"]
    ms: int = 25
    subscribers: int = 1
    round_step: int = 1  # a slow measure sits out the rounds between
    rounds: list[dict[str, Figures]] = field(default_factory=list)

    def run(self, setting: Setting, player: str) -> Figures:
        line = player == "line"
        ms = 10 if line else self.ms * (EMULATED_STRETCH if setting.emulated else 1)
        return setting.run(f"handoff-{'poolmem' if line else player}",
                           "threads" if setting.hosted else "processes",
                           "line" if line else self.scenario, *self.sizes, ms, setting.seed,
                           1 if line else self.subscribers)

    def play_round(self, setting: Setting) -> None:
        players = ["poolmem", "line", self.peer]
        if len(self.rounds) % 2:
            players.reverse()
        self.rounds.append({player: self.run(setting, player) for player in players})

    def values(self, player: str, figure: str) -> list[float]:
        return [results[player][figure] for results in self.rounds]

    def judge(self, ratio: float, least: float = 0, most: float = math.inf) -> str:
        """A poller that lost its CPU times the scheduler, which can fake a win or a loss."""
        spoilt = sum(any(run["preempted"] > MOST_PREEMPTED for run in results.values())
                     for results in self.rounds)
        return "machine busy" if 2 * spoilt >= len(self.rounds) else verdict(ratio, least, most)


def ratios(above: list[float], below: list[float]) -> list[float]:
    return [a / b for a, b in zip(above, below, strict=True)]


def measures() -> list[Measure]:
    polling = {"p50": Target(2, 3, near_line=True), "p99": Target(2, 3)}
    return [
        *(Measure(f"one way, polling, {name}", "polling", "iceoryx2", polling, sizes)
          for name, sizes in SIZES.items()),
        *(Measure(f"stream, {name}", "stream", "iceoryx2", {"each": Target(5, 10)}, SIZES[name])
          for name in ["64 B", "64 B-3 MB"]),
        Measure("one way, blocking", "blocking", "iceoryx2", {"p50": Target(2), "p99": Target()}),
        *(Measure(name, scenario, "baseline", {"each": Target(1, 2)}, ms=50)
          for name, scenario in [("fan-in from two senders", "fan-in"),
                                 ("two competing receivers", "competing"),
                                 ("forwarding", "forwarding")]),
        Measure("stream, 64 for each call", "batches", "baseline", {"each": Target()}),
        Measure("receiver's CPU at 30 Hz", "paced", "baseline", {"cpu": Target(1)},
                ms=500, round_step=2),
    ]


def median(values: list[float]) -> str:
    return number(statistics.median(values))


def span(values: list[float]) -> str:
    return f"{number(min(values))}-{number(max(values))}"


def figure_name(measure: Measure, figure: str) -> str:
    return f"{measure.name}, {figure}" if len(measure.targets) > 1 else measure.name


def show_figures(setting: Setting, peer: str, chosen: list[Measure]) -> None:
    rows = []
    for measure in chosen:
        line = measure.values("line", "p50")
        calls = ratios(measure.values("poolmem", "ioctls"), measure.values("poolmem", "messages"))
        for figure in measure.targets:
            ours, theirs = measure.values("poolmem", figure), measure.values(peer, figure)
            lead = ratios(theirs, ours)
            rows.append([figure_name(measure, figure), median(ours), median(theirs), median(lead),
                         span(lead), f"{median(line)} ({span(line)})",
                         f"{statistics.median(calls):.3f}"])
    table(f"{setting.label}: ns for a message of which one cache line is written and read, "
          "64 B unless stated; medians over the rounds",
          ["", "poolmem", PEER_NAMES[peer], "times as fast", "its range", "bare cache line",
           "ioctls a message"], rows)


def show_verdicts(setting: Setting, chosen: list[Measure]) -> None:
    rows = []
    for measure in chosen:
        for figure, target in measure.targets.items():
            name, ours = figure_name(measure, figure), measure.values("poolmem", figure)
            if target.least:
                lead = statistics.median(ratios(measure.values(measure.peer, figure), ours))
                rows.append([f"{name}: speed over {PEER_NAMES[measure.peer]}", number(lead),
                             measure.judge(lead, target.least),
                             measure.judge(lead, target.aim) if target.aim else ""])
            if target.near_line:
                lag = statistics.median(ratios(ours, measure.values("line", figure)))
                rows.append([f"{name}: time over the cache line", number(lag), "",
                             measure.judge(lag, most=LINE_AIM)])
    table(f"{setting.label}: hand-off targets", ["", "ratio", "at least", "aim"], rows)


def compare(setting: Setting, candidates: list[Measure]) -> None:
    # Release 0.1.0 can run beside today's code only hosted: a kernel has one module.
    chosen = [measure for measure in candidates if setting.match in measure.name
              and (setting.hosted or measure.peer != "baseline")]
    rounds = setting.rounds or (3 if setting.emulated else ROUNDS)
    for index in range(rounds):
        for measure in chosen:
            if index % measure.round_step == 0:
                measure.play_round(setting)
    for peer in PEER_NAMES:
        show_figures(setting, peer, [measure for measure in chosen if measure.peer == peer])
    if not setting.emulated:
        show_verdicts(setting, chosen)


def handoff(setting: Setting) -> None:
    compare(setting, measures())
