"""Takes the samples. The MPIs take turns at short launches, so that all meet the same machine."""
from __future__ import annotations

import re
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from .cases import HEARTH_ONLY, Case, Plan
from .mpis import FLOOR, HEARTH, Mpi, c_compiler
from .programs import Outcome, Unusable, build, execute
from .results import Results, Sample, compare

CASES_PER_LAUNCH = 48
FLOOR_WORKLOADS = ("pingpong", "stream", "barrier")
GROUPS_APART = ("overlap", "threads", "io", "startup", "memory", *HEARTH_ONLY)  # each has its own launches


def launches(cases: list[Case]) -> list[list[Case]]:
    """Batches of cases that one job can run. A sweep stays whole, since its neighbouring sizes are compared."""
    alike: dict[object, list[list[Case]]] = {}
    for case in cases:
        kind = case.group if case.group in GROUPS_APART else ""
        alone = case.workload if case.group == "sweep" or case.workload == "first_contact" else ""
        batches = alike.setdefault((kind, alone, case.ranks, case.threads > 1), [[]])
        if len(batches[-1]) == CASES_PER_LAUNCH and not alone:
            batches.append([])
        batches[-1].append(case)
    return [batch for batches in alike.values() for batch in batches]


def samples_in(outcome: Outcome, case: Case) -> list[Sample]:
    if case.group == "startup":
        return [] if outcome.problem else [Sample(round(outcome.seconds * 1e6))]
    label = case.workload if case.group == "io" else f"sample {case.argument}"
    return [Sample(*map(float, figures.split()))
            for figures in re.findall(rf"^{label} ([-+.e\d ]+)\n", outcome.output, re.MULTILINE)]


