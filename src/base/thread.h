/* What the library keeps for each thread that calls it.
 *
 * Thread-local storage holds only a few words, because a library opened with dlopen has little of
 * the fast kind. The rest is in a record that is never freed: it passes to a later thread when its
 * own has ended, so other threads may look at it at any time. */
#ifndef HEARTH_BASE_THREAD_H
#define HEARTH_BASE_THREAD_H

#include "base/compiler.h"
#include "base/list.h"

#include <pthread.h>
#include <stdatomic.h>

enum { ERROR_DETAIL_BYTES = 400, THREAD_BIASED_LOCKS = 8 };

struct thread {
    atomic_bool holds_biased_lock[THREAD_BIASED_LOCKS];
    struct request *spare_requests;
    int spare_request_count;
    struct pending *spare_pending; /* see coll/forms.c */
    unsigned polls;                /* of the progress loop */
    struct idle_polls {
        unsigned in_a_row, since_yield, patience;
        uint64_t sent;
    } idle_polls;               /* see wait/patience.h */
    int64_t helped_at;          /* when it last looked into other threads' lanes */
    int request_cursor;         /* see api/completion.c */
    const struct route *probed; /* what it is probing for, or NULL: see p2p/unexpected.h */

    /* See p2p/parking.h. */
    _Atomic uint32_t sleep_word;
    struct list parked; /* `next` is NULL unless it is */

    struct wait_status *status; /* in shared memory, from its first long wait on */

    /* While the job is profiled: see runtime/profile.h and api/traffic.h. */
    int64_t profiled_time, profiled_wait, idled_until;
    struct traffic_plan *traffic_plan;
    struct visit *visit; /* the innermost, if that is counted in detail */
    struct trace_chunk *trace_chunk;

    int error_class; /* of the last failure, which the next two fields describe */
    uint32_t blamed_object;
    char error_detail[ERROR_DETAIL_BYTES];

    struct thread *next_unused;
};

struct thread_locals {
    const char *call; /* the MPI function that the thread entered last */
    struct thread *record;
    bool is_reentering; /* see runtime/profile.h */
    bool is_internal;   /* made by thread_start */
};

extern _Thread_local struct thread_locals this_thread HIDDEN
    __attribute__((tls_model("initial-exec")));

struct thread *thread_adopt_record(void);

static inline struct thread *thread_self(void)
{
    return likely(this_thread.record) ? this_thread.record : thread_adopt_record();
}

/* Starts a thread of the library's own, which takes none of the program's signals. `name` is a
 * literal. Returns an error class. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

#endif
