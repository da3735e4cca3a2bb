/* What profiling remembers about the program's objects, by their indices. Each note is written when
 * its object is made, and belongs to whoever may use that. */
#ifndef HEARTH_API_TRAFFIC_NOTES_H
#define HEARTH_API_TRAFFIC_NOTES_H

#include "base/object.h"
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

enum { PAGE_NOTES = 4096 };

extern _Atomic(struct object_note *) note_pages[OBJECT_INDEX_LIMIT / PAGE_NOTES] HIDDEN;

COLD struct object_note *note_add_page(_Atomic(struct object_note *) *place);

static inline struct object_note *note_of(uintptr_t index)
{
    _Atomic(struct object_note *) *place = &note_pages[index / PAGE_NOTES];
    /* Pairs with the exchange in note_add_page. */
    struct object_note *page = atomic_load_explicit(place, memory_order_acquire);
    return (likely(page) ? page : note_add_page(place)) + index % PAGE_NOTES;
}

#endif
