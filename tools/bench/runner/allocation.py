# SPDX-License-Identifier: GPL-2.0-only
"""Allocation beside the mallocs, Boost and Netty, on several seeds. The worst seed counts."""

import contextlib
import statistics
import subprocess
from dataclasses import astuple, dataclass

from . import chart
from .setting import Setting, finish, in_turn, parse
from .tables import Figures, Verdicts, number, table
from .workloads import ALL, MAIN, ONE_THREAD, TWO_THREADS, Draw, Workload

MALLOCS = ["glibc", "jemalloc", "mimalloc", "tcmalloc"]
OTHER_POOLS = ["Boost", "Netty"]
ROUNDS = 7


@dataclass(frozen=True)
class Result:
    draw: Draw
    turns: dict[str, list[float]]
    mib: Figures

    def ns(self, peer: str) -> float:
        return statistics.median(self.turns[peer])

    def lead(self, peer: str) -> float:
        """How many times as fast poolmem is: the median of the rounds' ratios."""
        return statistics.median(theirs / ours for theirs, ours in
                                 zip(self.turns[peer], self.turns["poolmem"], strict=True))

    def rival(self) -> str:
        return min((peer for peer in self.turns if peer != "poolmem"), key=self.lead)

    def least_lead(self) -> float:
        return self.lead(self.rival())


Results = dict[Workload, list[Result]]


def start(setting: Setting, peer: str, draw: Draw) -> subprocess.Popen[str]:
    command = (["java", "-cp", f"{setting.program('')}:{setting.jars}", "Netty"]
               if peer == "Netty" else [setting.program(f"allocation-{peer.lower()}")])
    return setting.start(*command, *astuple(draw))


def read_figure(process: subprocess.Popen[str], name: str) -> float:
    assert process.stdout
    if line := process.stdout.readline():
        return parse(line)[name]
    raise subprocess.CalledProcessError(process.wait(), process.args)


def compete(setting: Setting, peers: list[str], draw: Draw) -> Result:
    """Each peer is a process that warms up once. Only one of them runs at any time."""
    processes = {}
    turns: dict[str, list[float]] = {peer: [] for peer in peers}
    with contextlib.ExitStack() as stack:
        for peer in peers:
            processes[peer] = stack.enter_context(start(setting, peer, draw))
            read_figure(processes[peer], "warm")
        for order in in_turn(peers, setting.rounds or ROUNDS):
            for peer in order:
                print(file=processes[peer].stdin, flush=True)
                turns[peer].append(read_figure(processes[peer], "each"))
        mib = {peer: finish(processes[peer])["MiB"] for peer in peers}
    return Result(draw, turns, mib)


def show(title: str, peers: list[str], results: dict[Workload, Result]) -> None:
    table(title, ["", "drawn", *peers, "lead over the fastest"],
          [[workload.name, str(result.draw),
            *(f"{number(result.ns(peer))} ({result.mib[peer]:,.1f})" for peer in peers),
            number(result.least_lead())] for workload, result in results.items()])


def judge(results: Results, beside_pools: dict[Workload, Result]) -> Verdicts:
    verdicts = Verdicts()
    if all(workload in results for workload in MAIN):
        by_seed = list(zip(*(results[workload] for workload in MAIN), strict=True))
        for peer in MALLOCS:
            verdicts.add(f"speed over {peer}, geometric mean of the first {len(MAIN)}",
                         min(statistics.geometric_mean(result.lead(peer) for result in seed)
                             for seed in by_seed), 2)
        for peer in OTHER_POOLS:
            verdicts.add(f"speed over {peer}, geometric mean of the draws shown",
                         statistics.geometric_mean(result.lead(peer)
                                                   for result in beside_pools.values()), 10)
    for workload, seeds in results.items():
        worst = min(seeds, key=Result.least_lead)
        verdicts.add(f"{workload.name}: speed over the fastest malloc, {worst.rival()}",
                     worst.least_lead(), 1)
    if ONE_THREAD in results and TWO_THREADS in results:
        verdicts.add("two threads' throughput over one's",
                     min(one.ns("poolmem") / two.ns("poolmem") for one, two in
                         zip(results[ONE_THREAD], results[TWO_THREADS], strict=True)), 1.8)
    return verdicts


def allocation(setting: Setting) -> None:
    seeds = range(setting.seed, setting.seed + setting.seeds)
    with_mallocs, with_pools = ["poolmem", *MALLOCS], ["poolmem", *OTHER_POOLS]
    results: Results = {workload: [] for workload in ALL if setting.match in workload.name}
    for seed in seeds:
        for workload, so_far in results.items():
            so_far.append(compete(setting, with_mallocs, workload.draw(seed)))
    worst = {workload: min(each, key=Result.least_lead) for workload, each in results.items()}
    scope = f"the worst of seeds {seeds[0]} to {seeds[-1]}"
    show(f"{setting.label}: ns for an allocation, a one-byte write and a free (peak resident "
         f"MiB), on {scope}", with_mallocs, worst)

    # These two are far behind and slow to start, so they run only on the draws just shown.
    beside_pools = {workload: compete(setting, with_pools, worst[workload].draw)
                    for workload in MAIN if workload in worst}
    show(f"{setting.label}: the same beside other pools", with_pools, beside_pools)

    if setting.chart and len(beside_pools) == len(MAIN):
        setting.chart.write_text(chart.draw([
            chart.Panel(workload.name, str(result.draw),
                        {peer: worst[workload].ns(peer) for peer in with_mallocs}
                        | {peer: result.ns(peer) for peer in OTHER_POOLS})
            for workload, result in beside_pools.items()]))
    judge(results, beside_pools).show(f"{setting.label}: allocation targets, on {scope}")
