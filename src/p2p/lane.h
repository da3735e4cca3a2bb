/* A *lane* is one complete message engine: rings, matching queues and transfers, under one lock.
 * MPICH calls that a VCI. A communicator's context names its lane, so threads on different
 * communicators seldom meet. */
#ifndef HEARTH_P2P_LANE_H
#define HEARTH_P2P_LANE_H

#include "base/slab.h"
#include "p2p/biased_lock.h"
#include "p2p/cursor.h"
#include "p2p/p2p.h"
#include "p2p/packet.h"
#include "p2p/prefetch_hint.h"
#include "p2p/returned.h"
#include "p2p/statistics.h"
#include "queues/work_queue.h"
#include "shm/poll_set.h"

/* A message on a communicator that was freed longer ago than this many stays unread. */
enum { FREED_CONTEXTS = 128 };

struct lane {
    _Alignas(SMALL_PAGE) struct biased_lock lock;
    int number;
    int peers_awaited;    /* to which a rendezvous send is under way */
    int64_t staged_bytes; /* of those sends */
    struct counter transfer_count;
    struct prefetch_hint hint; /* for the progress loop, whoever sends next */
    struct match_queue posted, unexpected;
    struct match_queue probes; /* of threads that are parked */
    struct list transfers;     /* those that this side can advance */
    int64_t transfers_left_at; /* when the program may have left them, or 0 */
    bool was_absent;           /* for a while, before that */
    size_t least_depth;        /* of the unexpected queue, since withdrawn sends were dropped */
    struct counter statistics[STATISTICS];
    struct unexpected_message *spare_messages;
    size_t spare_message_count;
    uint64_t unexpected_at_tick; /* see lane_trim.c */
    struct {
        int64_t bytes;
        unsigned traits;
        struct copy_plan plan;
    } latest; /* see link_plan */
    struct cursor_pool cursors;
    struct link *links; /* the latest first; they stay for good */
    char *scratch;
    struct work_queue handed_off;
    struct poll_set poll_set;
    struct cell_pool cells;
    struct returned_pool returned;
    struct slab_pool records; /* of unexpected messages, and the handles of cursors */
    struct slab_size message_sizes[1 + CELL_SIZES];
    size_t link_count;
    uint64_t freed_contexts[FREED_CONTEXTS];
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
