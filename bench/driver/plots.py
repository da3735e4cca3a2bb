"""Small SVG plots on logarithmic axes: each workload over size, and over rank count."""
from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Callable

from .cases import KIB, Case, size_name
from .mpis import FLOOR, HEARTH
from .results import Row
from .tables import in_unit, names_in, printable, unit_of

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 540, 280, 56, 410, 34, 240
# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {HEARTH: "#d55e00", "hearth-direct": "#e69f00", "hearth-handoff": "#000000", "hearth-progress": "#e69f00",
           "openmpi": "#0072b2", "openmpi-ucx": "#56b4e9", "mpich": "#009e73", "impi": "#cc79a7"}


@dataclass
class Plot:
    name: str
    title: str
    x_label: str
    x_name: Callable[[int], str]
    rows: dict[int, Row]  # by their place on the x axis


def scale(low: float, high: float, start: int, end: int) -> Callable[[float], float]:
    return lambda value: round(start + (end - start) * math.log(value / low) / math.log(high / low), 1)


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(printable(words))}</text>'


def grid_line(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="#ddd"/>'


def curve(name: str, points: list[tuple[float, float]], place: int) -> list[str]:
    """One MPI's line, and its entry in the legend."""
    style = (f'fill="none" stroke="{COLOURS.get(name, "#777")}" stroke-width="{2.5 if name == HEARTH else 1.3}"'
             + (' stroke-dasharray="4 3"' if name == FLOOR else ""))
    y = TOP + 8 + 18 * place
    return [f'<polyline points="{" ".join(f"{x},{y}" for x, y in points)}" {style}/>',
            f'<path d="M{RIGHT + 10} {y}h18" {style}/>', text(RIGHT + 33, y + 4, name, "start")]


def x_ticks(low: int, high: int) -> list[int]:
    powers = [power for power in range(high.bit_length()) if 2 ** power >= low]
    return [2 ** power for power in powers[::len(powers) // 8 + 1]]


def draw(plot: Plot) -> str:
    rows = list(plot.rows.values())
    curves = {name: [(x, in_unit(row.case, row.medians[name])) for x, row in sorted(plot.rows.items())
                     if name in row.medians] for name in names_in(rows)}
    values = [value for points in curves.values() for _, value in points]
    decades = range(math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 2)
    across = scale(min(plot.rows), max(plot.rows), LEFT, RIGHT)
    up = scale(10.0 ** decades[0], 10.0 ** decades[-1], BOTTOM, TOP)
    unit = unit_of(rows[0].case)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
             f'viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="11">',
             f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
             text(LEFT, 18, f"{plot.title}: {unit}, {'higher' if '/' in unit else 'lower'} is better", "start"),
             text((LEFT + RIGHT) / 2, HEIGHT - 8, plot.x_label)]
    for value in (10.0 ** decade for decade in decades):
        parts += [grid_line(LEFT, up(value), RIGHT, up(value)), text(LEFT - 6, up(value) + 4, f"{value:.8g}", "end")]
    for x in x_ticks(min(plot.rows), max(plot.rows)):
        parts += [grid_line(across(x), TOP, across(x), BOTTOM), text(across(x), BOTTOM + 15, plot.x_name(x))]
    for place, (name, points) in reversed(list(enumerate(curves.items()))):  # Hearth is drawn on top
        parts += curve(name, [(across(x), up(value)) for x, value in points], place)
    return "\n".join([*parts, "</svg>\n"])


def plots_of(rows: list[Row]) -> list[Plot]:
    by_size: dict[Case, dict[int, Row]] = {}
    by_ranks: dict[Case, dict[int, Row]] = {}
    for row in rows:
        case = row.case
        if row.medians and case.ranks and not case.threads:
            by_ranks.setdefault(replace(case, ranks=0), {})[case.ranks] = row
            if case.size:  # 0 has no place on a logarithmic axis
                by_size.setdefault(replace(case, size=0), {})[case.size] = row
            if case.group == "latency" and 0 < case.size <= 8 * KIB:  # the whole range hides a factor of 2
                by_size.setdefault(replace(case, group="latency-small", size=0), {})[case.size] = row
    return [*(Plot(f"{case.group}-{case.workload}-{case.ranks}-ranks", f"{case.workload}, {case.ranks} ranks",
                   "message size", size_name, series) for case, series in by_size.items() if len(series) >= 3),
            *(Plot(f"{case.group}-{case.subject}-by-ranks", case.subject, "ranks", str, series)
              for case, series in by_ranks.items() if len(series) >= 3)]


def write_plots(rows: list[Row], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for plot in plots_of(rows):
        name = re.sub(r"[^a-z0-9_]+", "-", plot.name.lower())
        (folder / f"{name}.svg").write_text(draw(plot), encoding="utf-8")
