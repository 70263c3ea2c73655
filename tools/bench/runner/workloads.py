# SPDX-License-Identifier: GPL-2.0-only
"""The allocation workloads: ranges from which a seed draws sizes and live counts."""

import math
import random
from dataclasses import dataclass

KIB = 1 << 10
MIB = 1 << 20

Range = tuple[int, int]


@dataclass(frozen=True)
class Draw:
    pattern: str
    least: int
    most: int
    live: int
    seed: int

    def __str__(self) -> str:
        sizes = f"{self.least:,}" + (f"-{self.most:,}" if self.most != self.least else "")
        return f"seed {self.seed}: {self.live:,} of {sizes} B"


@dataclass(frozen=True)
class Workload:
    name: str
    pattern: str
    live: Range
    least: Range
    most: Range | None = None  # without it, there is one size
    like: str = ""  # the workload whose draw it shares, so that the two can be compared

    def draw(self, seed: int) -> Draw:
        source = random.Random(f"{seed} {self.like or self.name}")

        def pick(bounds: Range) -> int:
            return round(math.exp(source.uniform(*map(math.log, bounds))))

        least = pick(self.least)
        most = pick(self.most) if self.most else least
        return Draw(self.pattern, least, most, pick(self.live), seed)


ONE, FEW, MANY, BURST = (1, 1), (2, 64), (1024, 8192), (32_000, 128_000)
TINY, SMALL = (16, 64), (16, KIB)
ABOUT_9_KB, ABOUT_32_KIB = (6 * KIB, 12 * KIB), (24 * KIB, 48 * KIB)

# One thread replaces live buffers at random. The geometric mean and the chart are of these.
MAIN = [
    Workload("small size", "replace", FEW, SMALL),
    Workload("medium size", "replace", FEW, (KIB, 32 * KIB)),
    Workload("large size", "replace", FEW, (32 * KIB, 256 * KIB)),
    Workload("huge size", "replace", FEW, (256 * KIB, 4 * MIB)),
    Workload("small mix", "replace", FEW, TINY, ABOUT_9_KB),
    Workload("medium mix", "replace", FEW, (KIB, 4 * KIB), (128 * KIB, 512 * KIB)),
    Workload("crowded mix", "replace", MANY, TINY, ABOUT_32_KIB),
    Workload("large mix", "replace", (32, 256), ABOUT_32_KIB, (2 * MIB, 4 * MIB)),
]
ONE_THREAD = Workload("one buffer", "pairs", ONE, SMALL)
TWO_THREADS = Workload("two threads", "two-threads", ONE, SMALL, like=ONE_THREAD.name)
ALL = [
    *MAIN,
    ONE_THREAD,
    TWO_THREADS,
    Workload("two pools", "two-pools", FEW, SMALL, like="small size"),
    Workload("burst of a size", "burst", BURST, SMALL),
    Workload("burst of a mix", "burst", BURST, TINY, (2 * KIB, 4 * KIB)),
    Workload("size across threads", "across", MANY, SMALL),
    Workload("mix across threads", "across", MANY, TINY, ABOUT_32_KIB),
]
