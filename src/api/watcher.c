#include "api/watcher.h"

#include "runtime/profile.h"

/* Relaxed order is enough: a watcher is constant, and a thread that completes an operation has
 * synchronized with the one that began it. */
static _Atomic(const struct call_watcher *) current;

void HEARTH_watch_calls(const struct call_watcher *watcher)
{
    atomic_store_explicit(&current, watcher, memory_order_relaxed);
    profile_set_watched(watcher);
}

bool watcher_before(struct watched_call *call)
{
    return watch_before(call, atomic_load_explicit(&current, memory_order_relaxed));
}
