"""The entry points of a foreign ABI. The text is the same for every ABI: the headers differ."""
from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..entries import DEFINITION, definition
from ..header import ROOT
from ..table import HANDLES, Function, Parameter, c_type, read_functions

# The family of constants that an argument takes, by its kind or else by its name.
FAMILY_OF_KIND = {"rank": "rank", "tag": "tag", "error": "error", "keyval": "keyval",
                  "T_cb_safety": "callback_safety_constant", "T_source_order": "source_order_constant"}
FAMILY_OF_NAME = {"amode": "access_mode", "array_of_distribs": "distribution",
                  "assert": "assertion", "bind": "binding", "provided": "thread_level", "required": "thread_level",
                  "result": "comparison", "status": "topology", "var_class": "variable_class"}

# Arrays whose length the API table does not give. Those of length 0 are passed as they are.
LENGTHS = {
    r".*[Nn]eighbor_alltoallw.* sendtypes": "neighbour_count(comm, true)",
    r".*[Nn]eighbor_alltoallw.* recvtypes": "neighbour_count(comm, false)",
    r".*lltoallw.* sendtypes": "sendbuf == FOREIGN_IN_PLACE ? 0 : glue_peer_count(comm)",
    r".*lltoallw.* recvtypes": "glue_peer_count(comm)",
    r"Comm_spawn_multiple array_of_info": "is_root(root, comm) ? count : 0",
    r"Comm_spawn.* array_of_errcodes": "0",
    r"Dist_graph_create sources": "n",
    r"Dist_graph_create destinations": "edge_count(degrees, n)",
    r"Dist_graph_create_adjacent sources": "indegree",
    r"Dist_graph_create_adjacent destinations": "outdegree",
    r"Dist_graph_neighbors sources": "maxindegree",
    r"Dist_graph_neighbors destinations": "maxoutdegree",
    r"T_event_get_info array_of_datatypes": "num_elements ? *num_elements : 0",
}

# Strings that the caller has made room for by a constant of mpi.h.
STRING_LIMITS = {
    "Comm_get_name": "OBJECT_NAME", "Type_get_name": "OBJECT_NAME", "Win_get_name": "OBJECT_NAME",
    "Error_string": "ERROR_STRING", "File_get_view": "DATAREP_STRING", "Info_get_nthkey": "INFO_KEY",
    "Get_library_version": "LIBRARY_VERSION_STRING", "Get_processor_name": "PROCESSOR_NAME",
    "Lookup_name": "PORT_NAME", "Open_port": "PORT_NAME",
}

# By the types of its callbacks, what a call makes.
ADOPTERS = {r"User_function$": "op", r"User_function_c": "large_op", r"errhandler": "errhandler",
            r"[Dd]elete": "keyval", r"Datarep": "representation"}

# Calls so short that their glue is compiled for speed.
HOT = re.compile(r"I?(send|recv|probe)|Sendrecv|(Wait|Test)(all|any|some)?|Start(all)?|Get_count|Comm_(rank|size)|"
                 r"Barrier|Bcast|(All)?reduce|Allgather|Alltoall|"
                 r"Put|Get|(Get_)?accumulate|Fetch_and_op|Compare_and_swap|Win_(un)?lock|Win_flush.*", re.I)


@dataclass
class Crossing:
    argument: str
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


def family_of(p: Parameter) -> str | None:
    if p.kind in HANDLES:
        return p.kind.lower()
    if p.name == "array_of_dargs":
        return "block_size"
    if p.kind in ("enum", "flags"):
        return f"{FAMILY_OF_NAME.get(p.name, p.name)}_constant"
    return FAMILY_OF_KIND.get(p.kind)


def unset(p: Parameter) -> str:
    """What an output holds until the call writes it."""
    return "NULL" if p.kind in HANDLES else f"({c_type(p.kind)})UNSET"


def cross_scalar(p: Parameter, family: str) -> Crossing:
    if not p.is_written:
        return Crossing(f"{family}_to_native({p.name})")
    native, was = f"{p.name}_native", f"{p.name}_before"
    start = f"{p.name} ? {family}_to_native(*{p.name}) : {unset(p)}" if p.mode == "inout" else unset(p)
    return Crossing(f"{p.name} ? &{native} : NULL", [f"{c_type(p.kind)} {was} = {start}, {native} = {was};"],
                    [f"if ({native} != {was}) *{p.name} = {family}_to_foreign({native});"])


def cross_array(function: Function, p: Parameter, family: str) -> Crossing:
    where = f"{function.name} {p.name}"
    length = next((text for pattern, text in LENGTHS.items() if re.fullmatch(pattern, where)), p.length)
    if not length:
        raise SystemExit(f"{where}: the foreign ABIs need this array's length; add it to LENGTHS in {__name__}")
    if length == "0":
        return Crossing(p.name)
    native, count, room = f"{p.name}_native", f"{p.name}_count", f"{p.name}_room"
    each = f"for (int64_t i = 0; i < {count}; i++)"
    if p.kind == "Status":
        is_given, start, finish = (f"{p.name} != FOREIGN_STATUSES_IGNORE && {p.name}", f"status_unset(&{native}[i]);",
                                   f"status_update(&{p.name}[i], &{native}[i]);")
    else:
        is_given = p.name
        start = f"{native}[i] = {unset(p) if p.mode == 'out' else f'{family}_to_native({p.name}[i])'};"
        finish = f"if ({native}[i] != {unset(p)}) {p.name}[i] = {family}_to_foreign({native}[i]);"
    if p.kind == "Request":  # a call changes one only by ending it
        finish = f"if ({native}[i] == MPI_REQUEST_NULL) {p.name}[i] = FOREIGN_REQUEST_NULL;"
    return Crossing(f"{is_given} ? {native} : NULL",
                    [f"struct glue_scratch {room};", f"int64_t {count} = {is_given} ? ({length}) : 0;",
                     f"{c_type(p.kind)} *{native} = glue_scratch_take(&{room}, {count}, sizeof({c_type(p.kind)}));",
                     f"{each} {start}"],
                    [f"{each} {finish}"] * p.is_written + [f"scratch_drop(&{room});"])


