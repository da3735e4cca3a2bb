"""What the Fortran bindings need to know beyond the API table."""
from ..table import TWO_WIDTHS, Function, Parameter, read_functions

# Written in src/fortran/, because their arguments do not convert one for one. So is every procedure with a callback.
WRITTEN_BY_HAND = {"Attr_get", "Attr_put", "Comm_get_attr", "Comm_set_attr", "Type_get_attr", "Type_set_attr",
                   "Win_get_attr", "Win_set_attr", "Comm_spawn", "Comm_spawn_multiple", "Info_get", "Info_get_string",
                   "Session_get_nth_pset"}

# Deprecated since MPI 2: their attributes are default integers, and mpi_f08 leaves them out.
MPI_1_ATTRIBUTES = {"Attr_delete", "Attr_get", "Attr_put", "Keyval_create", "Keyval_free"}

# Fortran has no argc and argv to give these.
TAKE_NO_COMMAND_LINE = {"Init", "Init_thread", "Info_create_env"}

# Strings whose leading blanks count.
NAMES = {"comm_name", "type_name", "win_name", "string"}

ATTACH_A_BUFFER = {"Buffer_attach", "Comm_attach_buffer", "Session_attach_buffer"}
KEEP_THE_MEMORY = ATTACH_A_BUFFER | {"Win_create", "Win_attach"}
TAKE_ONLY_AN_ADDRESS = {"Get_address", "Free_mem", "Win_detach"}

# Where Fortran's dummy argument is named otherwise than C's parameter.
DUMMY_NAMES = {("Status_get_error", "error"): "err", ("Status_set_error", "error"): "err"}


def functions() -> list[Function]:
    return [function for function in read_functions()
            if not function.name.startswith("T_") and not function.name.endswith(("_toint", "_fromint"))]


def arguments(function: Function) -> list[Parameter]:
    return [p for p in function.parameters if not is_command_line(function, p)]


def is_command_line(function: Function, parameter: Parameter) -> bool:
    return function.name in TAKE_NO_COMMAND_LINE and parameter.name in ("argc", "argv")


def is_written_by_hand(function: Function) -> bool:
    return function.name in WRITTEN_BY_HAND or any(p.is_callback for p in function.parameters)


def is_subroutine(function: Function) -> bool:
    return function.result == "int"


def has_ierror(function: Function) -> bool:
    return is_subroutine(function) and function.name != "Pcontrol"


def is_f08_only(function: Function) -> bool:
    return function.name.endswith("_c")


def is_choice(function: Function, parameter: Parameter) -> bool:
    """Whether the argument is a buffer of any type and rank."""
    return parameter.kind == "buffer" and not function.name.endswith("_fortran_booleans")


def has_choice(function: Function) -> bool:
    return any(is_choice(function, p) for p in function.parameters)


def has_large_twin(function: Function) -> bool:
    """MPI_ADDRESS_KIND and MPI_COUNT_KIND are the same, so a twin must differ in more than a span."""
    return any(p.kind in TWO_WIDTHS and p.kind != "span" for p in function.parameters)


def f08_widths(function: Function) -> tuple[bool, ...]:
    return (False, True) if has_large_twin(function) else (False,)


def holder(function: Function) -> str:
    """What keeps a buffer in use after the call returns: a value of `enum holder`, without HELD_BY_."""
    if function.name in ("Psend_init", "Precv_init"):
        return "PARTITIONED_REQUEST"
    if function.name.endswith("_init"):
        return "PERSISTENT_REQUEST"
    if any(p.kind == "Request" for p in function.parameters):
        return "REQUEST"
    if function.name.endswith("_begin"):
        return "FILE"
    return "WINDOW" if any(p.name == "target_rank" for p in function.parameters) else "CALL"


def has_lasting_buffer(function: Function) -> bool:
    """Whether a buffer, or its address, is used after the call returns."""
    return has_choice(function) and (holder(function) != "CALL" or ends_split_collective(function)
                                     or function.name in KEEP_THE_MEMORY | TAKE_ONLY_AN_ADDRESS)


def ends_split_collective(function: Function) -> bool:
    return function.chapter == "io" and function.name.endswith("_end")


def returns_base_pointer(function: Function) -> bool:
    """Such a procedure has a second form under `use mpi`, named _CPTR, that returns a C_PTR."""
    return any(p.name == "baseptr" for p in function.parameters)
