"""What an instrumented entry does for `mpiexec --check`: see src/api/check_mode.h."""
from .table import Function

# Collective over their first communicator, although they are not in the chapter of collectives.
CREATIONS = {
    "Cart_create", "Cart_sub", "Comm_accept", "Comm_connect", "Comm_create", "Comm_dup", "Comm_dup_with_info",
    "Comm_idup", "Comm_idup_with_info", "Comm_spawn", "Comm_spawn_multiple", "Comm_split", "Comm_split_type",
    "Dist_graph_create", "Dist_graph_create_adjacent", "File_open", "Graph_create", "Intercomm_create",
    "Intercomm_merge", "Win_allocate", "Win_allocate_shared", "Win_create", "Win_create_dynamic",
}


def first_of(names: set[str], *wanted: str, otherwise: str = "") -> str:
    return next((name for name in wanted if name in names), otherwise)


def message_steps(names: set[str]) -> list[str]:
    steps = []
    if "dest" in names:
        count, datatype = first_of(names, "sendcount", "count"), first_of(names, "sendtype", "datatype")
        steps.append(f"check_mode_send(api_check, dest, {count}, {datatype});")
    datatype = first_of(names, "recvtype", "datatype")
    if datatype and names & {"source", "message"}:
        steps.append(f"{datatype} = check_mode_receive(api_check, {datatype});")
    return steps


def collective_steps(names: set[str]) -> list[str]:
    sides = [f"{first_of(names, side + 'type', 'datatype', otherwise='MPI_DATATYPE_NULL')}, "
             f"{first_of(names, side + 'types', otherwise='NULL')}" for side in ("send", "recv")]
    return [f"check_mode_note_types(api_check, {', '.join(sides)});"]


def creation_steps(function: Function, names: set[str]) -> list[str]:
    comm = next(p.name for p in function.parameters if p.kind == "Comm")
    root = first_of(names, "root", "local_leader")
    blocks = "false" if "request" in names else "true"
    return [f"check_mode_creation(api_check, {comm}, {'&' + root if root else 'NULL'}, {blocks});"]


def requests_taken(function: Function) -> str:
    """The count and the address of the requests that the call may change, or "" if there are none."""
    for p in function.parameters:
        if p.kind == "Request" and p.mode == "inout":
            return f"{p.length or 1}, {p.name}"
    return ""


def first_steps(function: Function) -> list[str]:
    names = {p.name for p in function.parameters}
    if function.name in ("Start", "Startall"):
        return [f"check_mode_starts(api_check, {requests_taken(function)});"]
    if function.name in CREATIONS:
        return creation_steps(function, names)
    if function.chapter == "collectives" and "comm" in names:
        return collective_steps(names)
    return message_steps(names) if function.chapter == "p2p" and "partitions" not in names else []


def check_steps(function: Function) -> tuple[list[str], list[str]]:
    """The statements before and after the call."""
    steps, taken = first_steps(function), requests_taken(function)
    makes_request = any(p.kind == "Request" and p.mode == "out" for p in function.parameters)
    if steps or makes_request:
        request = "api_error ? NULL : request" if makes_request else "NULL"
        return (["struct checked_call *api_check = NULL;", "if (check_mode_is_on()) {",
                 f'    api_check = check_mode_begin("{function.full_name(False)}");',
                 *(f"    {step}" for step in steps), "}"],
                ["if (api_check)", f"    check_mode_end(api_check, {request});"])
    if taken:
        return (["if (check_mode_is_on())", f"    check_mode_hold({taken}, false);"],
                ["if (check_mode_is_on())", f"    check_mode_hold({taken}, true);"])
    return [], []
