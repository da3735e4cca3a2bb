/* What a thread does while it has nothing to do: spin, then yield, then sleep.
 *
 * Every rank has a *sleep word*. A waiter *arms* it, checks its condition once more, and sleeps on
 * it. Whoever changes shared memory that a rank may be waiting for calls peer_wake afterwards.
 *
 *     waiter:  arm; fence; check; nap            waker:  store; if (armed) disarm and wake
 *
 * The waker has no fence, which would stall every send. So a store made at the very moment of
 * arming can miss the waiter, and be missed by it. That costs time, never a message: every sleep is
 * a *nap* with a timeout, short at first, after which the waiter checks again. */
#ifndef HEARTH_WAIT_WAIT_H
#define HEARTH_WAIT_WAIT_H

#include "base/thread.h"
#include "shm/job.h"

enum { SLEEP_ARMED = 1 }; /* the other bits count wake-ups */

/* Zeroed at the start of a wait, and whenever there has been work. */
struct waiter {
    uint32_t polls, yields;
    uint32_t armed_word; /* 0 until armed */
    uint32_t naps;       /* in a row that ended with no wake-up */
    bool was_woken;
    int64_t began;
    _Atomic uint32_t *word; /* that is armed */
};

/* True if the job's ranks outnumber the CPUs that they may use. */
extern bool wait_is_oversubscribed HIDDEN;
extern _Atomic uint64_t wait_nap_count HIDDEN;

void wait_setup(void);

/* Passes a little time. Once the waiter is armed the next call naps, so before that the caller
 * checks everything that could have been missed. With `brief_naps`, for events that bring no
 * wake-up, no nap is longer than a fraction of a millisecond. */
void waiter_idle(struct waiter *waiter, bool brief_naps);

/* Skips the spinning and yielding, for a thread that should not compete with the program. */
void waiter_arm(struct waiter *waiter);

/* Arms the thread's own word instead of the rank's, so that only thread_wake ends its naps. */
void waiter_arm_thread(struct waiter *waiter, struct thread *self);
void thread_wake(struct thread *thread);

/* For a poll that found nothing and returns to the program: gives the core away now and then, and
 * soon if others need it. `sent` is as in patience.h. */
void wait_after_idle_poll(struct thread *self, uint64_t sent);

/* Yields, unless that would lose a whole time slice to other work. */
void wait_yield_shared_core(void);

void peer_wake_armed(struct peer *peer);

static inline bool peer_is_armed(const struct peer *peer)
{
    return atomic_load_explicit(&peer->record->sleep_word, memory_order_relaxed) & SLEEP_ARMED;
}

static inline void peer_wake(struct peer *peer)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (unlikely(peer_is_armed(peer)))
        peer_wake_armed(peer);
}

/* False if peer_wake would do nothing for any rank of this job. */
static inline bool job_has_sleepers(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    return atomic_load_explicit(&own_header->sleepers, memory_order_relaxed) != 0;
}

#endif
