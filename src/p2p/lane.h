/* A *lane* is one complete message engine: rings, matching queues and transfers, under one lock.
 * A communicator's context names its lane, so threads on different communicators seldom meet. */
#ifndef HEARTH_P2P_LANE_H
#define HEARTH_P2P_LANE_H

#include "p2p/biased_lock.h"
#include "p2p/gifts.h"
#include "p2p/p2p.h"
#include "p2p/packet.h"
#include "p2p/statistics.h"
#include "queues/work_queue.h"

struct lane {
    _Alignas(4 * KIB) struct biased_lock lock;
    int number;
    struct counter transfer_count;
    struct mailroom mailroom;
    struct match_queue posted, unexpected;
    struct list transfers;      /* those that this side can advance */
    int64_t transfers_left_at;  /* when they were last advanced, or 0 */
    size_t offers_before_purge; /* of the withdrawn ones among the unexpected */
    struct counter bytes_moved[STATISTICS];
    struct message *spare_messages;
    size_t spare_message_count;
    struct claim_handle *spare_claims;
    char *scratch;
    struct cell_pool cells;
    struct work_queue handed_off;
    struct gift_pool gifts;
};

static_assert(sizeof(struct lane) == (size_t)8 * KIB, "finding a lane by its number takes a shift");

extern struct lane lanes[LANES] HIDDEN;
/* A bit for each lane that has been used. */
extern atomic_uint lanes_open HIDDEN;

static inline struct lane *lane_of(const struct comm *comm)
{
    return &lanes[context_lane(comm->context)];
}

void lane_run_contended(struct lane *lane, void (*run)(void *), void *argument);
/* Returns false, having done nothing, if another thread holds the lock. */
bool lane_try_run_contended(struct lane *lane, void (*run)(void *), void *argument);

/* Calls `run` under the lane's lock: in this thread, or by hand-off in the lock's holder. */
ALWAYS_INLINE void lane_run(struct lane *lane, void (*run)(void *), void *argument)
{
    struct thread *self = thread_self();
    if (likely(biased_lock_try_fast(&lane->lock, lane->number, self))) {
        run(argument);
        biased_lock_release_fast(lane->number, self);
    } else {
        lane_run_contended(lane, run, argument);
    }
}

#endif
