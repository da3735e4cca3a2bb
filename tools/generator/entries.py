"""usage: python3 -m tools.generator.entries SOURCE

Prints the entry points for the api_ functions that SOURCE defines."""
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from .instrumented import instrumented_body
from .table import HANDLES, TWO_WIDTHS, VOID_POINTERS, Function, Parameter, c_type, read_functions

DEFINITION = re.compile(r"^(?:static|ALWAYS_INLINE) [^(=;]*\b(api_\w+)\(", re.MULTILINE)
FAST_PATH = re.compile(r"^ALWAYS_INLINE bool (fast_path_\w+)\(", re.MULTILINE)
HAVE_ERROR_HANDLERS = ("Comm", "Win", "File", "Session")


@dataclass
class Crossing:
    """How one argument gets from the public signature to the api_ function and back."""
    declaration: str
    argument: str
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


def refuse(condition: str, error: str) -> list[str]:
    return [f"if (unlikely({condition}))", f"    return {error};"]


def null_check(p: Parameter) -> list[str]:
    return refuse(f"!{p.name}", f'call_null_pointer("{p.name}")')


def sign_check(p: Parameter) -> list[str]:
    return [] if p.mark else refuse(f"{p.name} < 0", f'call_negative_count("{p.name}", {p.name})')


def cross_handle(p: Parameter) -> Crossing:
    struct, local, null = f"struct {p.kind.lower()}", f"{p.name}_object", f"MPI_{p.kind.upper()}_NULL"
    handle, kind = f"*{p.name}" if p.is_written else p.name, f"OBJECT_{p.kind.upper()}"
    if p.mode == "out":
        lookup = [f"{struct} *{local} = NULL;"]
    else:
        find = "handle_object_or_note" if p.mark == "~" else "handle_object"
        lookup = [f"{struct} *{local} = {find}({handle}, {kind});"]
        if p.mark != "~":
            invalid = f"!{local} && {handle} != {null}" if p.mark else f"!{local}"
            lookup += refuse(invalid, f'call_bad_handle("{p.name}", {handle}, {kind})')
    if not p.is_written:
        return Crossing(f"{struct} *{p.name}", local, lookup)
    return Crossing(f"{struct} **{p.name}", f"&{local}", null_check(p) + lookup,
                    [f"{handle} = handle_or({local}, {null});"])


def cross_two_widths(p: Parameter, large: bool) -> Crossing:
    if p.is_array:
        return Crossing(f"struct counts {p.name}", f"(struct counts){{{p.name}, sizeof *{p.name}}}", array_check(p))
    if not p.is_written:
        return Crossing(f"int64_t {p.name}", p.name, sign_check(p) if p.kind == "count" else [])
    wide = f"{p.name}_wide"
    narrowed = f"call_narrow({wide})" if c_type(p.kind, large) == "int" else wide
    start = f"*{p.name}" if p.mode == "inout" else "0"
    return Crossing(f"int64_t *{p.name}", f"&{wide}", null_check(p) + [f"int64_t {wide} = {start};"],
                    [f"*{p.name} = {narrowed};"])


def array_check(p: Parameter) -> list[str]:
    """Only an array whose length is another argument can be checked here."""
    if p.mark or p.kind == "Status" or p.length in ("", "indegree", "outdegree"):
        return []
    return refuse(f"!{p.name} && {p.length} > 0", f'call_null_pointer("{p.name}")')


def cross(p: Parameter, large: bool) -> Crossing:
    if p.kind in HANDLES and not p.is_array:
        return cross_handle(p)
    if p.kind in TWO_WIDTHS:
        return cross_two_widths(p, large)
    checks: list[str] = []
    if p.is_array:
        checks = array_check(p)
    elif p.kind == "length":
        checks = sign_check(p)
    elif not p.mark and (p.is_written or p.kind in ("string", "Status")):
        checks = null_check(p) if p.kind == "address" or p.kind not in VOID_POINTERS else []
    return Crossing(p.declaration(), p.name, checks)


