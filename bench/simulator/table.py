"""The table of `make bench-simulated` as text, and its comparison with an earlier one."""
from __future__ import annotations

import math
import statistics
from pathlib import Path

from .cells import Cell, Result, data_lines
from .run import Refusal

CORNER = "microseconds"
ROW_WIDTH = 19
COUNTS = ["same_l3", "same_package", "other_package", "memory", "atomics", "locks", "doorbells", "sleeps",
          "cma_calls", "page_faults"]


def figure(value: float) -> str:
    """At least three significant digits."""
    return f"{value:.{max(0, 2 - math.floor(math.log10(value))) if value > 0 else 0}f}"


def line(row: str, columns: list[str], texts: list[str]) -> str:
    return row.ljust(ROW_WIDTH) + "".join(f" {text:>{len(column)}}" for column, text in zip(columns, texts))


def counts_heading() -> str:
    return f"{'per call':{ROW_WIDTH + 19}} {CORNER} {' '.join(COUNTS)}"


def counts_line(cell: Cell, result: Result) -> str:
    texts = [figure(result.microseconds), *(f"{result.counts[name]:.0f}" for name in COUNTS)]
    return line(f"{cell.row:{ROW_WIDTH}} {cell.column:18}", [CORNER, *COUNTS], texts)


def read_table(path: Path) -> dict[Cell, float]:
    """Text around the table is passed over, so it may be part of a note."""
    times: dict[Cell, float] = {}
    columns: list[str] = []
    for row, *words in data_lines(path):
        if row == CORNER:
            columns = words
        elif ":" in row and len(words) == len(columns) and all(word.replace(".", "", 1).isdigit() for word in words):
            times.update((Cell(row, column), float(word)) for column, word in zip(columns, words))
        else:
            columns = []
    if not times:
        raise Refusal(f"{path} has no table; save the output of `make bench-simulated` as the baseline")
    return times


def comparison(times: dict[Cell, float], baseline: dict[Cell, float]) -> list[str]:
    gains = {cell: baseline[cell] / float(figure(time)) for cell, time in times.items() if baseline.get(cell)}
    if not gains:
        return ["The baseline has none of these cells."]
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*((cell.row, cell.column) for cell in gains)))
    lines = [line("times as fast", columns, columns)]
    for row in rows:
        cells = [Cell(row, column) for column in columns]
        lines.append(line(row, columns, [f"{gains[cell]:.2f}" if cell in gains else "-" for cell in cells]))
    lines.append("")
    for column in columns:
        own = {cell.row: gain for cell, gain in gains.items() if cell.column == column}
        worst = min(own, key=own.__getitem__)
        lines.append(f"{column:{ROW_WIDTH}} geometric mean {statistics.geometric_mean(own.values()):.2f} of "
                     f"{len(own)} rows, worst {own[worst]:.2f} ({worst})")
    return lines
