# SPDX-License-Identifier: GPL-2.0-only
"""Markdown tables, and the verdicts on targets."""

import math

Figures = dict[str, float]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def table(title: str, header: list[str], rows: list[list[str]]) -> None:
    if not rows:
        return
    widths = [max(3, *(len(row[i]) for row in [header, *rows])) for i in range(len(header))]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    print(f"\n{title}\n")
    for row in [header, rule, *rows]:
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        print("| " + " | ".join(cells) + " |", flush=True)


def verdict(ratio: float, least: float = 0, most: float = math.inf) -> str:
    target = f">= {least:g}" if least else f"<= {most:g}"
    return f"{target}: {'met' if least <= ratio <= most else 'MISSED'}"


class Verdicts:
    def __init__(self) -> None:
        self.rows: list[list[str]] = []

    def add(self, what: str, ratio: float, least: float = 0, most: float = math.inf) -> None:
        self.rows.append([what, number(ratio), verdict(ratio, least, most)])

    def show(self, title: str) -> None:
        table(title, ["", "ratio", "target"], self.rows)
