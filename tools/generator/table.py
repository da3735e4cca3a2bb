"""Reads the API table, whose format tools/api/README.md describes."""
from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

TABLE = Path(__file__).resolve().parent.parent / "api"

HANDLES = ("Comm", "Datatype", "Errhandler", "File", "Group", "Info", "Message", "Op", "Request", "Session", "Win")
INTEGERS = ("int", "length", "logical", "rank", "tag", "index", "keyval", "error", "enum", "flags", "weight")
# The C type in the plain function and in its _c twin.
TWO_WIDTHS = {"count": ("int", "MPI_Count"), "stride": ("int", "MPI_Count"), "displ": ("int", "MPI_Aint"),
              "span": ("MPI_Aint", "MPI_Count")}
ONE_WIDTH = {**dict.fromkeys(INTEGERS, "int"), "aint": "MPI_Aint", "offset": "MPI_Offset", "large": "MPI_Count",
             "double": "double"}
VOID_POINTERS = ("buffer", "state", "address")

FUNCTION = re.compile(r"(\w+)\((.*)\)(?: -> (\w+))?((?: \w+)*)")
PARAMETER = re.compile(r"(?:(const|out|inout) )?(\w+) (\w+)(?:\[(\w*)\])?([?~]?)")


def c_type(kind: str, large: bool = False) -> str:
    if kind in TWO_WIDTHS:
        return TWO_WIDTHS[kind][large]
    return ONE_WIDTH.get(kind, f"MPI_{kind}")


@dataclass(frozen=True)
class Parameter:
    mode: str  # "", "const", "out" or "inout"
    kind: str
    name: str
    length: str | None  # None unless an array; "" if no parameter gives the length
    mark: str

    @property
    def is_array(self) -> bool:
        return self.length is not None

    @property
    def is_written(self) -> bool:
        return self.mode in ("out", "inout")

    @property
    def is_callback(self) -> bool:
        return "_function" in self.kind

    def declaration(self, large: bool = False) -> str:
        const = "const " if self.mode == "const" else ""
        if self.kind in VOID_POINTERS:
            return f"{const}void *{self.name}"
        if self.kind == "string":
            return f"char *{self.name}" if self.is_written else f"const char *{self.name}"
        if self.kind == "strings":
            return f"char ***{self.name}" if self.is_written else f"char *{self.name}[]"
        if self.kind == "argvs":
            return f"char **{self.name}[]"
        if self.kind == "range":
            return f"int {self.name}[][3]"
        base = const + c_type(self.kind, large)
        # Compilers warn when a sentinel such as MPI_UNWEIGHTED is passed for an array.
        if self.kind in ("Status", "weight") or self.is_callback:
            return f"{base} *{self.name}"
        if self.is_array:
            return f"{base} {self.name}[]"
        return f"{base} *{self.name}" if self.is_written else f"{base} {self.name}"


@dataclass(frozen=True)
class Function:
    chapter: str
    name: str  # without "MPI_"
    parameters: tuple[Parameter, ...]
    result: str
    flags: frozenset[str]

    @property
    def widths(self) -> tuple[bool, ...]:
        """The value of `large` for the plain function and, if there is one, its _c twin."""
        has_twin = "twin" in self.flags or any(p.kind in TWO_WIDTHS for p in self.parameters)
        return (False, True) if has_twin else (False,)

    def full_name(self, large: bool, prefix: str = "MPI_") -> str:
        return f"{prefix}{self.name}{'_c' if large else ''}"

    def prototype(self, large: bool, prefix: str = "MPI_") -> str:
        declarations = [p.declaration(large) for p in self.parameters] + ["..."] * ("variadic" in self.flags)
        return f"{c_type(self.result)} {self.full_name(large, prefix)}({', '.join(declarations) or 'void'})"


def _match(pattern: re.Pattern[str], text: str, where: str) -> re.Match[str]:
    found = pattern.fullmatch(text)
    if not found:
        raise SystemExit(f"{where}: cannot read '{text}'; see tools/api/README.md")
    return found


def _parse_function(chapter: str, line: str, where: str) -> Function:
    name, listed, result, flags = _match(FUNCTION, line, where).groups()
    fields = (_match(PARAMETER, text, where) for text in listed.split(", ") if text)
    parameters = tuple(Parameter(f[1] or "", f[2], f[3], f[4], f[5]) for f in fields)
    return Function(chapter, name, parameters, result or "int", frozenset(flags.split()))


def read_functions() -> list[Function]:
    return [_parse_function(path.stem, line, f"{path}:{number}")
            for path in sorted(TABLE.glob("*.txt"))
            for number, line in enumerate(path.read_text().splitlines(), 1)
            if line and not line.startswith("#")]
