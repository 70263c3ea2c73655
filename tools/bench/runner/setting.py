# SPDX-License-Identifier: GPL-2.0-only
"""Where the benchmark programs run, and how to start them and read their figures."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from .tables import Figures

T = TypeVar("T")


def parse(output: str) -> Figures:
    return {name: float(value)
            for name, value in (line.split("\t") for line in output.splitlines())}


def in_turn(peers: list[T], rounds: int) -> Iterator[list[T]]:
    """Each round starts with another peer, so that none always follows the same one."""
    for index in range(rounds):
        first = index % len(peers)
        yield peers[first:] + peers[:first]


@dataclass(frozen=True)
class Setting:
    hosted: bool
    build: Path
    jars: str
    chart: Path | None
    seed: int
    seeds: int
    rounds: int | None
    match: str
    verbose: bool

    @cached_property
    def emulated(self) -> bool:
        cpu = Path("/proc/cpuinfo").read_text()
        return not self.hosted and ("QEMU TCG" in cpu or "QEMU Virtual" in cpu)

    @property
    def label(self) -> str:
        return "Hosted" if self.hosted else "Module, emulated" if self.emulated else "Module"

    def program(self, name: str) -> str:
        return str(self.build / "bench" / name)

    def start(self, *arguments: object, **variables: str) -> subprocess.Popen[str]:
        command = list(map(str, arguments))
        if self.hosted:
            variables["LD_LIBRARY_PATH"] = str(self.build / "hosted")
        if self.verbose:
            print(*(f"{name}={shlex.quote(value)}" for name, value in variables.items()),
                  shlex.join(command), file=sys.stderr)
        return subprocess.Popen(command, env=os.environ | variables, text=True,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def run(self, name: str, *arguments: object, **variables: str) -> Figures:
        return finish(self.start(self.program(name), *arguments, **variables))


def finish(process: subprocess.Popen[str]) -> Figures:
    output = process.communicate()[0]
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return parse(output)
