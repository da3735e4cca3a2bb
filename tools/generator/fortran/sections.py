"""The entry points that only mpi_f08 has: large counts, and buffers by descriptor (src/fortran/sections/buffers.h)."""
from ..table import Function, Parameter, c_type
from . import facts
from .entries import Body, body_name, braced, definition, generated_functions, signature, string_lengths


def count_and_datatype(function: Function, buffer: Parameter) -> list[Parameter]:
    """The two arguments that describe all of a buffer, if the call has them and takes any datatype there."""
    name = function.name.lower()
    if name == "reduce_local" or (function.chapter == "collectives" and "bcast" not in name):
        return []
    position = function.parameters.index(buffer)
    following = list(function.parameters[position + 1:position + 3])
    return following if [p.kind for p in following] == ["count", "Datatype"] else []


def contents_hint(function: Function, buffer: Parameter) -> str:
    """The count and the datatype that follow a buffer, as far as the call has single ones."""
    following = function.parameters[function.parameters.index(buffer) + 1:]
    count, datatype = (next((p for p in following if p.kind == kind), None) for kind in ("count", "Datatype"))
    return (f"{f'*{count.name}' if count and not count.is_array else 'UNKNOWN_COUNT'}, "
            f"{datatype.name if datatype and not datatype.is_array else 'NULL'}")


def convert_buffer(function: Function, buffer: Parameter, large: bool, body: Body, passed: dict[str, str]) -> None:
    name, written = buffer.name, "false" if buffer.mode == "const" else "true"
    if function.name in facts.TAKE_ONLY_AN_ADDRESS or facts.ends_split_collective(function):
        address = f"buffer_address(&buffers, {name})"
    elif function.name in facts.KEEP_THE_MEMORY:
        address = f"buffer_kept(&buffers, {name})"
    elif described_by := count_and_datatype(function, buffer):
        count, datatype = (p.name for p in described_by)
        body.before += [f"MPI_Count c_{count} = *{count};", f"MPI_Fint c_{datatype} = *{datatype};"]
        address = f"buffer_typed(&buffers, {name}, {written}, &c_{count}, &c_{datatype})"
        passed |= {count: f"&({c_type('count', large)}){{c_{count}}}", datatype: f"&c_{datatype}"}
    else:
        address = f"buffer_staged(&buffers, {name}, {written}, {contents_hint(function, buffer)})"
    body.before.append(f"void *c_{name} = {address};")
    passed[name] = f"c_{name}"


def with_descriptors(function: Function, large: bool) -> list[str]:
    body, passed = Body(), {p.name: p.name for p in function.parameters}
    for parameter in function.parameters:
        if facts.is_choice(function, parameter):
            convert_buffer(function, parameter, large, body, passed)
    holder, plain = facts.holder(function), body_name(function, large)
    arguments = [*passed.values(), "&buffers.error", *string_lengths(function)]
    reader = "READ_LASTING_ARRAY" if facts.has_lasting_buffer(function) else "array_read"
    operation = [f".holder = HELD_BY_{holder}",
                 *(f".{name} = {name}" for name in ("request", "comm", "win", "fh") if name in passed),
                 *([".target = *target_rank"] if "target_rank" in passed else [])]
    return braced(f"static {signature(function, large, f'{plain}_sections')}", [
        f"struct buffers buffers = {{.read = {reader}, .operation = {{{', '.join(operation)}}}}};",
        *body.before,
        f"if (buffers.error == MPI_SUCCESS) {plain}({', '.join(arguments)});",
        "buffers_finish(&buffers, ierror);"])


def source() -> list[str]:
    lines = ['#include "plain.h"', '#include "fortran/sections/buffers.h"']
    for function in generated_functions():
        for large in facts.f08_widths(function):
            body, name, width = body_name(function, large), function.name.lower(), "LARGE_" if large else ""
            if large:
                lines += definition(function, large)
            if facts.has_choice(function):
                kind = "LASTING" if facts.has_lasting_buffer(function) else "SECTION"
                lines += [*with_descriptors(function, large), f"F08_{width}{kind}_NAMES({body}_sections, {name});"]
            elif large:
                lines.append(f"F08_LARGE_NAMES({body}, {name});")
    return lines
