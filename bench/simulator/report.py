"""Reads the file that host/report.c writes, and puts it into words."""
from __future__ import annotations

import os
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

PICOSECONDS_PER_MICROSECOND = 1e6
TRANSFERS = {"same_l3": "within an L3", "same_package": "between L3s", "other_package": "between packages",
             "memory": "from or to memory"}
EVENTS = {"atomics": "atomic updates", "locks": "lock calls", "doorbells": "doorbells", "yields": "yields",
          "sleeps": "sleeps", "timeouts": "sleeps that timed out", "cma_calls": "CMA calls",
          "mapping_calls": "mapping calls", "page_faults": "page faults"}
SHOWN_CALLERS = 4
LIBRARY = str(Path(__file__).resolve().parents[2] / "src")


@dataclass
class Report:
    microseconds: float | None = None  # None if the job did not run to its end
    counts: dict[str, int] = field(default_factory=dict)
    sites: list[tuple[list[int], list[int]]] = field(default_factory=list)  # figures, then addresses
    stacks: dict[int, list[int]] = field(default_factory=dict)


def read_report(text: str) -> Report:
    report = Report()
    for kind, *words in map(str.split, text.splitlines()):
        if kind == "time":
            report.microseconds = int(words[0]) / PICOSECONDS_PER_MICROSECOND
        elif kind == "count":
            report.counts[words[0]] = int(words[1])
        elif kind == "site":
            report.sites.append(([int(word) for word in words[:3]], [int(word) for word in words[3:]]))
        else:
            report.stacks[int(words[0])] = [int(word) for word in words[1:]]
    if report.counts:
        report.counts["transfers"] = sum(report.counts[name] for name in TRANSFERS)
    return report


def source_lines(image: Path, addresses: Iterable[int]) -> dict[int, list[str]]:
    """For each return address, the line of its call and those that it was inlined into."""
    question = "".join(f"{address - 1:#x}\n" for address in set(addresses) if 0 < address < 1 << 32)
    answer = subprocess.run(["addr2line", "--addresses", "--inlines", "-e", str(image)], input=question,
                            capture_output=True, text=True, errors="replace", check=True).stdout
    lines: dict[int, list[str]] = defaultdict(list)
    for line in answer.splitlines():
        if line.startswith("0x"):
            found = lines[int(line, 16) + 1]
        elif not line.startswith("??") and "/guest/prelude.h" not in line:
            found.append(line.partition(" (discriminator")[0])
    return lines


def shorten(line: str) -> str:
    return line.rpartition("/src/")[2] if is_in_library(line) else os.path.basename(line)


def is_in_library(line: str) -> bool:
    return line.startswith((LIBRARY, "src/", "./src/")) or ".inc:" in line


def describe_counts(report: Report) -> list[str]:
    lines = [f"{report.microseconds:16,.3f} microseconds of simulated time",
             f"{report.counts['transfers']:16,} line transfers"]
    lines += [f"{report.counts[name]:16,}   {words}" for name, words in TRANSFERS.items()]
    return lines + [f"{report.counts[name]:16,} {words}" for name, words in EVENTS.items()]


def describe_sites(report: Report, image: Path, most: int) -> list[str]:
    lines = source_lines(image, (address for _, addresses in report.sites for address in addresses))
    totals: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0])
    for figures, addresses in report.sites:
        chain = [shorten(line) for address in addresses for line in lines[address]]
        place = " < ".join(chain[:SHOWN_CALLERS])
        totals[place] = [total + figure for total, figure in zip(totals[place], figures)]
    costliest = sorted(totals.items(), key=lambda item: (-item[1][0], item[0]))[:most]
    return [f"{'microseconds':>16} {'transfers':>11} {'faults':>8}  source line < its callers"] + [
        f"{time / PICOSECONDS_PER_MICROSECOND:16,.3f} {transfers:11,} {faults:8,}  {place}"
        for place, (time, transfers, faults) in costliest]


def describe_stacks(report: Report, image: Path) -> list[str]:
    """Ranks that are in the same place share a line."""
    lines = source_lines(image, (address for stack in report.stacks.values() for address in stack))
    ranks_at: dict[str, list[int]] = defaultdict(list)
    for rank, stack in report.stacks.items():
        ranks_at[" < ".join(shorten(line) for address in stack for line in lines[address])].append(rank)
    return [f"rank{'s' * (len(ranks) > 1)} {' '.join(map(str, ranks))}: called from {place}"
            for place, ranks in ranks_at.items() if place]
