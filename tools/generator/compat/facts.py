"""Reads constants.txt and handles.txt, which hold what is known about each foreign ABI."""
from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..header import template

HERE = Path(__file__).resolve().parent
ABIS = ("mpich", "openmpi")


@dataclass(frozen=True)
class Family:
    name: str
    is_flags: bool
    values: dict[str, int]


@dataclass(frozen=True)
class Handle:
    kind: str
    name: str
    value: str  # a C expression
    symbol: str | None  # the exported object, where the handle is an address
    size: int
    fortran: int | None


def sections(file: str) -> Iterator[tuple[list[str], list[list[str]]]]:
    """Yields the words of each [heading], and those of the rows below it."""
    text = re.sub(r"^#.*\n", "", (HERE / file).read_text(), flags=re.MULTILINE)
    for heading, body in re.findall(r"^\[(.*)\]\n([^\[]*)", text, re.MULTILINE):
        yield heading.split(), [line.split() for line in body.splitlines() if line]


def read_families(abi: str) -> list[Family]:
    column = 1 + ABIS.index(abi)
    return [Family("".join(heading[:1]), "flags" in heading, {row[0]: int(row[column], 0) for row in rows})
            for heading, rows in sections("constants.txt")]


def read_handles(abi: str) -> list[Handle]:
    handles = []
    for (kind, size), rows in sections("handles.txt"):
        for name, value, symbol, fortran in rows:
            if abi == "mpich" and value != "-":
                handles.append(Handle(kind, name, value, None, 0, None))
            elif abi == "openmpi" and symbol != "-":
                number = None if fortran == "-" else int(fortran)
                handles.append(Handle(kind, name, f"&{symbol}", symbol, int(size), number))
    return handles


def standard_values() -> dict[str, int]:
    """The standard ABI's integer constants and predefined handles."""
    found = re.findall(r"^(?:    MPI_(\w+) = |#define MPI_(\w+) +(?:\(\(MPI_\w+\)(?=0x)|\(?))(-?\d\w*)",
                       template("mpi"), re.MULTILINE)
    return {enumerator or macro: int(value, 0) for enumerator, macro, value in found}


def read_constants(abi: str) -> dict[str, int]:
    return {name: value for family in read_families(abi) for name, value in family.values.items()}
