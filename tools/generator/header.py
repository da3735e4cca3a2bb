"""usage: python3 -m tools.generator.header TEMPLATE

Prints mpi.h: the template with every function's prototype filled in."""
import sys
from pathlib import Path

from .table import read_functions


def main() -> None:
    functions = read_functions()
    prototypes = [f"{function.prototype(large, prefix)};"
                  for prefix in ("MPI_", "PMPI_") for function in functions for large in function.widths]
    sys.stdout.write(Path(sys.argv[1]).read_text().replace("@PROTOTYPES@", "\n".join(prototypes)))


if __name__ == "__main__":
    main()