def cross_status(p: Parameter) -> Crossing:
    native, is_given = f"{p.name}_native", f"status_is_given({p.name})"
    if not p.is_written:
        return Crossing(f"{is_given} ? status_to_native({p.name}, &{native}) : NULL", [f"MPI_Status {native};"])
    return Crossing(f"{is_given} ? status_unset(&{native}) : NULL", [f"MPI_Status {native};"],
                    [f"if ({is_given}) status_update({p.name}, &{native});"])


def cross_string(function: Function, p: Parameter) -> Crossing:
    native, limit = f"{p.name}_native", STRING_LIMITS[function.name]
    length = "resultlen" if any(other.name == "resultlen" for other in function.parameters) else "NULL"
    return Crossing(f"{p.name} ? {native} : NULL", [f"char {native}[MPI_MAX_{limit}];"],
                    [f"if (!code) string_to_foreign({p.name}, FOREIGN_MAX_{limit}, {native}, {length});"])


def cross(function: Function, p: Parameter) -> Crossing:
    family = family_of(p)
    if p.is_array and (family or p.kind == "Status"):
        return cross_array(function, p, family or "")
    if family:
        return cross_scalar(p, family)
    if p.kind == "Status":
        return cross_status(p)
    if p.kind == "string" and p.is_written and function.name in STRING_LIMITS:
        return cross_string(function, p)
    if p.kind == "buffer" and (function.chapter == "collectives" or re.search("attach|Reduce", function.name)):
        return Crossing(f"buffer_to_native({p.name})")
    if p.name == "buffer_addr":
        return Crossing(p.name, after=[f"if (!code) buffer_address_to_foreign({p.name});"])
    if p.kind == "weight":
        return Crossing(f"weights_to_native({p.name})")
    if (function.name, p.name) == ("File_set_view", "disp"):
        return Crossing("disp == FOREIGN_DISPLACEMENT_CURRENT ? MPI_DISPLACEMENT_CURRENT : disp")
    if p.kind == "T_pvar_handle" and not p.is_written:
        return Crossing(f"{p.name} == FOREIGN_T_PVAR_ALL_HANDLES ? MPI_T_PVAR_ALL_HANDLES : (void *){p.name}")
    if p.is_callback:
        return Crossing(f"({c_type(p.kind)} *)(void (*)(void)){p.name}")
    return Crossing(f"(void *){p.name}" if p.kind.startswith("T_") else p.name)


def adoption(function: Function) -> list[str]:
    """The step after a call that has stored the program's callbacks; see callbacks.h."""
    kinds = " ".join(p.kind for p in function.parameters if p.is_callback)
    made = next((f"{p.name}_native" for p in function.parameters if p.mode == "out"), "datarep")
    return [f"if (!code) callbacks_adopt_{name}({made});"
            for pattern, name in ADOPTERS.items() if re.search(pattern, kinds)]


def entry(function: Function, large: bool, prefix: str) -> list[str]:
    crossings = [cross(function, p) for p in function.parameters]
    call = f"{function.full_name(large, 'hearth_')}({', '.join(c.argument for c in crossings)})"
    body = [f"return {call};"]
    if function.result == "int":
        body = [*(line for c in crossings for line in c.before), f"int code = {call};",
                *(line for c in crossings for line in c.after), *adoption(function), "return error_to_foreign(code);"]
    if function.name in ("Init", "Init_thread", "Session_init"):
        body.insert(-1, "if (!code) glue_start();")
    return definition(function.prototype(large, prefix).replace("MPI_", "FOREIGN_"), body)


def extension_name(function: Function) -> str | None:
    """The MPIX_ name that a function had before it entered the standard."""
    if function.chapter == "collectives" and function.name.endswith("_init"):
        return function.name
    return function.name.replace("Remove", "Delete") if function.name.startswith("Remove_error") else None


def names_in(pattern: re.Pattern[str], files: str) -> set[str]:
    return {name for path in ROOT.glob(files) for name in pattern.findall(path.read_text())}


def glue_source(hot: bool) -> str:
    """A function that src/compat/ exports itself gets its mechanical part under the name plain_NAME."""
    implemented = names_in(DEFINITION, "src/api/*.c")
    handwritten = names_in(re.compile(r"^FOREIGN_EXPORT\((\w+)\)", re.MULTILINE), "src/compat/*.c")
    lines = ['#include "compat/callbacks.h"']
    for function in (function for function in read_functions() if hot == bool(HOT.fullmatch(function.name))):
        if f"api_{function.name.lower()}" not in implemented or function.name.endswith(("_toint", "_fromint")):
            continue
        for large in function.widths:
            name = function.full_name(large, "")
            lines += (entry(function, large, "plain_") if name in handwritten
                      else [*entry(function, large, "FOREIGN_"), f"FOREIGN_EXPORT({name})"])
        if early_name := extension_name(function):
            lines.append(f"FOREIGN_EXPORT_EXTENSION({early_name}, FOREIGN_{function.name})")
    return "\n".join(lines)
