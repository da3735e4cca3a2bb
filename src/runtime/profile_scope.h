/* The record for a communicator, or for the window or file that has it for its own. */
#ifndef HEARTH_RUNTIME_PROFILE_SCOPE_H
#define HEARTH_RUNTIME_PROFILE_SCOPE_H

#include "object/comm.h"
#include "observe/profile.h"

struct scope_model {
    enum scope_kind kind;
    const struct comm *comm;
    const char *name;
    const struct profile_site *origin; /* may be NULL */
};

/* NULL if there is no room. Takes time in proportion to the members. */
const struct profile_scope *scope_require(const struct scope_model *model);

enum { IN_ANOTHER_JOB = -1 };

static inline int scope_rank_of(const struct peer *peer)
{
    return peer->job == own_job ? peer_rank_in_job(peer) : IN_ANOTHER_JOB;
}

#endif
