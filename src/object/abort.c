#include "object/abort.h"

#include "base/fatal_exit.h"
#include "shm/job.h"

/* The launcher kills the job soon after it sees this, so the output must be out first. */
static void tell_launcher(int code)
{
    if (!own_peer)
        return;
    own_peer->record->abort_code = code;
    atomic_store_explicit(&own_peer->record->state, RANK_ABORTED, memory_order_release);
}

void job_abort(int code)
{
    /* The launcher reads this if an exit handler ends the process before it has been told. */
    if (own_peer && !fatal_exit_has_begun())
        own_peer->record->abort_code = code;
    fatal_exit(code, tell_launcher);
}
