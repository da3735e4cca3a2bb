/* What profiling remembers about the program's objects, by their indices. Each note is written when
 * its object is made, and belongs to whoever may use that. */
#ifndef HEARTH_API_TRAFFIC_NOTES_H
#define HEARTH_API_TRAFFIC_NOTES_H

#include "runtime/profile.h"

struct movement {
    enum data_kind kind;
    int rank; /* in the job, or negative */
    int tag;  /* negative unless an ordinary receive will match it */
    bool fetches;
    int64_t bytes;
};

struct traffic_plan {
    const struct request_class *class; /* a request of another class has only inherited the index */
    int source;                        /* in the job; MPI_ANY_SOURCE; or MPI_PROC_NULL for none */
    int count;
    struct movement movements[];
};

struct object_note {
    /* Of a request. */
    struct partners_awaited awaited;
    struct traffic_plan *plan; /* from malloc, or NULL */

    /* Of a communicator, a window or a file. */
    const struct profile_site *origin;
    _Atomic(const struct profile_scope *) scope; /* NULL until it is needed */
    _Atomic uint64_t meetings;
};

struct object_note *note_of(uintptr_t index);

#endif
