# SPDX-License-Identifier: GPL-2.0-only
"""Draws allocation times as an SVG: one panel of bars for each workload."""

import math
from dataclasses import dataclass
from html import escape

COLUMNS = 3
PANEL_WIDTH = 300
LABEL_WIDTH = 70
BAR_PITCH = 18
DECADE = 48


@dataclass(frozen=True)
class Panel:
    title: str
    subtitle: str
    times: dict[str, float]


def draw_panel(panel: Panel) -> list[str]:
    parts = [f'<text y="14" font-weight="bold">{escape(panel.title)}</text>',
             f'<text y="29" fill="#57606a">{escape(panel.subtitle)}</text>']
    for row, (peer, ns) in enumerate(panel.times.items()):
        top = 38 + row * BAR_PITCH
        length = max(1.0, DECADE * math.log10(ns))
        colour = "#1f6feb" if row == 0 else "#9aa4af"
        parts += [
            f'<text y="{top + 11}">{escape(peer)}</text>',
            f'<rect x="{LABEL_WIDTH}" y="{top}" width="{length:.0f}" height="13" fill="{colour}"/>',
            (f'<text x="{LABEL_WIDTH + length + 4:.0f}" y="{top + 11}">'
             f'{ns:.{int(ns < 100)}f}</text>'),
        ]
    return parts


def draw(panels: list[Panel]) -> str:
    pitch = 54 + len(panels[0].times) * BAR_PITCH
    height = 34 + math.ceil(len(panels) / COLUMNS) * pitch
    parts = [
        (f'<svg xmlns="http://www.w3.org/2000/svg" width="{COLUMNS * PANEL_WIDTH}" '
         f'height="{height}" font-family="sans-serif" font-size="12">'),
        '<rect width="100%" height="100%" fill="white"/>',
        ('<text x="10" y="20">Hosted: ns for an allocation, a one-byte write and a free. '
         'Logarithmic from 1 ns; shorter is better.</text>'),
    ]
    for index, panel in enumerate(panels):
        row, column = divmod(index, COLUMNS)
        parts += [f'<g transform="translate({10 + column * PANEL_WIDTH} {34 + row * pitch})">',
                  *draw_panel(panel), "</g>"]
    return "\n".join([*parts, "</svg>\n"])
