# SPDX-License-Identifier: GPL-2.0-only
"""Draws allocation times as an SVG: one panel of bars for each workload."""

import math
from html import escape

COLUMNS = 3
PANEL_WIDTH = 300
LABEL_WIDTH = 70
BAR_PITCH = 18
DECADE = 48


def panel(title: str, times: dict[str, float]) -> list[str]:
    parts = [f'<text y="14" font-weight="bold">{escape(title)}</text>']
    for row, (peer, ns) in enumerate(times.items()):
        top = 24 + row * BAR_PITCH
        length = max(1.0, DECADE * math.log10(ns))
        colour = "#1f6feb" if row == 0 else "#9aa4af"
        parts += [
            f'<text y="{top + 11}">{escape(peer)}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{length:.0f}" height="13" fill="{colour}"/>',
            f'<text x="{LABEL_WIDTH + length + 4:.0f}" y="{top + 11}">'
            f'{ns:.{int(ns < 100)}f}</text>',
        ]
    return parts


def draw(results: dict[str, dict[str, float]], workloads: list[str]) -> str:
    pitch = 40 + len(results) * BAR_PITCH
    height = 34 + math.ceil(len(workloads) / COLUMNS) * pitch
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{COLUMNS * PANEL_WIDTH}" '
        f'height="{height}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="20">Hosted: ns for an allocation, a one-byte write and a free. '
        'Logarithmic from 1 ns; shorter is better.</text>',
    ]
    for index, workload in enumerate(workloads):
        row, column = divmod(index, COLUMNS)
        parts += [f'<g transform="translate({10 + column * PANEL_WIDTH} {34 + row * pitch})">',
                  *panel(workload, {peer: times[workload] for peer, times in results.items()}),
                  "</g>"]
    return "\n".join([*parts, "</svg>\n"])
