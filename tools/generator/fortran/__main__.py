"""usage: python3 -m tools.generator.fortran FOLDER ABI

Writes the generated files of one ABI's Fortran bindings, and leaves alone those that would not change."""
import sys
from pathlib import Path

from ..files import write_if_changed
from . import constants, entries, interfaces, sections
from .dialects import DIALECTS


def main() -> None:
    dialect = DIALECTS[sys.argv[2]]
    files = {
        "mpif.h": constants.mpif_h(dialect),
        "constants.inc": constants.shared_constants(dialect),
        "handle_types.inc": constants.handle_types(dialect),
        "handle_comparisons.inc": constants.handle_comparisons(),
        "mpi.inc": constants.untyped_constants(dialect) + interfaces.mpi_module(),
        "mpi_f08.inc": constants.f08_constants(dialect) + interfaces.mpi_f08_module(dialect),
    }
    if dialect.abi == "standard":  # the C sources serve every ABI
        files |= {"plain.h": entries.plain_header(), "plain.c": entries.plain_source(), "sections.c": sections.source()}
    for name, lines in files.items():
        write_if_changed(Path(sys.argv[1]) / name, "\n".join([*lines, ""]))


if __name__ == "__main__":
    main()
