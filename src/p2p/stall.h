/* What a long wait tells the launcher, which looks for deadlocks: see observe/status.h. */
#ifndef HEARTH_P2P_STALL_H
#define HEARTH_P2P_STALL_H

#include "observe/status.h"
#include "p2p/progress.h"

/* Call before each nap. `is_external` if something outside the job could end the wait. */
void stall_note(const struct wait *wait, bool is_external, bool has_threads);

static inline uint32_t stall_question(void)
{
    return atomic_load_explicit(&own_job->header->question, memory_order_relaxed);
}

/* For a test or a probe that has found nothing while there is a question. */
COLD void stall_note_poll(int lane, bool has_threads);

#endif
