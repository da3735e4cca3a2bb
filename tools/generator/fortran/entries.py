"""The entry points that take each buffer by its address; src/fortran/binding.h has their convention."""
from dataclasses import dataclass, field

from ..table import HANDLES, VOID_POINTERS, Function, Parameter, c_type
from ..watching import watch_fields
from . import facts


@dataclass
class Body:
    """The C call's arguments, and the statements around it."""
    before: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


def body_name(function: Function, large: bool) -> str:
    return f"fortran_{function.name.lower()}{'_c' if large else ''}"


def declaration(parameter: Parameter, large: bool) -> str:
    const = "" if parameter.is_written else "const "
    if parameter.kind in VOID_POINTERS:
        return f"{'const ' if parameter.mode == 'const' else ''}void *{parameter.name}"
    if parameter.kind == "string":
        return f"{const}char *{parameter.name}"
    is_integers = parameter.kind in (*HANDLES, "Status", "range")
    return f"{const}{'MPI_Fint' if is_integers else c_type(parameter.kind, large)} *{parameter.name}"


def string_lengths(function: Function) -> list[str]:
    return [f"length_of_{p.name}" for p in facts.arguments(function) if p.kind == "string"]


def signature(function: Function, large: bool, name: str) -> str:
    listed = ([declaration(p, large) for p in facts.arguments(function)]
              + ["MPI_Fint *ierror"] * facts.has_ierror(function)
              + [f"string_length {length}" for length in string_lengths(function)])
    result = "void" if facts.is_subroutine(function) else c_type(function.result)
    return f"{result} {name}({', '.join(listed) or 'void'})"


def array_length(function: Function, parameter: Parameter) -> str:
    if parameter.length not in ("indegree", "outdegree"):
        return f"*{parameter.length}"
    if "neighbor" in function.name.lower():
        return f"neighbor_count(*comm, {'true' if parameter.length == 'indegree' else 'false'})"
    return "peer_count(*comm)" if parameter.length == "indegree" else "is_in_place(sendbuf) ? 0 : peer_count(*comm)"


def convert_handles(function: Function, parameter: Parameter, body: Body) -> str:
    name, plural, length = parameter.name, f"{parameter.kind.lower()}s", array_length(function, parameter)
    source = f"room(&scratch, {length})" if parameter.mode == "out" else f"f2c(&scratch, {name}, {length})"
    body.before.append(f"MPI_{parameter.kind} *c_{name} = {plural}_{source};")
    if parameter.is_written:
        body.after.append(f"{plural}_c2f(c_{name}, {name}, {length});")
    return f"c_{name}"


def convert_handle(function: Function, parameter: Parameter, body: Body) -> str:
    name, kind = parameter.name, parameter.kind
    stem = f"PMPI_{'Type' if kind == 'Datatype' else kind}"
    if not parameter.is_written:
        return f"{stem}_f2c(*{name})"
    initial = f"MPI_{kind.upper()}_NULL" if parameter.mode == "out" else f"{stem}_f2c(*{name})"
    body.before.append(f"MPI_{kind} c_{name} = {initial};")
    if function.name != "Cancel":  # whose request is intent(in)
        body.after.append(f"*{name} = {stem}_c2f(c_{name});")
    return f"&c_{name}"


def convert_string(parameter: Parameter, body: Body) -> str:
    name = parameter.name
    if not parameter.is_written:
        return f"{'name' if name in facts.NAMES else 'string'}_f2c(&scratch, {name}, length_of_{name})"
    body.before.append(f"char *c_{name} = string_room(&scratch);")
    body.after.append(f"if (code == MPI_SUCCESS) string_c2f(c_{name}, {name}, length_of_{name});")
    return f"c_{name}"


