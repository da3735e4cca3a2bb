"""The explicit interfaces of the modules mpi and mpi_f08."""
from collections import defaultdict

from ..table import HANDLES, Function, Parameter, c_type
from . import facts
from .dialects import Dialect

NUMBERS = {"int": "integer", "MPI_Aint": "integer(MPI_ADDRESS_KIND)", "MPI_Offset": "integer(MPI_OFFSET_KIND)",
           "MPI_Count": "integer(MPI_COUNT_KIND)", "double": "double precision"}
STRING_SHAPES = {"string": "", "strings": "(*)", "argvs": "(count, *)"}
# How each family of compilers is told to accept any type, kind and rank.
ANY_BUFFER = ("!GCC$ ATTRIBUTES NO_ARG_CHECK :: {}", "!DEC$ ATTRIBUTES NO_ARG_CHECK :: {}", "!DIR$ IGNORE_TKR {}")


def dummy_name(function: Function, parameter: Parameter) -> str:
    return facts.DUMMY_NAMES.get((function.name, parameter.name), parameter.name)


def shared_type(function: Function, parameter: Parameter, large: bool) -> str:
    """The type of an argument for which the two modules agree."""
    if parameter.kind in ("logical", "buffer"):  # a buffer that is no choice holds a LOGICAL
        return "logical"
    if parameter.kind in STRING_SHAPES:
        return "character(len=*)"
    if parameter.kind in ("state", "address"):
        return NUMBERS["int" if function.name in facts.MPI_1_ATTRIBUTES else "MPI_Aint"]
    return "integer" if parameter.kind == "range" else NUMBERS[c_type(parameter.kind, large)]


def shape(parameter: Parameter) -> str:
    if parameter.kind == "range":
        return "(3, *)"
    return STRING_SHAPES.get(parameter.kind, "(*)" if parameter.is_array else "")


def escape(function: Function) -> list[str]:
    """Without TARGET, gfortran takes later calls to leave a buffer alone; version 8 even an ASYNCHRONOUS one."""
    return ["target"] * facts.has_lasting_buffer(function)


def by_address(name: str, attributes: list[str]) -> list[str]:
    return [f"{', '.join(['type(*)', *attributes])} :: {name}(*)", *(text.format(name) for text in ANY_BUFFER)]


def f08_buffer(name: str, attributes: list[str], dialect: Dialect) -> str:
    if dialect.takes_sections:
        return f"{', '.join(['type(*)', *attributes])} :: {name}(..)"
    return "\n".join(by_address(name, attributes))


def mpi_declaration(function: Function, parameter: Parameter, c_pointer: bool) -> list[str]:
    name = dummy_name(function, parameter)
    if facts.is_choice(function, parameter) or name == "buffer_addr":
        return by_address(name, escape(function))
    if parameter.is_callback:
        return [f"external :: {name}"]
    if parameter.kind == "Status":
        return [f"integer :: {name}(MPI_STATUS_SIZE{', *' if parameter.is_array else ''})"]
    if name == "baseptr" and c_pointer:
        return [f"type(c_ptr) :: {name}"]
    type_name = "integer" if parameter.kind in HANDLES else shared_type(function, parameter, False)
    return [f"{type_name} :: {name}{shape(parameter)}"]


def f08_intent(function: Function, parameter: Parameter) -> list[str]:
    if function.name == "Abi_get_fortran_booleans" and parameter.kind == "buffer":
        return ["intent(out)"]
    if parameter.name == "request" and function.name == "Cancel":
        return ["intent(in)"]
    if facts.is_choice(function, parameter):
        return ["intent(in)"] if parameter.mode == "const" and function.name != "Get_address" else []
    # An argument that may be a sentinel, or that the call may leave as it is, is not intent(out).
    if parameter.mode == "out" and (parameter.is_array or parameter.kind in ("Status", "string")
                                    or parameter.name in ("attribute_val", "valuelen")):
        return []
    return [f"intent({parameter.mode if parameter.is_written else 'in'})"]


def f08_declaration(function: Function, parameter: Parameter, large: bool, dialect: Dialect) -> str:
    name, attributes = dummy_name(function, parameter), f08_intent(function, parameter)
    if parameter.is_callback:
        return f"procedure(MPI_{parameter.kind}) :: {name}"
    if facts.is_choice(function, parameter):
        attributes += ["asynchronous"] * facts.has_lasting_buffer(function) + escape(function)
        return f08_buffer(name, attributes, dialect)
    if parameter.kind in HANDLES or parameter.kind == "Status":
        type_name = f"type(MPI_{parameter.kind})"
    else:
        type_name = "type(c_ptr)" if name in ("baseptr", "buffer_addr") else shared_type(function, parameter, large)
    return f"{', '.join([type_name, *attributes])} :: {name}{shape(parameter)}"


