/* Writing a finding, and ending the job with it. */
#ifndef HEARTH_CHECK_FINDING_H
#define HEARTH_CHECK_FINDING_H

#include "observe/finding.h"

/* The calling thread's stack, in the MPI call of this name. */
void site_capture(struct site *site, const char *call);

/* `rank` is the peer's in the communicator concerned, or negative if there is none. Actors beyond
 * FINDING_ACTORS are left out. */
PRINTF_LIKE(5)
void finding_add_actor(struct finding *finding, const struct peer *peer, int rank,
                       const struct site *site, const char *deed, ...);

PRINTF_LIKE(3)
_Noreturn void finding_post(struct finding *finding, const char *remedy, const char *fault, ...);

#endif
