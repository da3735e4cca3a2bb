#include "shm/abort.h"

#include "base/tsan.h"
#include "shm/job.h"

#include <stdio.h>
#include <unistd.h>

void job_abort(int code)
{
    fcloseall(); /* flushes, and unlike fflush does not wait for a thread that is blocked reading */
    if (own_peer) {
        own_peer->record->abort_code = code;
        atomic_store_explicit(&own_peer->record->state, RANK_ABORTED, memory_order_release);
    }
    tsan_step_out();
    /* Exit handlers are skipped: they may call MPI, and wait for ranks that never answer. */
    _exit(code != 0 && code % 256 == 0 ? 1 : code);
}
