/* What `mpiexec --check` has found. The first rank to find something posts it in the job's header
 * and stops, so that the launcher can still look up source lines before it ends the job. */
#ifndef HEARTH_OBSERVE_FINDING_H
#define HEARTH_OBSERVE_FINDING_H

#include "shm/job.h"

enum { SITE_FRAMES = 14, FINDING_ACTORS = 4, CALL_NAME_BYTES = 40 };

/* One MPI call of one process. */
struct site {
    char call[CALL_NAME_BYTES];
    int32_t pid, frame_count;
    uint64_t frames[SITE_FRAMES]; /* return addresses, innermost first */
};

/* A call that has a part in the fault. Reads as "WHO: CALL DEED". */
struct actor {
    char who[64];
    struct site site;
    char deed[320];
};

struct finding {
    char fault[320];
    int32_t actor_count;
    struct actor actors[FINDING_ACTORS];
    char remedy[320];
};

/* NULL while there is none. */
static inline const struct finding *finding_of_job(struct job *job)
{
    /* Pairs with the release in finding_post. */
    shared_address address = atomic_load_explicit(&job->header->finding, memory_order_acquire);
    return address ? job_at(job, address) : NULL;
}

#endif
