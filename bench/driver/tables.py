"""Results as a table for the terminal, and the headline rows as Markdown."""
from __future__ import annotations

import re
import statistics

from .cases import Case, is_headline, size_name
from .findings import CLIFF, cliffs_in, kinships_in, steps_in
from .mpis import FLOOR, HEARTH
from .results import Results, Row, is_peer

UNITS = {"bandwidth": "GB/s", "rate": "M/s", "io": "ms", "startup": "ms", "memory": "MiB"}


def unit_of(case: Case) -> str:
    return UNITS.get(case.group, "µs")


def in_unit(case: Case, value: float) -> float:
    pairs = max(1, case.ranks // 2)
    return {"GB/s": case.size / value / 1000, "M/s": pairs / value, "ms": value / 1000}.get(unit_of(case), value)


def printable(text: object) -> str:
    """A result file may come from anyone, and must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in str(text))


def markdown_text(text: object) -> str:
    return re.sub(r"([\\`*|<>\[\]&]|\b_|_\b)", r"\\\1", printable(text))


def figure(row: Row, name: str) -> str:
    if name not in row.medians:
        return "-"
    value = in_unit(row.case, row.medians[name])
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def lead_of(row: Row) -> str:
    return f"{'' if row.is_settled else '~'}{row.lead:.2f}x" if row.lead else "-"


def names_in(rows: list[Row]) -> list[str]:
    names = {name for row in rows for name in row.medians}
    return sorted(names, key=lambda name: (name == FLOOR, is_peer(name), name))


def aligned(lines: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*lines)]
    return [line[0].ljust(widths[0]) + "".join(cell.rjust(width + 2) for cell, width in zip(line[1:], widths[1:]))
            for line in lines]


def heading(results: Results) -> list[str]:
    versions = (f"{name}: {facts.get('version')}" for name, facts in results.mpis.items()
                if name == HEARTH or is_peer(name))
    return [f"{results.machine.get('processor')}, {results.cores} cores, Linux {results.machine.get('kernel')}; "
            f"{results.effort} run of {results.date}.", "; ".join(versions) + "."]


def tally(rows: list[Row]) -> str:
    leads = [(row.lead, row.case.title) for row in rows if row.lead]
    if not leads:
        return f"{len(rows)} rows; none could be compared with a peer."
    mean = statistics.geometric_mean(lead for lead, _ in leads)
    return (f"Hearth is ahead of the best peer in {sum(lead > 1 for lead, _ in leads)} of {len(leads)} compared rows "
            f"({len(rows)} measured). Geometric mean {mean:.2f}x; least {min(leads)[0]:.2f}x, at {min(leads)[1]}.")


def summary(rows: list[Row]) -> list[str]:
    patterns = [row for row in rows if row.case.group == "patterns" and row.lead]
    return [*(f"Patterns on {ranks} ranks: {tally([row for row in patterns if row.case.ranks == ranks])}"
              for ranks in sorted({row.case.ranks for row in patterns})), tally(rows)]


def cliff_lines(rows: list[Row]) -> list[str]:
    steps = steps_in(rows)
    if not steps:
        return []
    cliffs, compared = cliffs_in(steps), sum(step.is_comparable for step in steps)
    return [*(f"Cliff: {step.above.case.workload} on {step.above.case.ranks} ranks takes {figure(step.below, HEARTH)} "
              f"µs at {size_name(step.below.case.size)} and {figure(step.above, HEARTH)} µs at "
              f"{size_name(step.above.case.size)} ({step.height:.2f}x)." for step in cliffs),
            f"Cliffs above {CLIFF}x: {len(cliffs)} in {compared} steps of size; "
            f"{len(steps) - compared} more could not be compared."]


def kinship_cells(results: Results, rows: list[Row]) -> list[list[str]]:
    """The limits do not hold for ranks that share cores."""
    lines = [[kin.row.case.title, figure(kin.row, HEARTH), kin.relative.case.workload, figure(kin.relative, HEARTH),
              f"{'' if kin.is_comparable else '~'}{kin.ratio:.2f}x",
              "-" if kin.row.case.ranks > results.cores else f"{'over ' * (kin.ratio > kin.limit)}{kin.limit:g}x"]
             for kin in kinships_in(rows)]
    return [["relatives (µs)", HEARTH, "relative", "its time", "ratio", "limit"], *lines] if lines else []


def text_table(results: Results, rows: list[Row]) -> str:
    lines = heading(results)
    groups = list(dict.fromkeys(row.case.group for row in rows))
    for group in groups:
        if group == "relatives" or (group == "sweep" and len(groups) > 1):  # that has a thousand rows
            continue
        members = [row for row in rows if row.case.group == group]
        names = names_in(members)
        lines += ["", *aligned([[f"{group} ({unit_of(members[0].case)})", "bounce", *names, "lead"], *(
            [row.case.title, f"{row.bounce:.3f}" if row.bounce else "-", *(figure(row, name) for name in names),
             lead_of(row)] for row in members)])]
    for part in (aligned(kinship_cells(results, rows)), cliff_lines(rows)):
        lines += ["", *part] if part else []
    return "\n".join(map(printable, [*lines, "", *results.problems, *summary(rows)]))


def markdown_table(results: Results, rows: list[Row]) -> str:
    """The headline rows, every row that Hearth loses, and the cliffs."""
    shown = [row for row in rows if is_headline(row.case, results.cores) or (row.lead or 1) < 1]
    names = [name for name in names_in(shown) if not name.startswith(f"{HEARTH}-")]
    cells = [["Case", "Unit", "Bounce", *names, "Lead"], ["---", "---", *["---:"] * (len(names) + 2)],
             *([row.case.title, unit_of(row.case), f"{row.bounce:.2f}" if row.bounce else "-",
                *(figure(row, name) for name in names), lead_of(row)] for row in shown)]
    table = ("| " + " | ".join(map(markdown_text, line)) + " |" for line in cells)
    return "\n".join([*map(markdown_text, heading(results)), "", *table, "",
                      *map(markdown_text, [*results.problems, *cliff_lines(rows), *summary(rows)])])
