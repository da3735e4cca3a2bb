"""Measures Hearth beside the other MPIs that are installed, and beside the bare machine.

Prints a table, and writes a result file and plots. docs/performance.md describes the method.
"""
from __future__ import annotations

import argparse
import datetime
import math
import os
import sys
import tempfile
import time
from pathlib import Path

from driver import machine
from driver.cases import EFFORTS, GROUPS, HEARTH_ONLY, Plan, cases_of
from driver.mpis import HEARTH, PEER_NAMES, Mpi, find_peers, hearth_and_variants
from driver.plots import write_plots
from driver.programs import Unusable, execute
from driver.results import Results, load
from driver.rounds import Bench
from driver.tables import markdown_table, text_table

QUICK_SECONDS, SECONDS_TO_PROBE = 88, 300


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"{', '.join(GROUPS)} (default: all)")
    parser.add_argument("--hearth", type=Path, default="build", metavar="PREFIX",
                        help="Hearth's build folder or installation (default: build)")
    parser.add_argument("--out", type=Path, default="build/bench", metavar="FOLDER",
                        help="where results.json, probed.machine and plots/ go (default: build/bench)")
    parser.add_argument("--effort", choices=EFFORTS, default="full",
                        help="quick takes about 90 s; smoke only shows that everything runs")
    parser.add_argument("--rounds", type=int, help="turns of each MPI at each case (default: 7, or 3 if quick)")
    parser.add_argument("--peers", metavar="LIST",
                        help=f"some of {','.join(PEER_NAMES)}, or none (default: those found)")
    parser.add_argument("--read", type=Path, metavar="FILE", help="show this result file, and measure nothing")
    parser.add_argument("--bounce", type=float, default=0, metavar="MICROSECONDS",
                        help="compare the samples taken at about this core-to-core latency (default: the usual one)")
    parser.add_argument("--markdown", type=Path, metavar="FOLDER",
                        help="print the headline rows and the losses as Markdown, and write the plots to FOLDER")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - set(GROUPS):
        parser.error(f"no group is called {min(unknown)}; choose from {', '.join(GROUPS)}")
    if arguments.peers and (unknown := set(arguments.peers.split(",")) - {*PEER_NAMES, "none"}):
        parser.error(f"no peer is called {min(unknown)}; choose from {', '.join(PEER_NAMES)}, none")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not 0 <= arguments.bounce < math.inf:
        parser.error("--bounce must be a time in microseconds, such as 0.06")
    return arguments


def chosen_peers(bench: Bench, listed: str | None) -> list[Mpi]:
    root = Path(os.environ.get("MPI_PEERS") or Path.home() / ".cache/mpi-peers").resolve()
    found = find_peers(root, bench.cpus)
    if not listed:
        return [peer for peer in found if bench.plan.effort == "full" or peer.name != "openmpi-ucx"]
    names = listed.split(",")
    for name in sorted(set(names) - {"none", *(peer.name for peer in found)}):
        bench.report(f"{name} is left out: it is neither under $MPI_PEERS nor the distribution's")
    return [peer for peer in found if peer.name in names]


def enrol_all(bench: Bench, arguments: argparse.Namespace, groups: list[str]) -> None:
    for mpi in hearth_and_variants(arguments.hearth.resolve()):
        if mpi.only_group in ("", *groups):
            try:
                bench.enrol(mpi)
            except Unusable as error:
                raise Unusable(f"Hearth in {arguments.hearth} does not run: {error}; run `make`") from error
    bench.results.mpis[HEARTH].update(item for item in os.environ.items() if item[0].startswith("HEARTH_"))
    if set(groups) <= set(HEARTH_ONLY):
        return
    for peer in chosen_peers(bench, arguments.peers):
        try:
            bench.enrol(peer)
        except Unusable as error:
            bench.report(f"{peer.name} is left out: {error}")


def probe_machine(bench: Bench, prefix: Path) -> None:
    outcome = execute([f"{prefix}/bin/hearth", "probe", "--machine-file"], {}, SECONDS_TO_PROBE)
    if outcome.problem:
        bench.report(f"The machine was not probed: {outcome.problem}")
    else:
        bench.results.machine_file = outcome.output


def measure(arguments: argparse.Namespace) -> tuple[Results, bool]:
    """The results, and whether Hearth ran every case."""
    cpus = machine.one_cpu_per_core()
    plan = Plan(arguments.effort, len(cpus))
    is_timed = plan.effort == "quick" and not arguments.rounds
    deadline = time.monotonic() + QUICK_SECONDS if is_timed else math.inf
    groups = arguments.groups or list(GROUPS)
    results = Results(datetime.date.today().isoformat(), plan.effort, plan.cores, machine.describe())
    out = arguments.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="hearth-bench-") as scratch:
        bench = Bench(plan, cpus, out / "programs", Path(scratch), results)
        enrol_all(bench, arguments, groups)
        try:
            probe_machine(bench, arguments.hearth.resolve())
            bench.measure(cases_of(plan, groups), arguments.rounds or plan.pick(1, 3, 7), deadline)
        except KeyboardInterrupt:
            bench.report("The run was interrupted.")
    results.save(out / "results.json")
    print(f"The file to send back is {out / 'results.json'}", file=sys.stderr)
    has_failed = any(name.startswith(HEARTH) for name, _ in bench.failed)
    return results, not has_failed and all(HEARTH in samples for samples in results.samples.values())


def main() -> int:
    arguments = parse_arguments()
    try:
        results, is_whole = (load(arguments.read), True) if arguments.read else measure(arguments)
        rows = [row for row in results.rows(arguments.bounce)
                if row.case.group in arguments.groups or not arguments.groups]
        print((markdown_table if arguments.markdown else text_table)(results, rows), flush=True)
        write_plots(rows, arguments.markdown or arguments.out / "plots")
        if results.machine_file and not arguments.markdown:
            (arguments.out / "probed.machine").write_text(results.machine_file, encoding="utf-8")
    except (OSError, ValueError, Unusable) as error:
        sys.exit(f"bench: {error}")
    return 0 if is_whole else 1


if __name__ == "__main__":
    sys.exit(main())
