"""usage: python3 -m tools.generator.header

Prints the standard ABI's mpi.h. It is made of the templates in include/:

    mpi.h.in       types and constants, which the other ABIs' headers and Fortran take from here too
    standard.h.in  what this ABI adds to that
    removed.h.in   the calls that MPI 3.0 removed"""
import re
import sys
from itertools import permutations
from pathlib import Path

from .table import HANDLES, read_functions

ROOT = Path(__file__).resolve().parents[2]
PREFIXES = ("MPI_", "PMPI_")
STATUS_TYPES = {"c": "MPI_Status", "f": "MPI_Fint", "f08": "MPI_F08_status"}


def template(name: str) -> str:
    return (ROOT / "include" / f"{name}.h.in").read_text()


def fill(text: str, **parts: list[str]) -> str:
    for name, lines in parts.items():
        text = text.replace(f"@{name}@", "\n".join(lines))
    return text


def identity(abi: str) -> list[str]:
    version = re.findall(r'HEARTH_VERSION "(.*)"', (ROOT / "src/base/version.h").read_text())[0]
    numbers = zip(("MAJOR", "MINOR", "PATCH"), re.findall(r"\d+", version))
    return ["#define HEARTH_MPI 1", f'#define HEARTH_MPI_VERSION "{version}"',
            *(f"#define HEARTH_MPI_{part}_VERSION {number}" for part, number in numbers), "",
            "/* A comment in each object file, by which the wrappers notice a mix of ABIs. */",
            "#if defined(__GNUC__) && defined(__ELF__)", f'__asm__(".ident \\"Hearth MPI: --abi={abi}\\"");', "#endif"]


def prototypes(prefix: str) -> list[str]:
    return [f"{function.prototype(large, prefix)};" for function in read_functions() for large in function.widths]


def conversion_stem(prefix: str, kind: str) -> str:
    return prefix + ("Type" if kind == "Datatype" else kind)


def handle_conversions(prefix: str, kind: str) -> list[str]:
    stem = conversion_stem(prefix, kind)
    return [f"HEARTH_INLINE MPI_{kind} {stem}_f2c(MPI_Fint handle) "
            f"{{ return HEARTH_F2C(MPI_{kind}, {stem}_fromint, handle); }}",
            f"HEARTH_INLINE MPI_Fint {stem}_c2f(MPI_{kind} handle) "
            f"{{ return HEARTH_C2F({stem}_toint, handle); }}"]


def status_conversions(prefix: str) -> list[str]:
    """Their prototypes."""
    return [f"int {prefix}Status_{source}2{target}(const {STATUS_TYPES[source]} *from, {STATUS_TYPES[target]} *to)"
            for source, target in permutations(STATUS_TYPES, 2)]


def removed_calls(prefix: str) -> list[str]:
    """Their definitions."""
    return re.sub(r"\bMPI_(?=\w+\()", prefix, template("removed")).strip().split("\n\n")


def unless_renamed(declaration: str) -> str:
    """Some builds turn a removed call into its successor with -D."""
    name = re.findall(r"P?MPI_\w+", declaration)[0]
    return f"#ifndef {name}\n{declaration}\n#endif"


def main() -> None:
    conversions = [line for prefix in PREFIXES for kind in HANDLES for line in handle_conversions(prefix, kind)]
    conversions += [f"HEARTH_INLINE {head} {{ return hearth_copy_status(from, to); }}"
                    for prefix in PREFIXES for head in status_conversions(prefix)]
    removed = [unless_renamed(f"HEARTH_REPLACEABLE {call}") for prefix in PREFIXES for call in removed_calls(prefix)]
    sys.stdout.write(fill(template("mpi"), HEARTH_VERSION=identity("standard"),
                          PROTOTYPES=[line for prefix in PREFIXES for line in prototypes(prefix)],
                          ADDITIONS=[fill(template("standard"), CONVERSIONS=conversions, REMOVED=removed)]))


if __name__ == "__main__":
    main()
