"""What an instrumented entry does for --check, AddressSanitizer and Memcheck: see src/api/check_mode.h."""
from __future__ import annotations

import re
from dataclasses import dataclass, field

from .table import VOID_POINTERS, Function, Parameter

# Collective over their first communicator, although they are not in the chapter of collectives.
CREATIONS = {
    "Cart_create", "Cart_sub", "Comm_accept", "Comm_connect", "Comm_create", "Comm_dup", "Comm_dup_with_info",
    "Comm_idup", "Comm_idup_with_info", "Comm_spawn", "Comm_spawn_multiple", "Comm_split", "Comm_split_type",
    "Dist_graph_create", "Dist_graph_create_adjacent", "File_open", "Graph_create", "Intercomm_create",
    "Intercomm_merge", "Win_allocate", "Win_allocate_shared", "Win_create", "Win_create_dynamic",
}
# Any thread may call these, at any thread level.
UNCHECKED = ("Is_thread_main", "Query_thread")
CALL = "&api_check"

# Every pattern that matches a function's name adds its step.
STEPS_BEFORE = (
    ("Reduce_local", "check_mode_touches((struct checked_data){inbuf, count, datatype}, false);"),
    ("Reduce_local", "check_mode_touches((struct checked_data){inoutbuf, count, datatype}, true);"),
    ("Free_mem", "check_mode_free_mem(base);"),
    ("Request_free", "check_mode_abandon(request ? *request : MPI_REQUEST_NULL);"),
    ("Pready", "check_mode_ready(request, partition, partition);"),
    ("Pready_range", "check_mode_ready(request, partition_low, partition_high);"),
    ("Pready_list", "check_mode_ready_list(request, length, array_of_partitions);"),
    ("Win_(create|attach)", f"check_mode_window_memory({CALL}, base, size);"),
    ("Win_detach", "check_mode_detach(win, base);"),
    ("Win_fence", f"check_mode_fence({CALL}, win, assert);"),
    ("Win_post", f"check_mode_post({CALL}, win, assert);"),
    ("Win_(flush|unlock)", "check_mode_flush(win, &rank, false);"),
    ("Win_flush_local", "check_mode_flush(win, &rank, true);"),
    ("Win_(flush_all|unlock_all|complete)", "check_mode_flush(win, NULL, false);"),
    ("Win_flush_local_all", "check_mode_flush(win, NULL, true);"),
    ("Win_free", f"check_mode_window_free({CALL}, win);"),
    ("File_close", f"check_mode_file_idle({CALL}, fh ? *fh : MPI_FILE_NULL);"),
    ("File_close", f"check_mode_file_collective({CALL}, fh ? *fh : MPI_FILE_NULL);"),
    ("File_(sync|set_view|set_size|preallocate)", f"check_mode_file_idle({CALL}, fh);"),
    ("File_set_view", f"check_mode_set_view({CALL}, fh, etype, datarep);"),
    ("File_(sync|set_(size|info|atomicity)|preallocate|seek_shared|.*_(all|ordered)(_begin)?)",
     f"check_mode_file_collective({CALL}, fh);"),
    ("File_.*_end", f"status = check_mode_status({CALL}, status);"),
)
STEPS_AFTER = (
    ("Alloc_mem", "if (!api_error) check_mode_after_alloc_mem(baseptr, size);"),
    ("Parrived", "if (!api_error && *flag) check_mode_abandon(request);"),
    ("Win_(create(_dynamic)?|allocate.*)", f"if (!api_error) check_mode_after_window({CALL}, *win);"),
    ("Win_wait", "if (!api_error) check_mode_after_exposure(win);"),
    ("Win_test", "if (!api_error && *flag) check_mode_after_exposure(win);"),
    ("File_open", f"if (!api_error) check_mode_after_open({CALL}, *fh);"),
    ("File_.*_end", f"check_mode_after_split({CALL}, fh, api_error);"),
)


