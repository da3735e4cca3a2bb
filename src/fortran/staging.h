/* Stages (stage.h) whose operation outlasts its call.
 *
 * The operation's request, window or file *holds* them, and any call that starts, completes or
 * frees it must be noticed, whichever language makes it. So while anything is held, this module
 * watches the library's calls (api/watched_call.h). Another MPI offers no watch. There the Fortran
 * entry points report themselves, and calls from C go unseen.
 *
 * An active request that the program frees becomes an *orphan*: it is in fact kept, and tested
 * during later calls, because nothing else would tell when its stages are done with. */
#ifndef HEARTH_FORTRAN_STAGING_H
#define HEARTH_FORTRAN_STAGING_H

#include "api/watched_call.h"
#include "fortran/binding.h"
#include "fortran/stage.h"

#include <stdatomic.h>

enum holder {
    HELD_BY_CALL,
    HELD_BY_REQUEST,
    HELD_BY_PERSISTENT_REQUEST,
    HELD_BY_PARTITIONED_REQUEST,
    HELD_BY_WINDOW,
    HELD_BY_FILE,
};

enum { MOST_BUFFERS = 3 };

struct staged_operation {
    enum holder holder;
    const MPI_Fint *request;         /* these four are arguments of the call, or null */
    const MPI_Fint *comm, *win, *fh; /* at most one is not null */
    int target;                      /* of a one-sided call */
    int stage_count;
    struct stage *stages[MOST_BUFFERS];
};

/* Takes over the stages of an operation that has begun. */
void staging_hold(const struct staged_operation *operation);

/* Set while stages are held and the library cannot be watched. Relaxed order is enough: a thread
 * that uses a request has synchronized with the thread that made it. */
extern _Atomic(const struct call_watcher *) staging_own_watcher
    __attribute__((visibility("hidden")));

/* Who must hear of a Fortran entry point's call. Most programs pay only for this test. */
static inline const struct call_watcher *staging_watcher(void)
{
    return atomic_load_explicit(&staging_own_watcher, memory_order_relaxed);
}

#endif
