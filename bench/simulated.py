"""Runs the workloads of bench/simulator/table on simulated machines: `make bench-simulated` prints their times,
`make bench-steps` looks for steps in those, and `make test-simulated` holds their counts to the gates.
docs/simulator.md describes all three."""
from __future__ import annotations

import argparse
import functools
import itertools
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from simulator import steps, table
from simulator.cells import BY_CORE, Cell, data_lines, map_on_cores, measure, measure_all, parse_size
from simulator.report import EVENTS, TRANSFERS, describe_sites
from simulator.run import SOURCE, Refusal

COLUMNS = ["epyc-2x64:128", "epyc-2x64:100", "epyc-2x64:27", "epyc-2x64:2", "epyc-rome-2x64:128", "xeon-2x56:112",
           "graviton-96:96", "ryzen-16:16"]
ROWS = SOURCE / "bench/simulator/table/rows.txt"
STEP_COLUMNS = ["epyc-2x64:36"]  # beyond the largest number of ranks that changes a method on dedicated cores
GATE_COLUMN = "epyc-2x64:64"


def choose_rows(words: list[str]) -> list[str]:
    """A word is part of a workload's name, or a whole row of any size."""
    rows = [f"{name}:{size}" for name, *sizes in data_lines(ROWS) for size in sizes]
    chosen: list[str] = []
    for word in words or [""]:
        found = [word] if ":" in word else [row for row in rows if word in row.partition(":")[0]]
        if not found:
            raise Refusal(f"no workload's name has {word!r} in it; bench/simulator/table/rows.txt lists them")
        chosen += found
    return list(dict.fromkeys(chosen))


def print_table(options: argparse.Namespace) -> int:
    baseline = table.read_table(options.baseline) if options.baseline else {}
    columns = list(dict.fromkeys(options.on or COLUMNS))
    cells = [Cell(row, column) for row in choose_rows(options.rows) for column in columns]
    is_long = options.counts or options.sites
    print(table.counts_heading() if is_long else table.line(table.CORNER, columns, columns))
    times: dict[Cell, float] = {}
    for cell, result in zip(cells, measure_all(cells, options.build, options.placement, options.sites > 0)):
        times[cell] = result.microseconds
        if is_long:
            print(table.counts_line(cell, result), flush=True)
        elif cell.column == columns[-1]:
            texts = [table.figure(times[Cell(cell.row, column)]) for column in columns]
            print(table.line(cell.row, columns, texts), flush=True)
        if options.sites:
            print(*describe_sites(result.report, options.build / "simulated/workloads", options.sites), sep="\n")
    if baseline:
        print("", *table.comparison(times, baseline), sep="\n")
    return 0


def time_edges(options: argparse.Namespace) -> Iterator[tuple[steps.Edge, float, float]]:
    @functools.cache
    def time_of(cell: Cell) -> float:
        return measure(cell, options.build, options.placement, False).microseconds

    def examine(span: steps.Edge) -> list[tuple[steps.Edge, float, float]]:
        edges = steps.narrow(span, time_of) if options.all_sizes else [span]
        return [(edge, time_of(edge.cells()[0]), time_of(edge.cells()[1])) for edge in edges]

    choose = steps.choose_spans if options.all_sizes else steps.choose_edges
    spans = choose(options.rows, options.form or list(steps.FORMS), options.on or STEP_COLUMNS,
                   parse_size(options.largest))
    return itertools.chain.from_iterable(map_on_cores(examine, spans))


def check_steps(options: argparse.Namespace) -> int:
    edges = steep = 0
    for edge, below, above in time_edges(options):
        edges += 1
        step = edge.step(below, above)
        steep += step > steps.LIMIT
        print(f"{'STEP' if step > steps.LIMIT else 'even':4} {step:5.2f} {edge.workload:19} {edge.column:18} "
              f"{edge.below:7} bytes {table.figure(below):>6} us, {edge.above:7} bytes {table.figure(above):>6} us",
              flush=True)
    print(f"{edges - steep} of {edges} edges have no step of more than {steps.LIMIT}")
    return 1 if steep else 0


def check_gates(options: argparse.Namespace) -> int:
    gates, names = data_lines(options.file), ["transfers", *TRANSFERS, *EVENTS]
    for gate in gates:
        if len(gate) != 4 or not (gate[1] + gate[3]).isdigit() or gate[2] not in names:
            raise Refusal(f"{options.file}: '{' '.join(gate)}' is not 'WORKLOAD:SIZE WARM_UP_CALLS COUNT MOST', "
                          f"with one of these counts: {', '.join(names)}")
    cells = list(dict.fromkeys(Cell(row, GATE_COLUMN, warm_up_calls) for row, warm_up_calls, _, _ in gates))
    results = dict(zip(cells, measure_all(cells, options.build, shlex.split(BY_CORE))))
    broken = 0
    for row, warm_up_calls, name, most in gates:
        count = results[Cell(row, GATE_COLUMN, warm_up_calls)].counts[name]
        broken += count > int(most)
        print(f"{'BROKEN' if count > int(most) else 'holds':6} {row:20} {count:9.1f} {name} a call, at most {most}")
    print(f"{len(gates) - broken} of {len(gates)} gates hold on {GATE_COLUMN}")
    return 1 if broken else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    commands = parser.add_subparsers(required=True, dest="command")
    times, edges = commands.add_parser("table"), commands.add_parser("steps")
    for command in times, edges:
        command.add_argument("rows", nargs="*", metavar="WORKLOAD[:SIZE]")
        command.add_argument("--on", action="append", metavar="MACHINE:RANKS")
        command.add_argument("--placement", type=shlex.split, default=BY_CORE, help="options for mpiexec")
    edges.add_argument("--largest", default="64K", help="leave out the edges above this size")
    edges.add_argument("--all-sizes", action="store_true", help="search all sizes, not the listed edges")
    edges.add_argument("--form", action="append", choices=steps.FORMS)
    times.add_argument("--baseline", type=Path, help="a file with an earlier table")
    times.add_argument("--counts", action="store_true")
    times.add_argument("--sites", type=int, default=0)
    commands.add_parser("gates").add_argument("file", type=Path)
    options = parser.parse_args()
    try:
        return {"table": print_table, "steps": check_steps, "gates": check_gates}[options.command](options)
    except Refusal as refusal:
        print(f"simulate: {refusal}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
