/* Counting a rank's calls, waits and traffic: see observe/profile.h for what is kept.
 *
 * An entry point loads one word, the *entry mode*. Unless that is ENTRY_DIRECT it calls its
 * *instrumented entry*, which refuses a call outside MPI, or else starts the clock, marks the
 * thread as reentering, and calls the entry point again; a call that is only profiled tries its
 * fast path first. So a direct call has no trace of profiling in it, nor of checking or of
 * debug_tools.h, which each hold the mode at a value of their own whether or not anyone profiles.
 */
#ifndef HEARTH_RUNTIME_PROFILE_H
#define HEARTH_RUNTIME_PROFILE_H

#include "base/thread.h"
#include "runtime/profile_site.h"
#include "runtime/profile_store.h"

enum entry_mode {
    ENTRY_DIRECT,
    ENTRY_CLOSED,
    ENTRY_PROFILED,
    ENTRY_CHECKED,
    ENTRY_DEBUGGED,
    ENTRY_WATCHED
};

extern atomic_int entry_mode HIDDEN;

static inline enum entry_mode entry_mode_now(void)
{
    return atomic_load_explicit(&entry_mode, memory_order_relaxed);
}

/* With the first holder of the library, and the last. */
void profile_open(void);
void profile_close(void);

/* From now on several threads may be in calls at once. */
static inline void profile_expect_threads(void)
{
    atomic_store_explicit(&store_has_threads, true, memory_order_relaxed);
}

/* While calls are watched (api/watched_call.h), they too take the instrumented entry. */
void profile_set_watched(bool watched);

/* MPI_Pcontrol. It affects only a job that is counted in detail. */
void profile_set_paused(bool paused);

extern atomic_bool profile_has_details HIDDEN;

/* Under --profile or --trace, also while paused. */
static inline bool profile_is_detailed(void)
{
    return atomic_load_explicit(&profile_has_details, memory_order_relaxed);
}

/* The other ranks that an operation depends on. */
struct partners_awaited {
    const struct profile_scope *scope; /* NULL if it has none */
    uint64_t context;
    uint64_t order;      /* a collective's key (profile_delay.h), or when a receive was posted */
    int32_t destination; /* in the job, if it `sends` */
    bool sends, receives, meets;
    bool needs_only_senders; /* of the members that it `meets` */
};

/* One call through an instrumented entry. Those that a callback makes in it are not charged to it.
 */
struct visit {
    struct profile_row *row; /* NULL if it is not counted */
    const struct profile_site *site;
    struct visit *outer;
    bool is_detailed;
    int64_t began, ended, waited, bytes;
    int64_t thread_time, thread_waited;
    struct partners_awaited awaited;

    /* See profile_delay.h. */
    int64_t sample, late_at;
    int late_rank;
};

/* `call` is a literal, and `scope` may be NULL. */
void profile_enter(struct visit *visit, const char *call, struct caller caller,
                   const struct profile_scope *scope);
/* Stops the clock. What the call has done may be noted between this and the next. */
void profile_stop(struct visit *visit);
void profile_leave(const struct visit *visit);

#endif