def convert(function: Function, parameter: Parameter, body: Body) -> str:
    """Returns the C call's argument, and adds the statements that it needs to `body`."""
    name, kind = parameter.name, parameter.kind
    if facts.is_command_line(function, parameter):
        return "0"
    if kind in HANDLES:
        return (convert_handles if parameter.is_array else convert_handle)(function, parameter, body)
    if kind == "string":
        return convert_string(parameter, body)
    if facts.is_choice(function, parameter):
        return f"{'attached_' if function.name in facts.ATTACH_A_BUFFER else ''}buffer_f2c({name})"
    if kind == "Status":
        return f"{'statuses' if parameter.is_array else 'status'}_f2c({name})"
    if kind == "weight":
        return f"weights_f2c({name})"
    if kind == "range":
        return f"(int (*)[3]){name}"
    if kind == "keyval" and not parameter.is_written:
        return f"keyval_f2c(*{name})"
    if kind == "index":
        body.before.append(f"*{'outcount' if parameter.is_array else name} = MPI_UNDEFINED;")
        body.after.append(f"indices_c2f({name}, {'*outcount' if parameter.is_array else 1});")
    if name == "buffer_addr":
        body.after.append(f"if (code == MPI_SUCCESS) *(void **){name} = attached_buffer_c2f(*(void **){name});")
    return name if parameter.is_array or parameter.is_written or kind in VOID_POINTERS else f"*{name}"


def call_statements(function: Function, call: str, body: Body) -> list[str]:
    """On another MPI, the entry point itself reports to src/fortran/staging.h."""
    fields = watch_fields(function, dict(zip((p.name for p in function.parameters), body.arguments)))
    if not fields:
        return [f"int code = {call};"]
    watched = [f"struct watched_call watch = {{{fields}}};"]
    if function.name == "Request_free":
        watched += ["if (watch_before(&watch, watcher)) c_request = MPI_REQUEST_NULL;",
                    f"else code = {call}, watch_after(&watch, code);"]
    else:
        watched += ["watch_before(&watch, watcher);", f"code = {call};", "watch_after(&watch, code);"]
    return ["int code = MPI_SUCCESS;", "const struct call_watcher *watcher = staging_watcher();",
            "if (__builtin_expect(!watcher, 1)) {", f"    code = {call};", "} else {",
            *(f"    {statement}" for statement in watched), "}"]


def braced(head: str, statements: list[str]) -> list[str]:
    return ["", head, "{", *(f"    {statement}" for statement in statements), "}"]


def definition(function: Function, large: bool) -> list[str]:
    body = Body()
    body.arguments = [convert(function, p, body) for p in function.parameters]
    call = f"{function.full_name(large)}({', '.join(body.arguments)})"
    if facts.has_ierror(function):
        statements = [*body.before, *call_statements(function, call, body), *body.after, "set_ierror(ierror, code);"]
    else:
        statements = [f"{call};" if facts.is_subroutine(function) else f"return {call};"]
    scratch = ["SCRATCH(scratch);"] if any("&scratch" in statement for statement in statements) else []
    return braced(signature(function, large, body_name(function, large)), scratch + statements)


def mpif_names(function: Function) -> list[str]:
    body, names = body_name(function, False), [function.name]
    lines = []
    if any(p.name == "buffer_addr" for p in function.parameters):
        # Outside mpi_f08 this argument is a buffer of any size, which the standard leaves alone.
        passed = ["&unused" if p.name == "buffer_addr" else p.name for p in function.parameters]
        lines = braced(f"static {signature(function, False, f'{body}_mpif')}",
                       ["void *unused = buffer_addr;", f"{body}({', '.join(passed)}, ierror);"])
        body += "_mpif"
    if facts.returns_base_pointer(function):
        names.append(f"{function.name}_cptr")
    return lines + [f"MPIF_NAMES({body}, {name.lower()}, {name.upper()});" for name in names]


def generated_functions() -> list[Function]:
    return [function for function in facts.functions() if not facts.is_written_by_hand(function)]


def plain_header() -> list[str]:
    return ['#include "fortran/convert.h"', '#include "fortran/staging.h"', "",
            *(f"{signature(function, large, body_name(function, large))};"
              for function in generated_functions() for large in facts.f08_widths(function))]


def plain_source() -> list[str]:
    lines = ['#include "plain.h"']
    for function in generated_functions():
        lines += definition(function, False)
        if not facts.is_f08_only(function):
            lines += mpif_names(function)
        if function.name not in facts.MPI_1_ATTRIBUTES:
            macro = "F08_ADDRESS_NAMES" if facts.has_choice(function) else "F08_NAMES"
            lines.append(f"{macro}({body_name(function, False)}, {function.name.lower()});")
    return lines
