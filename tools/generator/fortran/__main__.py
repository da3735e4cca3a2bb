"""usage: python3 -m tools.generator.fortran FILE

Prints one generated file of the Fortran bindings, given its name."""
import sys
from collections.abc import Callable

from . import constants, entries, interfaces, sections

WRITERS: dict[str, Callable[[], list[str]]] = {
    "mpif.h": constants.mpif_h,
    "constants.inc": constants.shared_constants,
    "handle_types.inc": constants.handle_types,
    "handle_comparisons.inc": constants.handle_comparisons,
    "mpi.inc": lambda: constants.handle_constants(typed=False) + interfaces.mpi_module(),
    "mpi_f08.inc": lambda: constants.handle_constants(typed=True) + interfaces.mpi_f08_module(),
    "plain.h": entries.plain_header,
    "plain.c": entries.plain_source,
    "sections.c": sections.source,
}

if __name__ == "__main__":
    print("\n".join(WRITERS[sys.argv[1]]()))
