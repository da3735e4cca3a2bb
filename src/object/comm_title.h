/* What reports call a communicator. One with no name gets a number, the same on all its members. */
#ifndef HEARTH_OBJECT_COMM_TITLE_H
#define HEARTH_OBJECT_COMM_TITLE_H

#include "object/comm.h"

struct comm_title {
    char text[MPI_MAX_OBJECT_NAME];
};

/* `comm` is NULL if it has been freed. */
struct comm_title comm_title(const struct comm *comm);
/* For the window that has this communicator. */
struct comm_title window_title(const struct comm *comm);
/* For the communicator that has this context here, of whatever traffic. No other thread may be
 * freeing MPI objects. */
struct comm_title context_title(uint64_t context);

static inline enum traffic context_traffic(uint64_t context)
{
    return context % (1 << CONTEXT_LANE_SHIFT);
}

#endif
