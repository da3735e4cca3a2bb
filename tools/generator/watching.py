"""What each call does to operations that outlast their own: see src/api/watched_call.h."""
from __future__ import annotations

import re

from .table import Function

# The first pattern that matches a function's name gives its effect, and the kind of handle that it acts on.
EFFECTS = (
    ("Start(all)?", "STARTS", "Request"),
    ("Pready.*", "READIES", "Request"),
    ("Parrived", "TESTS_PARTITION", "Request"),
    ("(Wait|Test)(all|any|some)?|Request_get_status.*", "COMPLETES", "Request"),
    ("Request_free", "FREES", "Request"),
    ("Win_(fence|complete|unlock.*|flush.*)", "FLUSHES", "Win"),
    ("File_.*_end", "ENDS_SPLIT", "File"),
    ("Comm_disconnect", "CLOSES", "Comm"),
    ("File_close", "CLOSES", "File"),
    ("Finalize|Session_finalize", "FINALIZES", ""),
)
COMMUNICATING_CHAPTERS = ("p2p", "collectives", "rma", "io")


def watch_fields(function: Function, arguments: dict[str, str]) -> str | None:
    """The initializer of the call's `struct watched_call`, if it has a named effect.

    `arguments` has the expression that the C function gets for each parameter."""
    for pattern, effect, kind in EFFECTS:
        if not re.fullmatch(pattern, function.name):
            continue
        fields = [f".effect = CALL_{effect}"]
        for p in (p for p in function.parameters if p.kind == kind):
            given = arguments[p.name]
            fields += [f".count = {arguments[p.length] if p.length else 1}",
                       f".handles = {given if p.is_array or p.is_written else f'&(MPI_{kind}){{{given}}}'}"]
        if effect == "FLUSHES":
            fields.append(f".target = {arguments.get('rank', 'EVERY_TARGET')}")
        if effect == "TESTS_PARTITION":
            fields.append(f".flag = {arguments['flag']}")
        return ", ".join(fields)
    return None


def watch_steps(function: Function) -> tuple[list[str], list[str]]:
    """The statements before and after the call."""
    fields = watch_fields(function, {p.name: p.name for p in function.parameters})
    if not fields and function.chapter not in COMMUNICATING_CHAPTERS:
        return [], []
    steps = [f"api_watch = (struct watched_call){{{fields or '.effect = CALL_PROGRESSES'}}};"]
    if function.name == "Request_free":
        steps += ["if (watcher_before(&api_watch)) {", "    *request = MPI_REQUEST_NULL;", "    return MPI_SUCCESS;",
                  "}"]
    else:
        steps.append("watcher_before(&api_watch);")
    before = ["struct watched_call api_watch;", "api_watch.watcher = NULL;", "if (unlikely(watcher_now())) {",
              *(f"    {step}" for step in steps), "}"]
    return before, ["if (unlikely(api_watch.watcher))", "    watch_after(&api_watch, api_error);"]