@dataclass
class Steps:
    declarations: list[str] = field(default_factory=list)
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


def first_of(names: set[str], *wanted: str, otherwise: str = "") -> str:
    return next((name for name in wanted if name in names), otherwise)


def truth(value: object) -> str:
    return "true" if value else "false"


def data(buffer: str, count: str, datatype: str) -> str:
    return f"(struct checked_data){{{buffer}, {count}, {datatype}}}"


def list_length(function: Function, p: Parameter, names: set[str]) -> str:
    """Of a collective's array of counts, displacements or datatypes."""
    sends, name = p.name.startswith("s"), function.name.lower()
    if "neighbor" in name:
        return f"check_mode_list_length(comm, {'LIST_BY_DESTINATION' if sends else 'LIST_BY_SOURCE'}, 0)"
    if "root" in names:
        return "check_mode_list_length(comm, LIST_AT_ROOT, root)"
    length = f"check_mode_list_length(comm, {'LIST_BY_MEMBER' if 'reduce' in name else 'LIST_BY_PEER'}, 0)"
    return f"sendbuf == MPI_IN_PLACE ? 0 : {length}" if sends else length


def entry_count(function: Function, p: Parameter, names: set[str]) -> str:
    """How many things the call uses where the argument points, or "" if that is not known before the call."""
    if p.mark == "~" or p.kind in (*VOID_POINTERS, "string", "strings", "argvs"):
        return ""
    if p.length is None:
        return "1" if p.is_written or p.kind == "Status" else ""
    if function.chapter == "collectives":
        return list_length(function, p, names)
    return "" if p.length.startswith("max") else p.length


def argument_steps(function: Function, names: set[str]) -> list[str]:
    check = "check_mode_array_ends" if "array_of_requests" in names else "check_mode_array"
    return [f"{check}({p.name}, {count}, sizeof *{p.name}, {truth(p.is_written)});"
            for p in function.parameters if (count := entry_count(function, p, names))]


def message_steps(function: Function, names: set[str]) -> list[str]:
    receive_type = first_of(names, "recvtype", "datatype")
    sent = data(*(("sendbuf", "sendcount", "sendtype") if "sendbuf" in names else ("buf", "count", "datatype")))
    room = data("recvbuf", "recvcount", "recvtype") if "recvbuf" in names else sent
    source = "message && *message == MPI_MESSAGE_NO_PROC ? MPI_PROC_NULL : 0" if "message" in names else "source"
    steps = []
    if "partitions" in names and "dest" in names:
        steps.append(f"check_mode_partitioned_send({CALL}, partitions, {sent}, dest);")
    elif "partitions" in names:
        steps.append(f"datatype = check_mode_partitioned_receive({CALL}, partitions, {room}, source);")
    elif function.name.endswith("_replace"):
        steps.append(f"datatype = check_mode_replace({CALL}, {room}, dest, source);")
    else:
        if "dest" in names:
            steps.append(f"check_mode_send({CALL}, {sent}, dest, {truth('rsend' in function.name.lower())});")
        if names & {"source", "message"}:
            steps.append(f"{receive_type} = check_mode_receive({CALL}, {room}, {source});")
    return [*steps, f"check_mode_buffers_named({CALL});"]


def collective_step(names: set[str]) -> str:
    sides = [f"(struct checked_types){{{first_of(names, side + 'type', 'datatype', otherwise='MPI_DATATYPE_NULL')}, "
             f"{first_of(names, side + 'types', otherwise='NULL')}}}" for side in ("send", "recv")]
    return f"check_mode_note_types({CALL}, {', '.join(sides)});"


def creation_step(function: Function, names: set[str]) -> str:
    comm = next(p.name for p in function.parameters if p.kind == "Comm")
    root = first_of(names, "root", "local_leader")
    return f"check_mode_creation({CALL}, {comm}, {'&' + root if root else 'NULL'});"


