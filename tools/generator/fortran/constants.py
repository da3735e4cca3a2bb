"""Fortran's named constants, whose values come from mpi.h's template, and its handle types."""
import re
from pathlib import Path

from ..table import HANDLES

TEMPLATE = Path(__file__).resolve().parents[3] / "include" / "mpi.h.in"

FORTRAN_ONLY = {"MPI_STATUS_SIZE": 8, "MPI_SOURCE": 1, "MPI_TAG": 2, "MPI_ERROR": 3, "MPI_INTEGER_KIND": 4,
                "MPI_ADDRESS_KIND": 8, "MPI_OFFSET_KIND": 8, "MPI_COUNT_KIND": 8}
# Each has a common block of its own, which src/fortran/standard/sentinels.c defines.
SENTINELS = [("integer", "MPI_BOTTOM", ""), ("integer", "MPI_IN_PLACE", ""), ("integer", "MPI_BUFFER_AUTOMATIC", ""),
             ("integer", "MPI_UNWEIGHTED", "(1)"), ("integer", "MPI_WEIGHTS_EMPTY", "(1)"),
             ("integer", "MPI_ERRCODES_IGNORE", "(1)"), ("character", "MPI_ARGV_NULL", "(1)"),
             ("character", "MPI_ARGVS_NULL", "(1,1)")]
STATUS_SENTINELS = [("integer", "MPI_STATUS_IGNORE", "(MPI_STATUS_SIZE)"),
                    ("integer", "MPI_STATUSES_IGNORE", "(MPI_STATUS_SIZE,1)")]
CALLBACKS = [f"MPI_{kind}{name}_FN" for kind in ("", "COMM_", "TYPE_", "WIN_")
             for name in ("NULL_COPY", "DUP", "NULL_DELETE")] + ["MPI_CONVERSION_FN_NULL"]
C_DOUBLE = "real(selected_real_kind(15))"  # -fdefault-real-8 would make DOUBLE PRECISION twice as wide
FUNCTIONS = {"WTIME": C_DOUBLE, "WTICK": C_DOUBLE, "AINT_ADD": "integer(MPI_ADDRESS_KIND)",
             "AINT_DIFF": "integer(MPI_ADDRESS_KIND)"}


def integers() -> dict[str, int]:
    listed = re.findall(r"^(?:#define| {3}) (MPI_\w+) +(?:= )?(-?\d+),?$", TEMPLATE.read_text(), re.MULTILINE)
    # A C string's limit counts its terminator.
    return {name: int(value) - name.startswith("MPI_MAX_") for name, value in listed
            if not name.startswith(("MPI_T_", "MPI_F_"))} | FORTRAN_ONLY


def handles() -> dict[str, tuple[str, int]]:
    text = TEMPLATE.read_text()
    found = {name: (kind, int(value, 16))
             for name, kind, value in re.findall(r"^#define (MPI_\w+) +\(\(MPI_(\w+)\)(0x\w+)\)$", text, re.MULTILINE)}
    synonyms = re.findall(r"^#define (MPI_\w+) (MPI_\w+)$", text, re.MULTILINE)
    return found | {name: found[same] for name, same in synonyms}


def parameter(type_name: str, name: str, value: object) -> list[str]:
    return [f"{type_name} {name}", f"parameter ({name}={value})"]


def sentinels(listed: list[tuple[str, str, str]]) -> list[str]:
    # A block's name has no underscore, so that -fsecond-underscore does not change it.
    return [line for type_name, name, shape in listed
            for line in (f"{type_name} {name}{shape}", f"common /hearth{name[4:].replace('_', '').lower()}/ {name}")]


def shared_constants() -> list[str]:
    """Those that are the same in all three bindings."""
    lines = [line for name, value in integers().items() for line in parameter("integer", name, value)]
    return lines + parameter("integer(MPI_OFFSET_KIND)", "MPI_DISPLACEMENT_CURRENT", -1) + sentinels(SENTINELS)


def handle_constants(typed: bool) -> list[str]:
    """The predefined handles, and what else differs between mpi_f08 and the older bindings."""
    if typed:
        return [f"type(MPI_{kind}), parameter :: {name} = MPI_{kind}({value})"
                for name, (kind, value) in handles().items()]
    return [*(line for name, (_, value) in handles().items() for line in parameter("integer", name, value)),
            *parameter("logical", "MPI_SUBARRAYS_SUPPORTED", ".false."),
            *parameter("logical", "MPI_ASYNC_PROTECTS_NONBLOCKING", ".false."),
            *sentinels(STATUS_SENTINELS), *(f"external {name}" for name in CALLBACKS)]


def mpif_h() -> list[str]:
    """It must read the same in fixed and in free form: statements in columns 7 to 72, none continued."""
    functions = [f"{attribute} {prefix}MPI_{name}" for name, type_name in FUNCTIONS.items()
                 for prefix in ("", "P") for attribute in (type_name, "external")]
    lines = [f"      {line}" for line in shared_constants() + handle_constants(typed=False) + functions]
    assert all(len(line) <= 72 for line in lines)
    return ["! Hearth MPI: the constants of MPI 5.0 for Fortran.", *lines]


def handle_types() -> list[str]:
    lines = [f"type, bind(C) :: MPI_{kind}\n    integer(c_int) :: MPI_VAL\nend type" for kind in HANDLES]
    for operator, name in (("==", "same"), ("/=", "other")):
        procedures = [f"{name}_{kind}" for kind in HANDLES]
        lines += [f"interface operator({operator})", *(f"    module procedure {one}" for one in procedures),
                  "end interface", *(f"private :: {one}" for one in procedures)]
    return lines


def handle_comparisons() -> list[str]:
    return [f"elemental logical function {name}_{kind}(a, b)\n"
            f"    type(MPI_{kind}), intent(in) :: a, b\n"
            f"    {name}_{kind} = a%MPI_VAL {operator} b%MPI_VAL\n"
            "end function"
            for operator, name in (("==", "same"), ("/=", "other")) for kind in HANDLES]
