"""The way that a call takes when the library is closed, profiled or checked: see src/runtime/profile.h."""
from .checks import check_steps
from .profiling import profile_steps
from .table import Function
from .watching import watch_steps


def instrumented_body(function: Function, large: bool, error_owner: str) -> list[str]:
    name = function.full_name(large)
    arguments = ", ".join(p.name for p in function.parameters)
    profile_before, profile_after = profile_steps(function, name)
    check_before, check_after = check_steps(function)
    watch_before, watch_after = watch_steps(function)
    return ["if (entry_mode_now() == ENTRY_CLOSED)",
            f'    return call_refuse("{name}", {error_owner});',
            *watch_before,
            "debug_tools_enter();",
            *profile_before,
            *check_before,
            "this_thread.is_reentering = true;",
            f"int api_error = {function.full_name(large, 'hearth_')}({arguments});",
            "this_thread.is_reentering = false;",
            *check_after,
            *profile_after,
            "debug_tools_leave();",
            *watch_after,
            "return api_error;"]
