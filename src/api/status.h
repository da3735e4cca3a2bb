/* MPI_Status and the outcome that it carries. */
#ifndef HEARTH_API_STATUS_H
#define HEARTH_API_STATUS_H

#include "p2p/request.h"

#include <string.h>

/* Positions in MPI_internal. The byte count takes two. */
enum { STATUS_BYTES = 0, STATUS_CANCELLED = 2 };

static inline int64_t status_bytes(const MPI_Status *status)
{
    int64_t bytes;
    memcpy(&bytes, &status->MPI_internal[STATUS_BYTES], sizeof bytes);
    return bytes;
}

static inline void status_set_bytes(MPI_Status *status, int64_t bytes)
{
    memcpy(&status->MPI_internal[STATUS_BYTES], &bytes, sizeof bytes);
}

/* Leaves MPI_ERROR alone, as the standard wants. Does nothing with MPI_STATUS_IGNORE. */
static inline void status_fill(MPI_Status *status, const struct outcome *outcome)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = outcome->source;
    status->MPI_TAG = outcome->tag;
    status_set_bytes(status, outcome->bytes);
    status->MPI_internal[STATUS_CANCELLED] = outcome->cancelled;
}

#endif
