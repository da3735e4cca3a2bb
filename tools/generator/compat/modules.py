"""The symbols of another MPI's Fortran modules, but for the MPI procedures themselves."""
from collections.abc import Iterator

from ..table import HANDLES
from .facts import read_handles

SYNONYMS = {"LONG_LONG": ["LONG_LONG_INT"], "C_FLOAT_COMPLEX": ["C_COMPLEX"], "CXX_FLOAT_COMPLEX": ["CXX_COMPLEX"]}
# The modules that define the handle types, in the versions that Hearth stands in for.
TYPE_MODULES = {"mpich": ("mpi_constants", "mpi_f08_types"), "openmpi": ("mpi_f08_types", "mpi_types")}
SIZES = {"character": 1, "logical": 4, "int8": 1, "int16": 2, "int32": 4, "int64": 8, "real16": 2, "real32": 4,
         "real64": 8, "real128": 16, "complex16": 4, "complex32": 8, "complex64": 16, "complex128": 32}
MPICH_SIZES = {"ch": 1, "ch1": 1, "l": 4, "l4": 4, "i": 4, "i1": 1, "i2": 2, "i4": 4, "i8": 8, "r": 4, "r4": 4,
               "d": 8, "r8": 8, "cx": 8, "cx8": 8, "cx16": 16}
FAULT_TOLERANCE = {"revoke": 1, "failure_ack": 1, "agree": 2, "failure_get_acked": 2, "get_failed": 2, "shrink": 2,
                   "ack_failed": 3, "iagree": 3, "ishrink": 3}

Alias = tuple[str, str]  # a function of modules.h, and a symbol for it


def mpich_procedures() -> Iterator[Alias]:
    for kind in map(str.lower, HANDLES):
        for body, word in (("handles_are_equal", "eq"), ("handles_differ", "neq")):
            yield body, f"__mpi_constants_MOD_{kind}{word}"
            for form in (word, f"f08_{word}_f", f"f_{word}_f08"):
                yield body, f"__mpi_f08_types_MOD_mpi_{kind}_{form}"
    for name, size in SIZES.items():
        yield f"size_is_{size}", f"__mpi_f08_types_MOD_mpi_sizeof_{'x' * name[-1].isdigit()}{name}"
    for name, size in MPICH_SIZES.items():
        yield from ((f"size_is_{size}", f"__mpi_sizeofs_MOD_mpi_sizeof_{name}{shape}") for shape in ("", "v"))
    for direction in ("f2f08", "f082f", "c2f08", "f082c"):
        for prefix in ("mpi", "pmpi"):
            yield "convert_status", f"__mpi_f08_types_MOD_{prefix}_status_{direction}"


def openmpi_procedures() -> Iterator[Alias]:
    for module in TYPE_MODULES["openmpi"]:
        for kind in map(str.lower, HANDLES):
            yield "handles_are_equal", f"__{module}_MOD_ompi_{kind}_op_eq"
            yield "handles_differ", f"__{module}_MOD_ompi_{kind}_op_ne"
    for name, size in SIZES.items():
        for shape in ("scalar", *(f"r{rank}" for rank in range(1, 16))):
            yield from ((f"size_is_{size}", f"{prefix}_sizeof_{name}_{shape}_") for prefix in ("mpi", "pmpi"))


def procedures(abi: str) -> Iterator[Alias]:
    yield from mpich_procedures() if abi == "mpich" else openmpi_procedures()
    for name, count in FAULT_TOLERANCE.items():
        yield from ((f"refuse_after_{count}", f"mpix_comm_{name}{suffix}") for suffix in ("_", "_f08_"))


def handle_constants(abi: str) -> dict[str, str]:
    """In mpi_f08 a predefined handle is a variable of the module. Gives each symbol its value."""
    constants = {}
    for handle in reversed([h for h in read_handles(abi) if h.name != "ERRORS_THROW_EXCEPTIONS"]):
        for name in map(str.lower, (handle.name, *SYNONYMS.get(handle.name, ()))):
            if abi == "mpich":
                constants[f"__mpi_f08_compile_constants_MOD_mpi_{name}"] = f"(MPI_Fint){handle.value}"
            elif handle.fortran is not None:
                for symbol in (f"__mpi_f08_types_MOD_mpi_{name}", f"ompi_f08_mpi_{name.removesuffix('_t')}"):
                    constants[symbol] = str(handle.fortran)
    return constants


def type_hash(text: str) -> int:
    """The number by which gfortran's SELECT TYPE knows a type."""
    value = 0
    for byte in text.encode():
        value = (value * 65599 + byte) % 2 ** 32
    return value % 10 ** 8


def type_table(module: str, kind: str) -> list[str]:
    name = f"{module}_Mpi_{kind}"
    c_type, copy = ("MPI_Status", "copy_status") if kind == "status" else ("MPI_Fint", "copy_handle")
    return [f'MODULE_DATA({c_type}, default_{name}, "__{module}_MOD___def_init_{name}");',
            f'EXPORT_SYMBOL({copy}, copy_{name}, "__{module}_MOD___copy_{name}");',
            f'MODULE_DATA(struct type_table, table_{name}, "__{module}_MOD___vtab_{name}") = '
            f"{{{type_hash(name)}, sizeof({c_type}), NULL, &default_{name}, {copy}, NULL, NULL}};"]


def modules_source(abi: str) -> str:
    lines = ['#include "compat/fortran/modules.h"']
    lines += [f'EXPORT_SYMBOL({body}, procedure_{number}, "{symbol}");'
              for number, (body, symbol) in enumerate(procedures(abi))]
    lines += [f'MODULE_DATA(MPI_Fint, constant_{number}, "{symbol}") = {value};'
              for number, (symbol, value) in enumerate(handle_constants(abi).items())]
    lines += [line for module in TYPE_MODULES[abi] for kind in (*HANDLES, "Status")
              for line in type_table(module, kind.lower())]
    return "\n".join(lines)
