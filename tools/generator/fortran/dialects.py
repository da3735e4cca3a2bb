"""What differs between the ABIs in Fortran source. src/fortran/standard/dialect.h has the library's side."""
from __future__ import annotations

from dataclasses import dataclass

SENTINELS = {"BOTTOM": "integer {}", "IN_PLACE": "integer {}", "BUFFER_AUTOMATIC": "integer {}",
             "UNWEIGHTED": "integer {}(1)", "WEIGHTS_EMPTY": "integer {}(1)", "ERRCODES_IGNORE": "integer {}(1)",
             "ARGV_NULL": "character {}(1)", "ARGVS_NULL": "character {}(1,1)",
             "STATUS_IGNORE": "integer {}(MPI_STATUS_SIZE)", "STATUSES_IGNORE": "integer {}(MPI_STATUS_SIZE,1)"}
F08_SENTINELS = SENTINELS | {"STATUS_IGNORE": "type(MPI_Status) {}", "STATUSES_IGNORE": "type(MPI_Status) {}(1)"}

# Common blocks, each with the sentinels in it. A name in quotes is the linker's own.
Blocks = dict[str, list[str]]


@dataclass(frozen=True)
class Dialect:
    abi: str
    blocks: Blocks
    f08_blocks: Blocks
    takes_sections: bool = True  # mpi_f08 has buffers by descriptor, and large counts
    f08_profiling_prefix: str = "PMPI_"

    @property
    def shared_blocks(self) -> Blocks:
        """Those that one module can declare for the other two."""
        return {block: names for block, names in self.blocks.items()
                if self.f08_blocks.get(block) == names and "STATUS" not in names[0]}


def standard() -> Dialect:
    # A block's name has no underscore, so that -fsecond-underscore does not change it.
    blocks = {f"hearth{name.replace('_', '').lower()}": [name] for name in SENTINELS}
    return Dialect("standard", blocks, {block.replace("status", "f08status"): names for block, names in blocks.items()})


def mpich() -> Dialect:
    blocks = {"mpipriv1": ["BOTTOM", "IN_PLACE", "STATUS_IGNORE"], "mpipriv2": ["STATUSES_IGNORE", "ERRCODES_IGNORE"],
              "mpiprivc": ["ARGVS_NULL", "ARGV_NULL"], "mpifcmb5": ["UNWEIGHTED"], "mpifcmb9": ["WEIGHTS_EMPTY"],
              "mpifcmba": ["BUFFER_AUTOMATIC"]}
    symbols = {name: f"__mpi_f08_link_constants_MOD_mpi_{name.lower()}" for name in SENTINELS}
    symbols |= {name: f"MPIR_F08_MPI_{name}" for name in ("BOTTOM", "IN_PLACE")}
    symbols |= {name: f"MPIR_F08_MPI_{name}_OBJ" for name in ("STATUS_IGNORE", "STATUSES_IGNORE")}
    return Dialect("mpich", blocks, {f"'{symbol}'": [name] for name, symbol in symbols.items()},
                   f08_profiling_prefix="PMPIR_")


def openmpi() -> Dialect:
    blocks = {f"mpi_fortran_{name.lower()}": [name] for name in SENTINELS if name != "BUFFER_AUTOMATIC"}
    return Dialect("openmpi", blocks, blocks, takes_sections=False)


DIALECTS = {dialect.abi: dialect for dialect in (standard(), mpich(), openmpi())}
