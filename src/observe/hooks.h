/* How the layers that do the work call up to those that watch it.
 *
 * This folder has what a job shows of itself: the records that hang reports (status.h), --check
 * (finding.h) and profiles (profile.h) leave in shared memory, and the events of MPI_T (events.h).
 * Each hook is NULL until its owner sets it, before the first message unless it is atomic. They lie
 * on slow paths, where one that is not set costs a load. */
#ifndef HEARTH_OBSERVE_HOOKS_H
#define HEARTH_OBSERVE_HOOKS_H

#include "observe/events.h"
#include "queues/match.h"

#include <stdatomic.h>

struct cursor;
struct operation;
struct peer;
struct wait;
struct wait_description;

struct hooks {
    /* MPI_T, which may change these at any time. */
    _Atomic(event_listener *) event[EVENT_KINDS];

    /* --check, which makes every send a rendezvous. Both run under the lane's lock. The first may
     * set the cursor's `label`, which stays with the cursor from one use to the next. At the second
     * the receive's outcome is filled in, and the sender has not been told yet. */
    void (*rendezvous_sending)(struct cursor *cursor, struct match_key envelope);
    void (*rendezvous_matched)(struct operation *receive, const struct peer *sender,
                               const struct cursor *cursor);
    /* AddressSanitizer, which uses the last one too: the same, for a receive with a datatype. */
    void (*eager_matched)(struct operation *receive);

    /* --check: see check/suspicion.h. The wait is as for hang reports. The first gives the shared
     * address of a suspicion, or 0. While the second is set, waits nap instead of yielding. */
    uint64_t (*post_suspicion)(const struct wait *wait);
    void (*before_nap)(const struct wait *wait);

    /* Profiles: a thread has idled for this time. Called only while the job is profiled. */
    void (*idled)(int64_t since, int64_t now);

    /* Hang reports. The wait has its kind, rank and tag, even if it is for a request. */
    const char *(*remark_on_wait)(const struct wait *wait, const char *call);
    void (*list_held_locks)(struct wait_description *description); /* only without threads */
    /* Before each nap of a wait that deadlock detection may never be sure about. */
    void (*nap_beyond_proof)(const struct wait *wait, bool has_just_begun);
};

extern struct hooks hooks HIDDEN;

static inline void hooks_raise_event(enum event_kind kind, int source, int tag, int64_t bytes)
{
    /* Pairs with the release in count_subscriptions. */
    event_listener *listener = atomic_load_explicit(&hooks.event[kind], memory_order_acquire);
    if (unlikely(listener))
        listener(kind, &(struct event){source, tag, bytes});
}

#endif
