#include "api/watcher.h"

#include "runtime/profile.h"

_Atomic(const struct call_watcher *) watcher_current;

void HEARTH_watch_calls(const struct call_watcher *watcher)
{
    atomic_store_explicit(&watcher_current, watcher, memory_order_relaxed);
    profile_set_watched(watcher);
}

bool watcher_before(struct watched_call *call)
{
    return watch_before(call, watcher_now());
}