def error_owner(function: Function) -> str:
    """The expression for the index of the object whose error handler serves the call."""
    owners = [p for p in function.parameters if p.kind in HAVE_ERROR_HANDLERS and p.mode != "out"]
    # A call that makes its object takes the handler as an argument.
    owners += [p for p in function.parameters if p.kind == "Errhandler" and not p.is_written]
    for p in owners:
        handle = f"{p.name} ? *{p.name} : MPI_{p.kind.upper()}_NULL" if p.is_written else p.name
        return f"(struct error_owner){{(uintptr_t)({handle}), OBJECT_{p.kind.upper()}}}"
    kind = "OBJECT_FILE" if function.chapter == "io" else "OBJECT_NONE"
    return f"(struct error_owner){{0, {kind}}}"


def definition(head: str, body: list[str]) -> list[str]:
    return [head, "{", *(f"    {line}" for line in body), "}"]


def slow_entry(function: Function, large: bool, target: str, head: str, fast_path: Optional[str] = None) -> list[str]:
    crossings = [cross(p, large) for p in function.parameters]
    if "tells_width" in function.flags:
        crossings.append(Crossing("bool large", "true" if large else "false"))
    conversion = [line for c in crossings for line in c.before]
    conversion.append(f"int api_error = {target}({', '.join(c.argument for c in crossings)});")
    conversion += [line for c in crossings for line in c.after] + ["return api_error;"]
    name = function.full_name(large)
    arguments = ", ".join(p.name for p in function.parameters)
    entry = [f"struct error_owner api_owner = {error_owner(function)};",
             f'call_begin("{name}");',
             f'return call_end("{name}", convert_{name}({arguments}), api_owner);']
    instrumented: list[str] = []
    if "anytime" not in function.flags:
        kind = "INSTRUMENTED_OFTEN" if fast_path and not large else "INSTRUMENTED"
        instrumented = definition(f"{kind} {function.prototype(large, 'instrumented_MPI_')}",
                                  instrumented_body(function, large, error_owner(function), fast_path))
        entry = ["if (call_is_instrumented())", f"    return instrumented_{name}({arguments});", *entry]
    return [f"static int {target}({', '.join(c.declaration for c in crossings) or 'void'});",
            *definition(f"ALWAYS_INLINE {function.prototype(large, 'convert_MPI_')}", conversion),
            *instrumented,
            *definition(head, entry)]


def fast_entry(function: Function, large: bool, target: str, fast_path: str) -> list[str]:
    """The slow path is a function apart, so that the fast path does not pay for its stack frame."""
    name = function.full_name(large)
    arguments = ", ".join(p.name for p in function.parameters)
    entry = [f'call_begin("{name}");',
             f"if (likely(entry_mode_now() == ENTRY_DIRECT && {fast_path}({arguments})))",
             "    return MPI_SUCCESS;",
             f"return slow_{name}({arguments});"]
    slow_head = f"static NOINLINE {function.prototype(large, 'slow_MPI_')}"
    return [*slow_entry(function, large, target, slow_head, fast_path),
            *definition(f"NOINLINE {function.prototype(large, 'hearth_')}", entry)]


def raw_entry(function: Function, large: bool, target: str) -> list[str]:
    call = f"return {target}({', '.join(p.name for p in function.parameters)});"
    return definition(function.prototype(large, "hearth_"), [call])


def entry_of(function: Function, large: bool, target: str, fast_paths: list[str]) -> list[str]:
    if "raw" in function.flags:
        return raw_entry(function, large, target)
    fast_path = f"fast_path_{function.name.lower()}"
    if fast_path in fast_paths:
        return fast_entry(function, large, target, fast_path)
    return slow_entry(function, large, target, f"NOINLINE {function.prototype(large, 'hearth_')}")


def main() -> None:
    by_target = {f"api_{function.name.lower()}": function for function in read_functions()}
    source = Path(sys.argv[1]).read_text()
    fast_paths = FAST_PATH.findall(source)
    print(f"/* Generated from the API table for {sys.argv[1]}. */")
    for target in dict.fromkeys(DEFINITION.findall(source)):
        if target not in by_target:
            raise SystemExit(f"{sys.argv[1]}: {target} is not in the API table; only entry points start with api_")
        function = by_target[target]
        for large in function.widths:
            print("", f"{function.prototype(large, 'hearth_')};", *entry_of(function, large, target, fast_paths),
                  f"CALL_EXPORT({function.full_name(large, '')})", sep="\n")


if __name__ == "__main__":
    main()
