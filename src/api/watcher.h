#ifndef HEARTH_API_WATCHER_H
#define HEARTH_API_WATCHER_H

#include "api/watched_call.h"
#include "base/compiler.h"

#include <stdatomic.h>

/* Relaxed order is enough: a watcher is constant, and a thread that completes an operation has
 * synchronized with the one that began it. */
extern _Atomic(const struct call_watcher *) watcher_current HIDDEN;

ALWAYS_INLINE const struct call_watcher *watcher_now(void)
{
    return atomic_load_explicit(&watcher_current, memory_order_relaxed);
}

/* watch_before, with the watcher that is set now. The generated instrumented entries call it. */
bool watcher_before(struct watched_call *call);

#endif
