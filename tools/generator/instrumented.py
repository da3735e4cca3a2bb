"""The way that a call takes when the library is closed, profiled or checked: see src/runtime/profile.h."""
from typing import Optional

from .checks import check_steps
from .profiling import profile_steps
from .table import Function
from .watching import watch_steps


def call_steps(function: Function, large: bool, fast_path: Optional[str]) -> list[str]:
    """A call that is only profiled takes the fast path, as it would without the profile."""
    arguments = ", ".join(p.name for p in function.parameters)
    call = f"{function.full_name(large, 'hearth_')}({arguments})"
    steps = ["this_thread.is_reentering = true;", f"api_error = {call};", "this_thread.is_reentering = false;"]
    if fast_path:
        steps = [f'call_begin("{function.full_name(large)}");',
                 f"if (entry_mode_now() != ENTRY_PROFILED || !{fast_path}({arguments})) {{",
                 *(f"    {step}" for step in steps),
                 "}"]
    return ["int api_error = MPI_SUCCESS;", *steps]


def instrumented_body(function: Function, large: bool, error_owner: str, fast_path: Optional[str]) -> list[str]:
    name = function.full_name(large)
    profile_before, profile_after = profile_steps(function, name)
    check_before, check_after = check_steps(function)
    watch_before, watch_after = watch_steps(function)
    return ["if (entry_mode_now() == ENTRY_CLOSED)",
            f'    return call_refuse("{name}", {error_owner});',
            *watch_before,
            "debug_tools_enter();",
            *profile_before,
            *check_before,
            *call_steps(function, large, fast_path),
            *check_after,
            *profile_after,
            "debug_tools_leave();",
            *watch_after,
            "return api_error;"]