def interface_body(function: Function, name: str, declarations: list[str], binding: str = "") -> list[str]:
    dummies = [dummy_name(function, p) for p in facts.arguments(function)] + ["ierror"] * facts.has_ierror(function)
    keyword = "subroutine" if facts.is_subroutine(function) else "function"
    result = [] if facts.is_subroutine(function) else [f"{NUMBERS[c_type(function.result)]} :: {name}"]
    listed = ", &\n".join(", ".join(dummies[first:first + 4]) for first in range(0, len(dummies), 4))
    head = f"{keyword} {name}({listed}) {binding}"
    return [head, "import", "implicit none", *declarations, *result, f"end {keyword}"]


def with_profiling_names(bodies: list[str], bindings: dict[str, str], generics: dict[str, list[str]],
                         profiling_prefix: str = "PMPI_") -> list[str]:
    """`bindings` gives each specific procedure's BIND attribute, or ""."""
    lines = ["interface", *bodies, "end interface"]
    lines += [f"procedure({name}){binding and ', '}{binding.replace('MPI_', 'PMPI_')} :: "
              f"{name.replace('MPI_', profiling_prefix)}" for name, binding in bindings.items()]
    for mark, prefix in (("", "MPI_"), ("P", profiling_prefix)):
        for generic, members in generics.items():
            lines += [f"interface {mark}{generic}",
                      *(f"procedure :: {name.replace('MPI_', prefix)}" for name in members), "end interface"]
    return lines


def mpi_module() -> list[str]:
    bodies, bindings, generics = [], {}, {}
    for function in facts.functions():
        if facts.is_f08_only(function):
            continue
        names = [f"MPI_{function.name}"]
        if facts.returns_base_pointer(function):
            names.append(f"MPI_{function.name}_cptr")
            generics[names[0]] = names
        for name in names:
            declarations = [line for p in facts.arguments(function)
                            for line in mpi_declaration(function, p, name.endswith("_cptr"))]
            declarations += ["integer :: ierror"] * facts.has_ierror(function)
            bodies += interface_body(function, name, declarations)
            if name in generics:  # flang 19 lets only an interface body share its name with a generic
                bodies += interface_body(function, f"P{name}", declarations)
            else:
                bindings[name] = ""
    return with_profiling_names(bodies, bindings, generics)


def f08_generic_name(function: Function) -> str:
    """A large form that differs only in a callback's interface cannot share the plain form's name."""
    has_callback = any(p.is_callback for p in function.parameters)
    return f"MPI_{function.name if has_callback else function.name.removesuffix('_c')}"


def f08_binding(function: Function, dialect: Dialect) -> str:
    if dialect.abi == "openmpi" and function.name in ("Wtime", "Wtick"):  # its mpi_f08 calls C's
        return f"bind(C, name='MPI_{function.name}')"
    # src/fortran/standard/dialect.h says why.
    return "bind(C)" if dialect.abi == "standard" and facts.has_lasting_buffer(function) else ""


def mpi_f08_module(dialect: Dialect) -> list[str]:
    with_buffer = "_f08ts" if dialect.takes_sections else "_f08"
    name = f"MPI_F_sync_reg{with_buffer}"
    bodies = [f"subroutine {name}(buf)", f08_buffer("buf", ["asynchronous"], dialect), "end subroutine"]
    bindings, generics = {name: ""}, defaultdict(list, MPI_F_sync_reg=[name])
    for function in facts.functions():
        if function.name in facts.MPI_1_ATTRIBUTES or (facts.is_f08_only(function) and not dialect.takes_sections):
            continue
        for large in facts.f08_widths(function) if dialect.takes_sections else (False,):
            name = function.full_name(large) + (with_buffer if facts.has_choice(function) else "_f08")
            declarations = [f08_declaration(function, p, large, dialect) for p in facts.arguments(function)]
            ierror = ["integer, optional, intent(out) :: ierror"] * facts.has_ierror(function)
            bindings[name] = f08_binding(function, dialect)
            bodies += interface_body(function, name, declarations + ierror, bindings[name])
            generics[f08_generic_name(function)].append(name)
    return with_profiling_names(bodies, bindings, generics, dialect.f08_profiling_prefix)