@dataclass
class Bench:
    plan: Plan
    cpus: list[int]
    programs: Path
    scratch: Path
    results: Results
    mpis: list[Mpi] = field(default_factory=list)
    failed: set[tuple[str, Case]] = field(default_factory=set)

    def report(self, problem: str) -> None:
        print(problem, file=sys.stderr, flush=True)
        self.results.problems.append(problem)

    def is_pinned(self, case: Case) -> bool:
        return case.ranks <= len(self.cpus) and case.threads <= 1 and case.group not in ("startup", "memory")

    def enrol(self, mpi: Mpi) -> None:
        """Raises Unusable unless the MPI can run a job of two ranks."""
        command = [*mpi.launcher, *mpi.unpinned, "-n", "2", build("workloads", mpi.compiler, self.programs)]
        outcome = execute(command, mpi.settings, limit=15)
        version = re.search(r"^ranks 2 version (.*)", outcome.output, re.MULTILINE)
        if outcome.problem or not version:
            raise Unusable(outcome.problem or "its launcher did not start one job of 2 ranks")
        self.mpis.append(mpi)
        settings = {**mpi.settings, **mpi.yield_settings}
        self.results.mpis[mpi.name] = {"version": " ".join(version[1].split()),
                                       **{name: value for name, value in settings.items() if "/" not in value}}

    def sample_seconds(self, case: Case) -> str:
        """Where cores are shared, a sample has to span several of the scheduler's time slices."""
        seconds = self.plan.pick(0.0001, 0.002, 0.005) / (5 if case.group == "sweep" else 1)
        return str(seconds * (1 if self.is_pinned(case) else 5))

    def program_for(self, mpi: Mpi, batch: list[Case]) -> list[str]:
        first = batch[0]
        if first.group == "io":
            file = self.scratch / "cube"
            file.unlink(missing_ok=True)
            edge = round((first.size / 8) ** (1 / 3))
            return [build("io", mpi.compiler, self.programs), str(edge), self.plan.pick("1", "1", "3"), str(file)]
        program = build("workloads", mpi.compiler, self.programs)
        if first.group == "startup":
            return [program]
        lines = self.scratch / "lines"
        lines.unlink(missing_ok=True)
        lines.write_bytes(bytes(4096))
        return [program, self.sample_seconds(first), str(lines) if self.is_pinned(first) else "-",
                *(case.argument for case in batch)]

    def launch(self, mpi: Mpi, batch: list[Case]) -> Outcome:
        first = batch[0]
        if self.is_pinned(first):
            placement = mpi.pinned
        else:  # Hearth is left to its defaults, except that threads must be free to spread
            placement = [] if mpi.name == HEARTH and not first.threads else mpi.unpinned
        is_oversubscribed = any(case.ranks * max(case.threads, 1) > len(self.cpus) for case in batch)
        try:
            return execute([*mpi.launcher, *placement, "-n", str(first.ranks), *self.program_for(mpi, batch)],
                           {**mpi.settings, **(mpi.yield_settings if is_oversubscribed else {})},
                           limit=self.plan.pick(60, 15, 60) + first.ranks / 4)
        except Unusable as error:
            return Outcome("", 0, str(error))

    def launch_floor(self, batch: list[Case]) -> Outcome:
        first = batch[0]
        arguments = [str(first.ranks)] if first.group == "startup" else [
            *map(str, self.cpus[:2]), self.sample_seconds(first), *(case.argument for case in batch)]
        return execute([build("floor", [c_compiler()], self.programs), *arguments], {}, limit=60)

    def has_floor(self, case: Case) -> bool:
        return case.group == "startup" or (
            case.workload in FLOOR_WORKLOADS and case.group != "sweep" and case.ranks == 2 and self.is_pinned(case))

    def record(self, name: str, batch: list[Case], outcome: Outcome) -> None:
        """A failure is blamed on the first case without a sample, which that MPI then leaves out."""
        missing = []
        for case in batch:
            if samples := samples_in(outcome, case):
                self.results.samples[case].setdefault(name, []).extend(samples)
            else:
                missing.append(case)
        if missing or outcome.problem:
            culprit = missing[0] if missing else batch[-1]
            self.failed.update((name, case) for case in (batch if culprit.group == "io" else [culprit]))
            self.report(f"{name} failed at {culprit.title}: {outcome.problem or 'it printed no sample'}")

    def take_turns(self, batch: list[Case], number: int) -> None:
        group = batch[0].group
        mpis = [mpi for mpi in self.mpis
                if mpi.only_group in ("", group) and (mpi.name == HEARTH or group not in HEARTH_ONLY)]
        first = number % len(mpis)  # no MPI always follows the same neighbour's clean-up
        for mpi in mpis[first:] + mpis[:first]:
            if cases := [case for case in batch if (mpi.name, case) not in self.failed]:
                self.record(mpi.name, cases, self.launch(mpi, cases))
        if cases := [case for case in batch if self.has_floor(case) and (FLOOR, case) not in self.failed]:
            self.record(FLOOR, cases, self.launch_floor(cases))

    def rounds_for(self, case: Case, rounds: int) -> int:
        """Memory hardly varies. Unpinned cases lose no samples to the bounce, and are slow to launch."""
        if case.group == "memory":
            return 1
        return rounds if self.is_pinned(case) else rounds - rounds // 3

    def measure(self, cases: list[Case], rounds: int, deadline: float) -> None:
        """After `rounds` rounds, up to twice as many again go to cases that lack comparable samples.

        The first round always finishes. Later ones serve the unsettled cases first, and end at the deadline.
        """
        self.results.samples = {case: {} for case in cases}
        extra_rounds = self.plan.pick(0, 2 * rounds, 2 * rounds)
        for number in range(rounds + extra_rounds):
            unsettled = {case for case in cases if not compare(case, self.results.samples[case]).is_settled}
            wanted = [case for case in cases if case in unsettled or number < self.rounds_for(case, rounds)]
            if not wanted or (number and time.monotonic() > deadline):
                return
            print(f"round {number + 1}: {len(wanted)} cases", file=sys.stderr, flush=True)
            for batch in sorted(launches(wanted), key=unsettled.isdisjoint):
                if number and time.monotonic() > deadline:
                    return
                self.take_turns(batch, number)
