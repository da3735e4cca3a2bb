"""usage: python3 -m tools.generator.header TEMPLATE

Prints mpi.h: the template with every function's prototype and the inline conversions filled in."""
import sys
from itertools import permutations
from pathlib import Path

from .table import HANDLES, read_functions

PREFIXES = ("MPI_", "PMPI_")
STATUS_TYPES = {"c": "MPI_Status", "f": "MPI_Fint", "f08": "MPI_F08_status"}


def handle_conversions(prefix: str, kind: str) -> list[str]:
    stem = prefix + ("Type" if kind == "Datatype" else kind)
    return [f"HEARTH_INLINE MPI_{kind} {stem}_f2c(MPI_Fint handle) "
            f"{{ return HEARTH_F2C(MPI_{kind}, {stem}_fromint, handle); }}",
            f"HEARTH_INLINE MPI_Fint {stem}_c2f(MPI_{kind} handle) "
            f"{{ return HEARTH_C2F({stem}_toint, handle); }}"]


def status_conversion(prefix: str, source: str, target: str) -> str:
    return (f"HEARTH_INLINE int {prefix}Status_{source}2{target}(const {STATUS_TYPES[source]} *from, "
            f"{STATUS_TYPES[target]} *to) {{ return hearth_copy_status(from, to); }}")


def main() -> None:
    functions = read_functions()
    prototypes = [f"{function.prototype(large, prefix)};"
                  for prefix in PREFIXES for function in functions for large in function.widths]
    conversions = [line for prefix in PREFIXES for kind in HANDLES for line in handle_conversions(prefix, kind)]
    conversions += [status_conversion(prefix, *pair) for prefix in PREFIXES for pair in permutations(STATUS_TYPES, 2)]
    template = Path(sys.argv[1]).read_text()
    sys.stdout.write(template.replace("@PROTOTYPES@", "\n".join(prototypes))
                     .replace("@CONVERSIONS@", "\n".join(conversions)))


if __name__ == "__main__":
    main()
