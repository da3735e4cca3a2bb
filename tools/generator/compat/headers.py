"""A foreign ABI's mpi.h, and the translations of its constants."""
import re

from ..header import (PREFIXES, conversion_stem, fill, identity, prototypes, removed_calls, status_conversions,
                      template, unless_renamed)
from ..table import HANDLES, read_functions
from .facts import Family, read_constants, read_families, read_handles, standard_values

TITLES = {"mpich": "MPICH's", "openmpi": "Open MPI's"}
# C++ puts the tags of structures into a function's symbol, so a program's must be the other MPI's.
STATUSES = {
    "mpich": "struct MPI_Status { int count_lo, count_hi_and_cancelled, MPI_SOURCE, MPI_TAG, MPI_ERROR; }",
    "openmpi": "struct ompi_status_public_t { int MPI_SOURCE, MPI_TAG, MPI_ERROR, _cancelled; size_t _ucount; }",
}
TAGS = {
    "mpich": {"File": "ADIOI_FileD", **{f"T_{name}": f"MPIR_T_{name}_s" for name in (
        "enum", "cvar_handle", "pvar_handle", "pvar_session", "event_registration", "event_instance")}},
    "openmpi": {**{kind: f"ompi_{kind.lower()}_t" for kind in HANDLES}, "Comm": "ompi_communicator_t",
                "Session": "ompi_instance_t", "T_enum": "mca_base_var_enum_t",
                "T_cvar_handle": "ompi_mpit_cvar_handle_t", "T_pvar_handle": "mca_base_pvar_handle_t",
                "T_pvar_session": "mca_base_pvar_session_t"},
}
COUNT_TYPE = """
/* Some builds of MPICH have long instead, which matters to C++. */
#ifndef HEARTH_MPI_COUNT_TYPE
#define HEARTH_MPI_COUNT_TYPE long long
#endif"""
# The glue also gets Fortran's statuses, which are aligned as integers.
GLUE_STATUSES = {
    "mpich": "struct { unsigned bytes_low, bytes_high_and_cancelled; int MPI_SOURCE, MPI_TAG, MPI_ERROR; }",
    "openmpi": "struct { int MPI_SOURCE, MPI_TAG, MPI_ERROR, cancelled; int64_t bytes __attribute__((packed)); }",
}
CONSTANT = re.compile(r"^(#define MPI_(\w+) +(?:\(\([^)]*\))?|    MPI_(\w+) = )(\(-\d+\)|-?\w+)", re.MULTILINE)
# Predefined objects that the standard ABI lacks get indexes from here on.
FIRST_SPARE_INDEX = 0x2f0


def conversions(prefix: str, kind: str) -> list[str]:
    name = conversion_stem(prefix, kind)
    return [f"MPI_Fint {name}_c2f(MPI_{kind});", f"MPI_{kind} {name}_f2c(MPI_Fint);"]


def basic_header(abi: str, status: str, prefixes: tuple[str, ...]) -> str:
    """The standard header with this ABI's handles and values. Its additions are yet to be filled in."""
    handles, known = read_handles(abi), standard_values()
    values = {name: f"({value})" if value < 0 else str(value) for name, value in read_constants(abi).items()}
    values |= {h.name: f"(void *){h.value}" if h.symbol else h.value for h in reversed(handles)}
    text = CONSTANT.sub(lambda found: found[1] + values.get(found[2] or found[3], found[4]), template("mpi"))
    text = text.replace("its standard", TITLES[abi], 1).replace(" Those below 4096 are predefined.", "")
    text = re.sub(r"struct \{[^}]*\} MPI_Status;", f"{status} MPI_Status;", text)
    text = re.sub(r"#define MPI_ABI_.*\n", "", text)
    if abi == "mpich":
        text = re.sub(r"typedef struct MPI_ABI_(?!File)\w+ \*", "typedef int ", text)
    added = [f"extern char {handle.symbol}[];" for handle in handles if handle.symbol]
    added += [f"#define MPI_{h.name} ((MPI_{h.kind}){values[h.name]})" for h in handles
              if h.name not in known and h.name.startswith("2")]
    added += ["typedef int MPI_Fint;", "typedef MPI_Status MPI_F08_status;"]
    for prefix in prefixes:
        added += [*prototypes(prefix), *(line for kind in HANDLES for line in conversions(prefix, kind))]
    return fill(text, PROTOTYPES=added)


def public_additions(abi: str) -> list[str]:
    lines = ["extern MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;",
             "extern MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;"]
    for prefix in PREFIXES:
        lines += [f"{head};" for head in status_conversions(prefix)]
        lines += [unless_renamed(f"{call.splitlines()[0]};") for call in removed_calls(prefix)]
    if abi == "mpich":  # which has no such functions before 4.1
        lines += [f"#define {conversion_stem(prefix, kind)}_{direction}(handle) ((int)(handle))"
                  for prefix in PREFIXES for kind in HANDLES if kind != "File" for direction in ("c2f", "f2c")]
    return [*lines, "", template(abi)]


def public_header(abi: str) -> str:
    text = basic_header(abi, STATUSES[abi], PREFIXES)
    text = text.replace("typedef int64_t ", "typedef HEARTH_MPI_COUNT_TYPE ")
    for name, tag in TAGS[abi].items():
        text = re.sub(rf"struct \w+ \*MPI_{name};", f"struct {tag} *MPI_{name};", text)
    for name in re.findall(r"(?:^#define |\*const )(MPI_\w+)", template(abi), re.MULTILINE):
        text = re.sub(rf"#define {name} .*\n", "", text)
    return fill(text, HEARTH_VERSION=[*identity(abi), COUNT_TYPE], ADDITIONS=public_additions(abi))


def renamed_header(abi: str) -> str:
    """With FOREIGN_ for MPI_, so that one file can see both ABIs."""
    text = fill(basic_header(abi, GLUE_STATUSES[abi], ("MPI_",)), HEARTH_VERSION=[], ADDITIONS=[])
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
