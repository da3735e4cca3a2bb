"""The way that a call takes when the library is closed, profiled or checked: see src/runtime/profile.h."""
from .checks import check_steps
from .table import Function
from .watching import watch_steps


def send_note(names: set[str]) -> str:
    if "partitions" in names:
        return "traffic_note_partitions(comm, dest, partitions, count, datatype);"
    data = "sendcount, sendtype" if "sendcount" in names else "count, datatype"
    return f"traffic_note_send(comm, dest, {data});"


def access_notes(function: Function, names: set[str]) -> list[str]:
    data = "target_count, target_datatype" if "target_count" in names else "1, datatype"
    note = f"traffic_note_access(win, target_rank, {data}, {{}});".format
    if function.name in ("Get", "Rget"):
        return [note("true")]
    if "result_addr" not in names:
        return [note("false")]
    return [note("true"), *(["if (op != MPI_NO_OP)"] if "op" in names else []), note("false")]


def traffic_notes(function: Function) -> list[str]:
    """Collectives are noted further down, once their blocks are described."""
    names = {p.name for p in function.parameters}
    if function.chapter == "p2p" and "dest" in names:
        return [send_note(names)]
    if "target_rank" in names:
        return access_notes(function, names)
    return {"Start": ["traffic_note_starts(1, request);"],
            "Startall": ["traffic_note_starts(count, array_of_requests);"]}.get(function.name, [])


def instrumented_body(function: Function, large: bool, error_owner: str) -> list[str]:
    name = function.full_name(large)
    arguments = ", ".join(p.name for p in function.parameters)
    before, after = traffic_notes(function), []
    if function.name.endswith("_init"):
        before.insert(0, "traffic_begin_plan();")
        after.append("traffic_end_plan(api_error ? NULL : request);")
    check_before, check_after = check_steps(function)
    watch_before, watch_after = watch_steps(function)
    return ["if (entry_mode_now() == ENTRY_CLOSED)",
            f'    return call_refuse("{name}", {error_owner});',
            *watch_before,
            "static _Atomic(struct call_tally *) api_place;",
            "struct visit api_visit;",
            f'profile_enter(&api_visit, "{name}", &api_place);',
            *before,
            *check_before,
            "this_thread.is_reentering = true;",
            f"int api_error = {function.full_name(large, 'hearth_')}({arguments});",
            "this_thread.is_reentering = false;",
            *check_after,
            *after,
            "profile_leave(&api_visit);",
            *watch_after,
            "return api_error;"]