def pack_step(function: Function, names: set[str]) -> str:
    packs = "outsize" in names
    packed, typed = ("outbuf, outsize", "in") if packs else ("inbuf, insize", "out")
    return (f"check_mode_packed({packed}, position, sizeof *position, "
            f"{data(typed + 'buf', typed + 'count', 'datatype')}, {truth('datarep' in names)}, {truth(packs)});")


def access_steps(function: Function, names: set[str]) -> Steps:
    def end(name: str, buffer: str) -> str:
        return data(buffer, first_of(names, f"{name}_count", otherwise="1"),
                    first_of(names, f"{name}_datatype", "datatype"))

    gets = function.name in ("Get", "Rget")
    fields = ["win, target_rank, target_disp", f".{'result' if gets else 'origin'} = {end('origin', 'origin_addr')}",
              f".target = {end('target', 'NULL')}", f".is_atomic = {truth(names & {'op', 'compare_addr'})}"]
    if "result_addr" in names:
        fields.append(f".result = {end('result', 'result_addr')}")
    if "compare_addr" in names:
        fields.append(f".compared = {end('compare', 'compare_addr')}")
    if "op" in names:
        fields.append(".op = op")
    return Steps([f"struct checked_access api_access = {{{', '.join(fields)}}};"],
                 [f"check_mode_access({CALL}, &api_access);"],
                 [f"if (!api_error) api_error = check_mode_after_access({CALL}, &api_access, "
                  f"{truth('request' in names)});"])


def data_steps(function: Function, names: set[str]) -> Steps:
    if "target_rank" in names:
        return access_steps(function, names)
    if function.name in CREATIONS:
        return Steps(before=[creation_step(function, names)])
    if function.chapter == "collectives":
        return Steps(before=[collective_step(names)])
    if "position" in names and "inbuf" in names:
        return Steps(before=[pack_step(function, names)])
    if function.chapter == "p2p" and names & {"buf", "sendbuf"}:
        steps = message_steps(function, names)
    elif function.chapter == "io" and "count" in names:
        steps = [f"check_mode_file_access({CALL}, fh, {data('buf', 'count', 'datatype')}, "
                 f"{truth('write' in function.name)}, {truth(function.name.endswith('_begin'))});"]
    else:
        return Steps()
    return Steps(before=steps + [f"status = check_mode_status({CALL}, status);"] * ("status" in names))


def form_of(function: Function, makes_request: bool) -> str:
    if makes_request and function.name.endswith("_init"):
        return "CHECKED_PERSISTENT"
    ends_later = function.name.endswith("_begin") or any(p.name == "target_rank" for p in function.parameters)
    return "CHECKED_NONBLOCKING" if makes_request or ends_later else "CHECKED_BLOCKING"


def listed_steps(table: tuple[tuple[str, str], ...], function: Function) -> list[str]:
    return [step for pattern, step in table if re.fullmatch(pattern, function.name)]


def only_if_checked(steps: list[str]) -> list[str]:
    return ["if (check_mode_is_on()) {", *(f"    {step}" for step in steps), "}"]


def check_steps(function: Function) -> tuple[list[str], list[str]]:
    """The statements before and after the call."""
    if function.name in UNCHECKED:
        return [], []
    names = {p.name for p in function.parameters}
    makes_request = any(p.kind == "Request" and p.mode == "out" for p in function.parameters)
    steps = data_steps(function, names)
    before = [f'check_mode_begin({CALL}, "{function.full_name(False)}", {form_of(function, makes_request)}, '
              "__builtin_frame_address(0));",
              *argument_steps(function, names), *steps.before, *listed_steps(STEPS_BEFORE, function)]
    after = [*steps.after, *listed_steps(STEPS_AFTER, function),
             f"check_mode_end({CALL}, api_error, {'request' if makes_request else 'NULL'});"]
    return ["struct checked_call api_check;", *steps.declarations, *only_if_checked(before)], only_if_checked(after)
