"""A foreign ABI's mpi.h, and the translations of its constants."""
import re

from ..table import HANDLES, read_functions
from .facts import Family, read_families, read_handles, standard_header, standard_values

STATUS_FIELDS = {
    "mpich": "unsigned bytes_low, bytes_high_and_cancelled; int MPI_SOURCE, MPI_TAG, MPI_ERROR;",
    "openmpi": "int MPI_SOURCE, MPI_TAG, MPI_ERROR, cancelled; int64_t bytes __attribute__((packed));",
}
DUP_FUNCTIONS = {"mpich": "MPIR_Dup_fn", "openmpi": "OMPI_C_MPI_DUP_FN"}
CONSTANT = re.compile(r"^(#define MPI_(\w+) +(?:\(\([^)]*\))?|    MPI_(\w+) = )(-?\w+)", re.MULTILINE)
# Predefined datatypes that the standard ABI lacks get indexes from here on.
FIRST_SPARE_INDEX = 0x2f0


def conversions(abi: str, prefix: str, kind: str) -> list[str]:
    name = prefix + ("Type" if kind == "Datatype" else kind)
    if (abi, prefix) == ("mpich", "PMPI_") and kind != "File":
        return [f"#define {name}_{direction}(handle) (handle)" for direction in ("c2f", "f2c")]
    return [f"int {name}_c2f(MPI_{kind});", f"MPI_{kind} {name}_f2c(int);"]


def public_header(abi: str) -> str:
    """The standard header, with this ABI's types and values."""
    handles = read_handles(abi)
    values = {name: str(value) for family in read_families(abi) for name, value in family.values.items()}
    values |= {handle.name: handle.value for handle in reversed(handles)}
    values |= {f"{kind}DUP_FN": f"(void *){DUP_FUNCTIONS[abi]}"
               for kind in ("", "COMM_", "TYPE_", "WIN_")}
    text = CONSTANT.sub(lambda found: found[1] + values.get(found[2] or found[3], found[4]), standard_header())
    text = re.sub(r"typedef struct \{[^}]*\} MPI_Status;", f"typedef struct {{ {STATUS_FIELDS[abi]} }} MPI_Status;",
                  text)
    text = re.sub(r"#define MPI_ABI_.*\n", "", text)
    text = re.sub(r"#ifndef HEARTH_NO_INLINE_F2C\n.*?(?=#ifdef __cplusplus\n})", "", text, flags=re.DOTALL)
    if abi == "mpich":
        text = re.sub(r"typedef struct MPI_ABI_(?!File)\w+ \*", "typedef int ", text)
    known = standard_values()
    added = [f"extern char {handle.symbol}[];" for handle in handles if handle.symbol]
    added += [f"#define MPI_{h.name} ((MPI_{h.kind}){h.value})" for h in handles if h.name not in known]
    added += ["typedef int MPI_Fint;", "typedef MPI_Status MPI_F08_status;", f"void {DUP_FUNCTIONS[abi]}(void);"]
    for prefix in ("MPI_", "PMPI_"):
        added += [f"{function.prototype(large, prefix)};" for function in read_functions() for large in function.widths]
        added += [line for kind in HANDLES for line in conversions(abi, prefix, kind)]
    return text.replace("@PROTOTYPES@", "\n".join(added))


def renamed_header(abi: str) -> str:
    """The same with FOREIGN_ for MPI_, so that one file can see both ABIs."""
    text = re.sub(r"^.*\bPMPI_.*\n", "", public_header(abi), flags=re.MULTILINE)
    return re.sub(r"\b(HEARTH_)?MPI_", r"\1FOREIGN_", text)


def value_translation(name: str, pairs: list[tuple[int, int]]) -> str:
    """Any other value passes unchanged, unless it would be mistaken for one of the family."""
    cases = {source: str(target) for source, target in reversed(pairs)}
    cases = {target: "NOT_A_CONSTANT" for _, target in pairs} | cases
    listed = "".join(f"    case {source}: return {target};\n" for source, target in cases.items())
    return f"static inline int {name}(int value)\n{{\n    switch (value) {{\n{listed}    }}\n    return value;\n}}"


def flags_translation(name: str, pairs: list[tuple[int, int]]) -> str:
    terms = [f"(value & {source} ? {target} : 0)" for source, target in pairs]
    terms.append(f"(value & ~{sum(source for source, _ in pairs)} ? NOT_A_FLAG : 0)")
    return f"static inline int {name}(int value)\n{{\n    return {' | '.join(terms)};\n}}"


def translations(family: Family, standard: dict[str, int]) -> list[str]:
    translation = flags_translation if family.is_flags else value_translation
    pairs = [(value, standard[name]) for name, value in family.values.items()]
    return [translation(f"{family.name}_constant_to_native", pairs),
            translation(f"{family.name}_constant_to_foreign", [(native, foreign) for foreign, native in pairs])]


def spare_indexes(abi: str) -> dict[str, int]:
    known = standard_values()
    names = [handle.name for handle in read_handles(abi) if handle.name not in known]
    return {name: FIRST_SPARE_INDEX + position for position, name in enumerate(names)}


def private_header(abi: str) -> str:
    standard = standard_values()
    parts = [renamed_header(abi), *(f"#define SPARE_INDEX_OF_{name} {n}" for name, n in spare_indexes(abi).items())]
    parts += [f"{function.prototype(large, 'hearth_')};" for function in read_functions() for large in function.widths]
    parts += [f"{function.prototype(large, 'plain_').replace('MPI_', 'FOREIGN_')};"
              for function in read_functions() for large in function.widths]
    parts += [text for family in read_families(abi) if family.name for text in translations(family, standard)]
    return "\n".join(parts)


def predefined_source(abi: str) -> str:
    handles, indexes = read_handles(abi), standard_values() | spare_indexes(abi)
    objects = [f"FOREIGN_VISIBLE _Alignas(32) char {h.symbol}[{h.size}];" for h in handles if h.symbol]
    rows = [f"    {{(uintptr_t){h.value}, OBJECT_{h.kind.upper()}, {indexes[h.name]:#x}, "
            f"{-1 if h.fortran is None else h.fortran}}}," for h in handles]
    return "\n".join(['#include "compat/handles.h"', *objects, "const struct predefined predefined_handles[] = {",
                      *rows, "    {0},", "};"])
