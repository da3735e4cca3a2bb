#include "rma/polling.h"

/* On an oversubscribed core, the calls between two polls cost about as much as handing it over. */
enum { CALLS_PER_POLL = 128, OVERSUBSCRIBED_CALLS_PER_POLL = 64 };

_Thread_local int calls_until_poll __attribute__((tls_model("initial-exec")));
_Thread_local bool worked_since_poll __attribute__((tls_model("initial-exec")));

void polling_make_progress(const struct win *win)
{
    calls_until_poll = wait_is_oversubscribed ? OVERSUBSCRIBED_CALLS_PER_POLL : CALLS_PER_POLL;
    int lane = context_lane(win->comm->context);
    if (worked_since_poll)
        progress_advance(lane);
    else
        progress_poll(lane);
    worked_since_poll = false;
}
