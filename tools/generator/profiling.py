"""What an instrumented entry tells a profile: see src/api/traffic.h."""
import re

from .checks import CREATIONS
from .table import Function

VISIT = "&api_visit"
HAVE_SCOPES = ("Comm", "Win", "File")
# Collective, although they are not in the chapter of collectives.
MEETINGS = re.compile(r"Finalize|Win_(fence|free)|File_(.*_(all|ordered)(_begin)?|close|preallocate|seek_shared|"
                      r"set_(atomicity|size|view)|sync)")
COMPLETIONS = re.compile(r"(Wait|Test)(all|any|some)?")


def scope_owner(function: Function) -> tuple[str, str]:
    """The index and the kind of the object that the call is charged to."""
    for p in function.parameters:
        if p.kind in HAVE_SCOPES and p.mode != "out":
            return f"(uintptr_t)({f'{p.name} ? *{p.name} : NULL' if p.is_written else p.name})", p.kind.upper()
    return ("(uintptr_t)MPI_COMM_WORLD", "COMM") if function.name == "Finalize" else ("0", "NONE")


def requests_given(function: Function) -> str:
    """The count and the address of the requests that the call takes, or "" if there are none."""
    for p in function.parameters:
        if p.kind == "Request" and p.mode != "out":
            return f"{p.length or 1}, {p.name if p.is_array or p.is_written else '&' + p.name}"
    return ""


def enter_step(function: Function, name: str) -> str:
    requests = requests_given(function)
    if requests:
        return f'traffic_enter_on_requests({VISIT}, "{name}", CALLER, {requests});'
    index, kind = scope_owner(function)
    return f'traffic_enter({VISIT}, "{name}", CALLER, {index}, OBJECT_{kind});'


def message_notes(names: set[str]) -> list[str]:
    if "partitions" in names:
        return [f"traffic_note_partitions({VISIT}, comm, dest, partitions, count, datatype);"] * ("dest" in names)
    tag = "sendtag" if "sendtag" in names else "tag"
    data = "sendcount, sendtype" if "sendcount" in names else "count, datatype"
    return ([f"traffic_note_send({VISIT}, comm, dest, {tag}, {data});"] * ("dest" in names)
            + [f"traffic_note_receive({VISIT}, source);"] * ("source" in names))


def access_notes(function: Function, names: set[str]) -> list[str]:
    data = "target_count, target_datatype" if "target_count" in names else "1, datatype"
    note = f"traffic_note_access({VISIT}, win, target_rank, {data}, {{}});".format
    if function.name in ("Get", "Rget"):
        return [note("true")]
    if "result_addr" not in names:
        return [note("false")]
    return [note("true"), *(["if (op != MPI_NO_OP)"] if "op" in names else []), note("false")]


def data_notes(function: Function, names: set[str]) -> list[str]:
    """Collectives are noted further down, once their blocks are described."""
    if function.name in ("Start", "Startall"):
        return [f"traffic_note_starts({VISIT}, {requests_given(function)});"]
    if function.chapter == "p2p" and function.name != "Iprobe":
        return message_notes(names)
    if function.chapter == "io" and "count" in names:
        kind = "DATA_READ" if "read" in function.name else "DATA_WRITTEN"
        return [f"traffic_note_file({VISIT}, {kind}, count, datatype);"]
    return access_notes(function, names) if "target_rank" in names else []


def completion_steps(function: Function, names: set[str]) -> tuple[list[str], list[str]]:
    statuses = function.parameters[-1].name
    if "outcount" in names:
        finished, indices = "*outcount", "array_of_indices"
    elif "index" in names:
        finished, indices = "*index != MPI_UNDEFINED", "index"
    else:
        finished, indices = "count" if "count" in names else "1", "NULL"
    expect = "traffic_expect_any" if "index" in names else "traffic_expect"
    has_failed = "api_error || !*flag" if "flag" in names else "api_error"
    return (["struct completions api_expected;",
             f"{statuses} = {expect}({VISIT}, &api_expected, {requests_given(function)}, {statuses});"],
            [f"traffic_note_completions({VISIT}, &api_expected, {has_failed} ? 0 : {finished}, {indices});"])


def operation_steps(function: Function, names: set[str]) -> tuple[list[str], list[str]]:
    before = ["traffic_begin_plan();"] * function.name.endswith("_init") + data_notes(function, names)
    if function.name in CREATIONS or MEETINGS.fullmatch(function.name):
        before.append(f"traffic_note_meeting({VISIT}, {scope_owner(function)[0]});")
    if any(p.kind == "Request" and p.mode == "out" for p in function.parameters):
        return before, [f"traffic_keep({VISIT}, api_error ? NULL : request);"]
    if before and {"source", "status"} <= names:
        before += ["MPI_Status api_status;", "status = status ? status : &api_status;"]
        found = f"api_error{' || !*flag' * ('flag' in names)} ? NULL : status"
        return before, [f"traffic_{'note_probed' if function.name == 'Probe' else 'conclude'}({VISIT}, {found});"]
    return before, [f"traffic_conclude({VISIT}, NULL);"] * bool(before or function.chapter == "collectives")


def object_steps(function: Function) -> list[str]:
    if function.name in ("Comm_set_name", "Win_set_name"):
        return ["if (!api_error)", f"    traffic_note_renaming({VISIT}, {function.parameters[0].name});"]
    made = [p.name for p in function.parameters if p.kind in HAVE_SCOPES and p.mode == "out"]
    if made and function.name != "Comm_get_parent":
        return ["if (!api_error)", f"    traffic_note_creation({VISIT}, *{made[0]});"]
    return []


def profile_steps(function: Function, name: str) -> tuple[list[str], list[str]]:
    """The statements before and after the call."""
    names = {p.name for p in function.parameters}
    before, after = (completion_steps if COMPLETIONS.fullmatch(function.name) else operation_steps)(function, names)
    return (["struct visit api_visit;", enter_step(function, name), *before],
            [f"profile_stop({VISIT});", *after, *object_steps(function), f"profile_leave({VISIT});"])
