"""Hearth against itself: cliffs between neighbouring sizes, and calls that are slower than their relatives."""
from __future__ import annotations

from dataclasses import dataclass, replace

from .cases import GUIDELINES, Case
from .mpis import HEARTH
from .results import LIKE, Row

CLIFF = 1.3


def are_comparable(one: Row, other: Row) -> bool:
    low, high = sorted((one.bounce, other.bounce))
    return one.is_settled and other.is_settled and (not low or high <= low * LIKE)


@dataclass
class Step:
    below: Row
    above: Row

    @property
    def is_comparable(self) -> bool:
        return are_comparable(self.below, self.above)

    @property
    def height(self) -> float:
        """The rise in time beyond that in bytes, or else the fall.

        A disturbance moves the medians and a lucky sample the best times, so both must show it.
        """
        growth = self.above.case.size / self.below.case.size
        ratios = (self.above.medians[HEARTH] / self.below.medians[HEARTH], self.above.least / self.below.least)
        return max(min(ratios) / growth, 1 / max(ratios), 1)


def steps_in(rows: list[Row]) -> list[Step]:
    series: dict[Case, list[Row]] = {}
    for row in sorted(rows, key=lambda row: row.case.size):
        if row.case.group == "sweep" and row.case.size and HEARTH in row.medians:
            series.setdefault(replace(row.case, size=0), []).append(row)
    return [Step(*pair) for members in series.values() for pair in zip(members, members[1:])]


def cliffs_in(steps: list[Step]) -> list[Step]:
    """The highest first."""
    return sorted((step for step in steps if step.is_comparable and step.height > CLIFF), key=lambda step: -step.height)


@dataclass
class Kinship:
    row: Row
    relative: Row
    limit: float

    @property
    def is_comparable(self) -> bool:
        return are_comparable(self.row, self.relative)

    @property
    def ratio(self) -> float:
        return self.row.medians[HEARTH] / self.relative.medians[HEARTH]


def kinships_in(rows: list[Row]) -> list[Kinship]:
    measured = {row.case: row for row in rows if row.case.group == "relatives" and HEARTH in row.medians}
    found = []
    for ranks in sorted({case.ranks for case in measured}):
        for guideline in GUIDELINES:
            case, relative = guideline.cases(ranks)
            if case in measured and relative in measured:
                found.append(Kinship(measured[case], measured[relative], guideline.limit))
    return found
