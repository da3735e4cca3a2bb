"""Steps in a collective's time between neighbouring sizes: at the edges where its method changes, or at any size."""
from __future__ import annotations

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from .cells import Cell, data_lines, parse_size, split_column
from .run import SOURCE, Refusal

EDGES = SOURCE / "bench/simulator/table/edges.txt"
WORD = 8  # sizes are multiples of it
LIMIT = 1.5
NEAREST = 1 / 32  # a search ends at sizes that differ by this share
FORMS = {"blocking": "{}", "nonblocking": "i{}", "persistent": "{}_init"}  # how each spells a workload


@dataclass(frozen=True)
class Edge:
    workload: str
    column: str
    below: int
    above: int

    def cells(self) -> list[Cell]:
        return [Cell(f"{self.workload}:{size}", self.column) for size in (self.below, self.above)]

    def step(self, time_below: float, time_above: float) -> float:
        """More bytes may take longer in proportion. A fall is a step too: the edge should then lie lower."""
        return max(time_above / time_below * self.below / self.above, time_below / time_above, 1)


def sizes_around(edge: str, ranks: int) -> tuple[int, int]:
    """The library rounds what depends on the number of ranks, so there they leave a margin."""
    size, operator = re.split(r"(?=[*/]P$)", edge) if edge.endswith("P") else (edge, "")
    middle = parse_size(size) * {"": 1, "*P": ranks, "/P": 1 / ranks}[operator]
    margin = middle / 16 if operator else 0
    return int((middle - margin) // WORD * WORD), int((middle + margin) // WORD * WORD + WORD)


@functools.cache
def listed_edges() -> dict[str, list[str]]:
    return {workload: edges for workload, *edges in data_lines(EDGES)}


def spellings(workload: str, forms: list[str]) -> list[str]:
    return [FORMS[form].format(workload) for form in forms] if workload in listed_edges() else [workload]


def choose_edges(words: list[str], forms: list[str], columns: list[str], largest: int) -> list[Edge]:
    """A word is a workload, or one with an edge of its own, as in `bcast:4K`. Listed ones come in each form."""
    listed = listed_edges()
    chosen = []
    for workload, _, own in (word.partition(":") for word in words or listed):
        if not own and workload not in listed:
            raise Refusal(f"bench/simulator/table/edges.txt has no workload {workload!r}")
        for edge in [own] if own else listed[workload]:
            chosen += [Edge(name, column, *sizes_around(edge, split_column(column)[1]))
                       for name in spellings(workload, forms) for column in columns]
    return [edge for edge in dict.fromkeys(chosen) if 0 < edge.below <= largest]


def choose_spans(workloads: list[str], forms: list[str], columns: list[str], largest: int) -> list[Edge]:
    """All sizes up to the largest, for each workload."""
    if largest < 2 * WORD or any(":" in workload for workload in workloads):
        raise Refusal(f"a search of all sizes takes workloads without a size, and a largest size from {2 * WORD} on")
    return [Edge(name, column, WORD, largest // WORD * WORD)
            for workload in workloads or listed_edges()
            for name in spellings(workload, forms) for column in columns]


def narrow(span: Edge, time_of: Callable[[Cell], float]) -> list[Edge]:
    """Splits a span until the ends of each part take about as long, or are neighbours. That finds any step in a time
    that only rises. A fall may be hidden by the rise around it."""
    times = [time_of(cell) for cell in span.cells()]
    is_even = max(times) <= LIMIT * min(times) and span.above <= 2 * span.below
    if is_even or span.above - span.below <= max(WORD, span.below * NEAREST):
        return [span]
    middle = max(int((span.below * span.above) ** 0.5) // WORD * WORD, span.below + WORD)
    return narrow(replace(span, above=middle), time_of) + narrow(replace(span, below=middle), time_of)
