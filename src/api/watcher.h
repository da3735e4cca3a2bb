#ifndef HEARTH_API_WATCHER_H
#define HEARTH_API_WATCHER_H

#include "api/watched_call.h"

/* watch_before, with the watcher that is set now. The generated instrumented entries call it. */
bool watcher_before(struct watched_call *call);

#endif
