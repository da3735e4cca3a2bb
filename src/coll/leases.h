/* Which steps hold which parts of a stretch of a bulk area. The record is private to a member.
 *
 * Leases go round the stretch, but return to its start as soon as that is known to be free: the
 * fewer lines and pages they touch, the better. */
#ifndef HEARTH_COLL_LEASES_H
#define HEARTH_COLL_LEASES_H

#include "coll/board.h"

/* Offsets are in the bulk area. */
struct lease {
    uint64_t step;
    uint32_t start, end;
};

struct leases {
    uint32_t start, end; /* of the stretch */
    uint32_t next;       /* the end of the latest lease */
    struct lease by_step[SLOTS_DEPTH];
};

static inline void leases_init(struct leases *leases, uint32_t start, uint32_t end)
{
    *leases = (struct leases){.start = start, .end = end, .next = start};
}

static inline struct lease *leases_at(struct leases *leases, uint64_t step)
{
    return &leases->by_step[step % SLOTS_DEPTH];
}

static inline void leases_add(struct leases *leases, struct lease lease)
{
    *leases_at(leases, lease.step) = lease;
    leases->next = lease.end;
}

/* Leases do not share pairs of lines, which processors fetch together. */
static inline uint32_t lease_length(int64_t bytes)
{
    return round_up(bytes, 2 * CACHE_LINE);
}

/* The latest step before `step` that holds any of these bytes, if it comes after `all_finished`.
 * Otherwise an earlier one, or 0. */
static inline uint64_t leases_last_holder(struct leases *leases, uint64_t step,
                                          uint64_t all_finished, uint32_t start, uint32_t end)
{
    uint64_t holder = 0;
    for (uint64_t earlier = all_finished + 1; earlier < step; earlier++) {
        const struct lease *lease = leases_at(leases, earlier);
        if (lease->start < end && start < lease->end && lease->step > holder)
            holder = lease->step;
    }
    return holder;
}

/* Where `step` should have its bytes. The result's `step` is the one that all must finish first. */
static inline struct lease leases_find(struct leases *leases, uint64_t step, uint64_t all_finished,
                                       int64_t bytes)
{
    uint32_t length = lease_length(bytes), start = leases->start;
    uint64_t holder = leases_last_holder(leases, step, all_finished, start, start + length);
    if (holder > all_finished && leases->next + length <= leases->end) {
        start = leases->next;
        holder = leases_last_holder(leases, step, all_finished, start, start + length);
    }
    return (struct lease){holder, start, start + length};
}

#endif
