"""Samples, how they are compared, and the file that holds them."""
from __future__ import annotations

import json
import math
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from .cases import Case
from .mpis import FLOOR, HEARTH

FORMAT, VERSION = "hearth-bench", 1
LIKE = 1.35  # bounces within this factor of a centre count as one placement of the cores
ENOUGH = 3  # comparable samples of each MPI


class Sample(NamedTuple):
    value: float  # microseconds, or MiB in the memory group
    bounce_before: float = 0  # microseconds; 0 where ranks are not pinned
    bounce_after: float = 0


def is_peer(name: str) -> bool:
    return name != FLOOR and not name.startswith(HEARTH)


@dataclass
class Row:
    """One case's medians, from samples that were taken at a like bounce."""
    case: Case
    bounce: float
    medians: dict[str, float]
    fewest: int  # the samples of the MPI that has fewest
    least: float  # Hearth's best sample, or 0

    @property
    def best_peer(self) -> str | None:
        peers = [(median, name) for name, median in self.medians.items() if is_peer(name)]
        return min(peers)[1] if peers else None

    @property
    def lead(self) -> float | None:
        """None if an MPI has no comparable sample, as it might have been the best."""
        if self.case.workload == "compute_only":  # it makes no MPI call
            return None
        if not self.fewest or not self.best_peer or HEARTH not in self.medians:
            return None
        return self.medians[self.best_peer] / self.medians[HEARTH]

    @property
    def is_settled(self) -> bool:
        return self.fewest >= (ENOUGH if self.bounce else 1)


def compare(case: Case, samples: dict[str, list[Sample]], bounce: float = 0) -> Row:
    """Compares at `bounce`, or by default where the MPI that was seen least was seen most."""
    def kept_at(centre: float) -> dict[str, list[float]]:
        low, high = centre / LIKE, centre * LIKE
        return {name: [value for value, before, after in taken if low <= before <= high and low <= after <= high]
                for name, taken in samples.items()}

    def counts_at(centre: float) -> list[int]:
        return sorted(len(values) for name, values in kept_at(centre).items() if name != FLOOR)

    centres = sorted({sample.bounce_before for taken in samples.values() for sample in taken})
    centre = bounce if bounce and any(centres) else max(centres, key=counts_at, default=0)
    kept, counts = kept_at(centre), counts_at(centre)
    if not any(counts) and not bounce:  # the cores never kept still: show the figures, but no lead
        centre, kept = 0, {name: [sample.value for sample in taken] for name, taken in samples.items()}
    medians = {name: statistics.median(values) for name, values in kept.items() if values}
    return Row(case, centre, medians, min(counts, default=0), min(kept.get(HEARTH, []), default=0))


@dataclass
class Results:
    date: str
    effort: str
    cores: int
    machine: dict[str, str]
    mpis: dict[str, dict[str, str]] = field(default_factory=dict)  # each one's version and settings
    problems: list[str] = field(default_factory=list)
    machine_file: str = ""  # for the simulator; older files lack it
    samples: dict[Case, dict[str, list[Sample]]] = field(default_factory=dict)

    def rows(self, bounce: float = 0) -> list[Row]:
        """By default every row that can takes the run's usual bounce, so that a curve has no false steps."""
        rows = [compare(case, samples, bounce) for case, samples in self.samples.items()]
        usual = statistics.median_low([row.bounce for row in rows if row.bounce] or [0])
        at_usual = (compare(case, samples, usual) for case, samples in self.samples.items())
        return [other if other.is_settled else row for row, other in zip(rows, at_usual)]

    def save(self, path: Path) -> None:
        cases = [{**asdict(case), "samples": samples} for case, samples in self.samples.items()]
        head = {name: value for name, value in vars(self).items() if name != "samples"}
        path.write_text(json.dumps({"format": FORMAT, "version": VERSION, **head, "cases": cases}) + "\n")


def load_sample(figures: list[float]) -> Sample:
    sample = Sample(*map(float, figures))
    if not (sample.value > 0 and all(0 <= figure < math.inf for figure in sample)):
        raise ValueError(f"impossible sample {figures}")
    return sample


def load(path: Path) -> Results:
    """Raises ValueError for anything but a result file that this release understands."""
    try:
        stored = json.loads(path.read_text())
        if stored["format"] != FORMAT:
            raise ValueError("another format")
        if stored["version"] <= VERSION:
            results = Results(str(stored["date"]), str(stored["effort"]), int(stored["cores"]),
                              dict(stored["machine"]), {name: dict(facts) for name, facts in stored["mpis"].items()},
                              list(map(str, stored["problems"])), str(stored.get("machine_file", "")))
            for entry in stored["cases"]:
                counts = [int(entry[key]) for key in ("size", "ranks", "threads")]
                if min(counts) < 0:
                    raise ValueError("a negative count")
                results.samples[Case(str(entry["group"]), str(entry["workload"]), *counts)] = {
                    name: list(map(load_sample, taken)) for name, taken in entry["samples"].items()}
            return results
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"{path} is not a whole result file of `make bench` ({error})") from error
    raise ValueError(f"{path} has format version {stored['version']}; read it with a newer Hearth")
