"""Fortran's named constants, whose values come from mpi.h's template, and its handle types."""
from __future__ import annotations

import re

from ..compat.facts import read_constants, read_families, read_handles
from ..header import template
from ..table import HANDLES
from .dialects import F08_SENTINELS, SENTINELS, Blocks, Dialect

KINDS = {"INTEGER_KIND": 4, "ADDRESS_KIND": 8, "OFFSET_KIND": 8, "COUNT_KIND": 8}
CALLBACKS = [f"MPI_{kind}{name}_FN" for kind in ("", "COMM_", "TYPE_", "WIN_")
             for name in ("NULL_COPY", "DUP", "NULL_DELETE")] + ["MPI_CONVERSION_FN_NULL"]
C_DOUBLE = "real(selected_real_kind(15))"  # -fdefault-real-8 would make DOUBLE PRECISION twice as wide
FUNCTIONS = {"WTIME": C_DOUBLE, "WTICK": C_DOUBLE, "AINT_ADD": "integer(MPI_ADDRESS_KIND)",
             "AINT_DIFF": "integer(MPI_ADDRESS_KIND)"}


def c_integers(abi: str) -> dict[str, int]:
    listed = re.findall(r"^#define MPI_(\w+) +(?:\(|\(\(MPI_Offset\))?(-?\d+)\)?$", template("mpi"), re.MULTILINE)
    values = {name: int(value) for name, value in listed}
    if abi == "standard":
        return values
    foreign = read_constants(abi)
    return {name: foreign.get(name, value) for name, value in values.items() if not name.startswith("ABI_")}


def integers(abi: str) -> dict[str, int]:
    c = c_integers(abi)
    # A C string's limit counts its terminator.
    values = {name: value - name.startswith("MAX_") for name, value in c.items() if not name.startswith(("T_", "F_"))}
    if abi == "mpich":  # see keyval_f2c
        keys = next(family.values for family in read_families(abi) if family.name == "keyval")
        values |= {name: value + 1 for name, value in keys.items() if name != "KEYVAL_INVALID"}
    fields = {name: c[f"F_{name}"] + 1 for name in ("SOURCE", "TAG", "ERROR")}
    return values | fields | {"STATUS_SIZE": c["F_STATUS_SIZE"]} | KINDS


def foreign_handles(abi: str) -> dict[str, int | None]:
    return {h.name: h.fortran if h.symbol else (int(h.value, 16) ^ 2 ** 31) - 2 ** 31
            for h in reversed(read_handles(abi))}


def handles(abi: str) -> dict[str, tuple[str, int]]:
    text = template("mpi")
    found = {name: (kind, int(value, 16))
             for name, kind, value in re.findall(r"^#define MPI_(\w+) +\(\(MPI_(\w+)\)(0x\w+)\)$", text, re.MULTILINE)}
    if abi != "standard":
        values = foreign_handles(abi)
        found = {name: (kind, value) for name, (kind, _) in found.items() if (value := values[name]) is not None}
    synonyms = re.findall(r"^#define MPI_(\w+) MPI_(\w+)$", text, re.MULTILINE)
    return found | {name: found[same] for name, same in synonyms}


def parameter(type_name: str, name: str, value: object) -> list[str]:
    return [f"{type_name} MPI_{name}", f"parameter (MPI_{name}={value})"]


def common_blocks(blocks: Blocks, declarations: dict[str, str]) -> list[str]:
    lines = []
    for block, names in blocks.items():
        lines += [declarations[name].format(f"MPI_{name}") for name in names]
        label = f"f08_{names[0].lower()}" if block.startswith("'") else block
        lines.append(f"common /{label}/ {', '.join(f'MPI_{name}' for name in names)}")
        lines += [f"bind(C, name={block}) :: /{label}/"] * (label != block)
    return lines


def shared_constants(dialect: Dialect) -> list[str]:
    """Those that are the same in all three bindings."""
    types = {"DISPLACEMENT_CURRENT": "integer(MPI_OFFSET_KIND)"}
    listed = sorted(integers(dialect.abi).items(), key=lambda item: item[0] in types)
    return [*(line for name, value in listed for line in parameter(types.get(name, "integer"), name, value)),
            *common_blocks(dialect.shared_blocks, SENTINELS)]


def unshared(blocks: Blocks, dialect: Dialect) -> Blocks:
    return {block: names for block, names in blocks.items() if block not in dialect.shared_blocks}


def untyped_constants(dialect: Dialect) -> list[str]:
    """The rest, for mpif.h and the module mpi."""
    return [*(line for name, (_, value) in handles(dialect.abi).items() for line in parameter("integer", name, value)),
            *parameter("logical", "SUBARRAYS_SUPPORTED", ".false."),
            *parameter("logical", "ASYNC_PROTECTS_NONBLOCKING", ".false."),
            *common_blocks(unshared(dialect.blocks, dialect), SENTINELS), *(f"external {name}" for name in CALLBACKS)]


def f08_constants(dialect: Dialect) -> list[str]:
    # gfortran 8 passes a component of an array as a temporary copy, even to an asynchronous argument.
    has_subarrays = "index(compiler_version(), 'GCC version 8.') == 0" if dialect.takes_sections else ".false."
    return [*(f"type(MPI_{kind}), parameter :: MPI_{name} = MPI_{kind}({value})"
              for name, (kind, value) in handles(dialect.abi).items()),
            *parameter("logical", "SUBARRAYS_SUPPORTED", has_subarrays),
            *parameter("logical", "ASYNC_PROTECTS_NONBLOCKING", ".true."),
            *common_blocks(unshared(dialect.f08_blocks, dialect), F08_SENTINELS)]


def mpif_h(dialect: Dialect) -> list[str]:
    """It must read the same in fixed and in free form: statements in columns 7 to 72, none continued."""
    functions = [f"{attribute} {prefix}MPI_{name}" for name, type_name in FUNCTIONS.items()
                 for prefix in ("", "P") for attribute in (type_name, "external")]
    lines = [f"      {line}" for line in shared_constants(dialect) + untyped_constants(dialect) + functions]
    assert all(len(line) <= 72 for line in lines)
    return [f"! Hearth MPI: the constants of MPI 5.0 for Fortran, in the {dialect.abi} ABI.", *lines]


def status_type(dialect: Dialect) -> list[str]:
    values = integers(dialect.abi)
    before, after = values["SOURCE"] - 1, values["STATUS_SIZE"] - values["ERROR"]
    return ["type, bind(C) :: MPI_Status", *[f"    integer(c_int), private :: internal({before})"] * (before > 0),
            "    integer(c_int) :: MPI_SOURCE, MPI_TAG, MPI_ERROR",
            *[f"    integer(c_int), private :: internal({after})"] * (after > 0), "end type"]


def handle_types(dialect: Dialect) -> list[str]:
    lines = [f"type, bind(C) :: MPI_{kind}\n    integer(c_int) :: MPI_VAL\nend type" for kind in HANDLES]
    for operator, name in (("==", "same"), ("/=", "other")):
        procedures = [f"{name}_{kind}" for kind in HANDLES]
        lines += [f"interface operator({operator})", *(f"    module procedure {one}" for one in procedures),
                  "end interface", *(f"private :: {one}" for one in procedures)]
    return lines + status_type(dialect)


def handle_comparisons() -> list[str]:
    return [f"elemental logical function {name}_{kind}(a, b)\n"
            f"    type(MPI_{kind}), intent(in) :: a, b\n"
            f"    {name}_{kind} = a%MPI_VAL {operator} b%MPI_VAL\n"
            "end function"
            for operator, name in (("==", "same"), ("/=", "other")) for kind in HANDLES]
