/* What a long wait tells the launcher, which looks for deadlocks: see shm/status.h. */
#ifndef HEARTH_P2P_STALL_H
#define HEARTH_P2P_STALL_H

#include "p2p/progress.h"
#include "shm/status.h"

/* Call before each nap. `is_external` if something outside the job could end the wait. */
void stall_note(const struct wait *wait, bool is_external, bool has_threads);

#endif
