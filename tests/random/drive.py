"""Runs random programs (see program.h) on every path of the library, and prints the totals.

A job fails if its status is not 0, or if it prints anything but its own figures. Deadlock detection is on, so a
false alarm fails too. Without --minutes this is the quick form, which is the same every time.
"""
import argparse
import os
import random
import re
import shlex
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

sys.dont_write_bytecode = True
import paths  # noqa: E402

QUICK_RANKS = [2, 3, 2, 4, 5, 2, 3, 9, 1, 2, 7, 3, 2, 17]
LONG_RANKS = [2, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 11, 13, 16, 17, 24, 31, 33, 47, 64]
THREADS = [0, 0, 1, 2, 4]
SECONDS_ALLOWED = 300

# The quick form always has the collectives for many cores: once with consecutive ranks in an L3, and once apart.
MANY_CORES = {"HWLOC_SYNTHETIC": "package:2 numa:1 l3:3 core:4 pu:1", "HEARTH_COLL_SLOTS_AFTER": "0",
              "HEARTH_CROWDED": "no", "HEARTH_SPIN_MICROSECONDS": "0"}

# Ranks, threads and settings of the jobs that watch memory. A run has one for every few minutes.
LONG_LIVED = [(3, 3, {}), (8, 0, paths.TINY | {"HEARTH_CROSS_COPY": "off"}), (64, 0, {}), (2, 0, {}),
              (5, 4, {"HEARTH_THREAD_MODEL": "handoff", "HEARTH_PROGRESS_THREAD": "on"}),
              (17, 0, {"HWLOC_SYNTHETIC": "package:2 numa:2 l3:2 core:8 pu:1"})]
MINUTES_PER_LONG_LIVED = 1.5
SHARE_OF_LONG_LIVED = 0.4

TOTALS = re.compile(r"programs (\d+) operations (\d+) bytes (\d+)")
MEMORY = re.compile(r"laps (\d+) (heap|resident|shared) (\d+) grew (-?\d+)")


@dataclass
class Job:
    ranks: int
    threads: int
    settings: dict
    seed: int
    programs: int
    warm_up: int = 0

    def command(self, build):
        unit = "core" if self.seed % 2 else "l3cache"  # consecutive ranks share an L3, or none do
        placement = ["--map-by", unit, "--bind-to", "core"] if "HWLOC_SYNTHETIC" in self.settings else []
        words = ["env", *(f"{name}={value}" for name, value in self.settings.items()),
                 build / "bin/mpiexec", "-n", self.ranks, *placement, "--timeout", SECONDS_ALLOWED + 20 * self.warm_up,
                 build / "tests/random/programs", "--seed", self.seed, "--programs", self.programs,
                 "--threads", self.threads, *(["--warm-up", self.warm_up] if self.warm_up else [])]
        return [str(word) for word in words]


@dataclass
class Summary:
    jobs_by_ranks: Counter = field(default_factory=Counter)
    programs: int = 0
    operations: int = 0
    bytes_checked: int = 0
    memory_rows: list = field(default_factory=list)

    def add(self, job, output):
        programs, operations, bytes_checked = map(int, TOTALS.search(output).groups())
        self.jobs_by_ranks[job.ranks] += 1
        self.programs += programs
        self.operations += operations
        self.bytes_checked += bytes_checked
        if stretches := MEMORY.findall(output):
            last = {name: f"{int(held) // 1024:,} ({int(grew) // 1024:+,})" for _, name, held, grew in stretches}
            self.memory_rows.append([job.ranks, max(job.threads, 1), stretches[-1][0], f"{operations:,}",
                                     last["heap"], last["resident"], last["shared"]])

    def print(self, seconds):
        print(f"{self.programs:,} programs in {sum(self.jobs_by_ranks.values()):,} jobs and {seconds:,.0f} s: "
              f"{self.operations:,} operations, {self.bytes_checked:,} bytes checked, none wrong")
        print("ranks (jobs):", ", ".join(f"{ranks} ({jobs})" for ranks, jobs in sorted(self.jobs_by_ranks.items())))
        if self.memory_rows:
            print("KiB for each rank at the end (and growth over the second half of the laps), worst rank:")
            for row in [["ranks", "threads", "laps", "operations", "heap", "resident", "shared"], *self.memory_rows]:
                print("{:>6}{:>9}{:>7}{:>13}{:>16}{:>16}{:>16}".format(*row))


def run(job, build):
    """Returns the job's output, or exits with a report."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("HEARTH_", "HWLOC_"))}
    command = job.command(build)
    result = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, text=True, errors="replace")
    lines = result.stdout.splitlines()
    stray = [line for line in lines if not TOTALS.fullmatch(line) and not MEMORY.fullmatch(line)]
    if result.returncode or stray or not TOTALS.search(result.stdout):
        sys.exit("\n".join([*lines[:30], f"The job failed, with status {result.returncode}. To run it again:",
                            shlex.join(command)]))
    return result.stdout


def short_jobs(dice, rank_counts, work):
    """`work` is about the number of programs, times their ranks and threads."""
    for ranks, threads, settings in zip(rank_counts, paths.deal(dice, THREADS), paths.mixtures(dice)):
        yield Job(ranks, threads, settings, dice.randrange(10**9), max(2, work // ranks // max(1, threads // 2)))


def quick_form(dice):
    yield from short_jobs(dice, QUICK_RANKS, work=30)
    for parity, ranks in enumerate([18, 21]):
        yield Job(ranks, 0, MANY_CORES, 2 * dice.randrange(10**8) + parity, 3)


def long_lived_jobs(dice, minutes):
    chosen = LONG_LIVED[:int(minutes / MINUTES_PER_LONG_LIVED)]
    for ranks, threads, settings in chosen:
        # Blocks in malloc's per-thread caches would count as allocated.
        settings = settings | {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
        warm_up = round(60 * minutes * SHARE_OF_LONG_LIVED / len(chosen) / 2)
        yield Job(ranks, threads, settings, dice.randrange(10**9), max(3, 12 // ranks), warm_up)


def long_form(dice, minutes):
    end = time.monotonic() + 60 * minutes
    yield from long_lived_jobs(dice, minutes)
    for number, job in enumerate(short_jobs(dice, paths.deal(dice, LONG_RANKS), work=100)):
        if number >= len(LONG_RANKS) and time.monotonic() > end:
            return
        yield job


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--minutes", type=float, help="run the long form")
    parser.add_argument("--seed", type=int, help="by default 1 in the quick form, and a new one in the long form")
    arguments = parser.parse_args()
    seed = arguments.seed
    if seed is None:
        seed = 1 if arguments.minutes is None else random.randrange(10**6)
    print(f"seed {seed}", flush=True)
    dice = random.Random(seed)
    jobs = quick_form(dice) if arguments.minutes is None else long_form(dice, arguments.minutes)
    summary, began = Summary(), time.monotonic()
    for job in jobs:
        summary.add(job, run(job, arguments.build))
    summary.print(time.monotonic() - began)


if __name__ == "__main__":
    main()
