"""A cell of the table: one workload at one size, on one machine with some number of ranks."""
from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .report import Report, describe_stacks
from .run import Job, Refusal, find_machine, simulate

BY_CORE = "--map-by core --bind-to core"
SUFFIXES = {"": 1, "K": 1 << 10, "M": 1 << 20}
Item = TypeVar("Item")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Cell:
    row: str  # WORKLOAD:SIZE
    column: str  # MACHINE:RANKS
    warm_up_calls: str = ""  # if not the workload's own number


@dataclass
class Result:
    microseconds: float  # of one call
    counts: dict[str, float]  # of one call, over all ranks
    report: Report


def data_lines(path: Path) -> list[list[str]]:
    """The words of each line, without comments and empty lines."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}") from None
    return [words for line in text.splitlines() if (words := line.partition("#")[0].split())]


def parse_size(text: str) -> int:
    size = re.fullmatch(r"(\d+)([KM]?)", text)
    if not size:
        raise Refusal(f"write the size '{text}' like 512, 4K or 1M")
    return int(size[1]) * SUFFIXES[size[2]]


def split_column(column: str) -> tuple[str, int]:
    parts = re.fullmatch(r"(.+):([1-9]\d*)", column)
    if not parts:
        raise Refusal(f"write '{column}' like 'epyc-2x64:128'")
    return parts[1], int(parts[2])


def job_for(cell: Cell, build: Path, placement: list[str]) -> Job:
    workload, _, size = cell.row.partition(":")
    machine, ranks = split_column(cell.column)
    arguments = [workload, str(parse_size(size)), *cell.warm_up_calls.split()]
    return Job(find_machine(machine), ["-n", str(ranks), *placement], build / "simulated/workloads", arguments)


def measure(cell: Cell, build: Path, placement: list[str], sites: bool) -> Result:
    outcome = simulate(build, job_for(cell, build, placement), sites=sites, captures=True)
    figures = re.search(r"^(\d+\.\d+) (\d+)$", outcome.output, re.MULTILINE)
    if outcome.status or not figures:
        stacks = describe_stacks(outcome.report, build / "simulated/workloads")
        raise Refusal("\n".join([f"{cell.row} on {cell.column} failed:", outcome.output.rstrip()[-2000:], *stacks]))
    counts = {name: count / int(figures[2]) for name, count in outcome.report.counts.items()}
    return Result(float(figures[1]), counts, outcome.report)


def map_on_cores(work: Callable[[Item], Answer], items: list[Item]) -> Iterator[Answer]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        yield from pool.map(work, items)


def measure_all(cells: list[Cell], build: Path, placement: list[str], sites: bool = False) -> Iterator[Result]:
    """Each cell is a job of its own, so that its figures do not depend on which others run."""
    return map_on_cores(lambda cell: measure(cell, build, placement, sites), cells)
