"""Steps in a collective's time between the sizes just below and just above an edge, where its method changes."""
from __future__ import annotations

import re
from dataclasses import dataclass

from .cells import Cell, data_lines, parse_size, split_column
from .run import SOURCE, Refusal

EDGES = SOURCE / "bench/simulator/table/edges.txt"
WORD = 8  # sizes are multiples of it
LIMIT = 1.5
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


def choose_edges(words: list[str], forms: list[str], columns: list[str], largest: int) -> list[Edge]:
    """A word is a workload, or one with an edge of its own, as in `bcast:4K`. Listed ones come in each form."""
    listed = {workload: edges for workload, *edges in data_lines(EDGES)}
    chosen = []
    for workload, _, own in (word.partition(":") for word in words or listed):
        if not own and workload not in listed:
            raise Refusal(f"bench/simulator/table/edges.txt has no workload {workload!r}")
        names = [FORMS[form].format(workload) for form in forms] if workload in listed else [workload]
        for edge in [own] if own else listed[workload]:
            chosen += [Edge(name, column, *sizes_around(edge, split_column(column)[1]))
                       for name in names for column in columns]
    return [edge for edge in dict.fromkeys(chosen) if 0 < edge.below <= largest]
