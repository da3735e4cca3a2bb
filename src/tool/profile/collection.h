/* What the parts of collect.h's work share. */
#ifndef HEARTH_TOOL_PROFILE_COLLECTION_H
#define HEARTH_TOOL_PROFILE_COLLECTION_H

#include "base/clock.h"
#include "observe/profile.h"
#include "tool/profile/document.h"
#include "topo/machine.h"

struct collection {
    struct job *job;
    const struct machine *machine;
    int size;
    int64_t now;
    json_t *document, *ranks;
};

struct usage {
    int64_t count, time, waited, bytes, received_bytes;
};

static inline json_t *json_seconds(int64_t time)
{
    return json_real((double)time / SECOND);
}

static inline json_t *index_or_null(int index)
{
    return index < 0 ? json_null() : json_integer(index);
}

/* A rank that never called MPI_Init has counted nothing. */
const struct rank_profile *counters_of(const struct collection *collection, int rank);

/* It includes the call that the rank was ended in, if that is this row's. */
struct usage usage_of_row(const struct collection *collection, const struct rank_profile *profile,
                          const struct profile_row *row);
void usage_add(struct usage *sum, struct usage more);
void usage_write(json_t *object, struct usage usage);

/* These add members to the document and to its ranks. */
void collect_sites(const struct collection *collection);
void collect_threads(const struct collection *collection);

#endif
