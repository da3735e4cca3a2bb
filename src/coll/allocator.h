/* Which steps hold which parts of a region of a bulk area. The record is private to a member.
 *
 * Allocations go round the region, but return to its start as soon as that is known to be free: the
 * fewer lines and pages they touch, the better. */
#ifndef HEARTH_COLL_ALLOCATOR_H
#define HEARTH_COLL_ALLOCATOR_H

#include "coll/control.h"

/* Who reads a payload: one of these, or the rank with that number. */
enum { FOR_ALL = -1, FOR_NEIGHBOURS = -2 };

/* Offsets are in the bulk area. */
struct slots_allocation {
    uint64_t step;
    uint32_t start, end;
};

struct slots_allocator {
    uint32_t start, end; /* of the region */
    uint32_t next;       /* the end of the latest allocation */
    struct slots_allocation by_step[SLOTS_DEPTH];
    int readers[SLOTS_DEPTH]; /* likewise */
};

static inline void allocator_init(struct slots_allocator *allocator, uint32_t start, uint32_t end)
{
    *allocator = (struct slots_allocator){.start = start, .end = end, .next = start};
}

static inline struct slots_allocation *allocator_at(struct slots_allocator *allocator,
                                                    uint64_t step)
{
    return &allocator->by_step[step % SLOTS_DEPTH];
}

static inline void allocator_add(struct slots_allocator *allocator,
                                 struct slots_allocation allocation)
{
    *allocator_at(allocator, allocation.step) = allocation;
    allocator->readers[allocation.step % SLOTS_DEPTH] = FOR_ALL;
    allocator->next = allocation.end;
}

/* Nobody reads what the step holds any more, if it holds anything. */
static inline void allocator_free(struct slots_allocator *allocator, uint64_t step)
{
    if (allocator_at(allocator, step)->step == step)
        allocator_at(allocator, step)->end = 0;
}

/* These readers have all finished `step`. */
static inline void allocator_free_for(struct slots_allocator *allocator, int readers, uint64_t step)
{
    for (int i = 0; i < SLOTS_DEPTH; i++)
        if (allocator->readers[i] == readers && allocator->by_step[i].step <= step)
            allocator->by_step[i].end = 0;
}

/* Allocations do not share pairs of lines, which processors fetch together. */
static inline uint32_t allocation_length(int64_t bytes)
{
    return round_up(bytes, 2 * CACHE_LINE);
}

/* The latest step before `step` that holds any of these bytes, if it comes after `all_finished`.
 * Otherwise an earlier one, or 0. */
static inline uint64_t allocator_last_holder(struct slots_allocator *allocator, uint64_t step,
                                             uint64_t all_finished, uint32_t start, uint32_t end)
{
    uint64_t holder = 0;
    for (uint64_t earlier = all_finished + 1; earlier < step; earlier++) {
        const struct slots_allocation *allocation = allocator_at(allocator, earlier);
        if (allocation->start < end && start < allocation->end && allocation->step > holder)
            holder = allocation->step;
    }
    return holder;
}

/* Where `step` should have its bytes. The result's `step` is the one that all must finish first. */
static inline struct slots_allocation allocator_find(struct slots_allocator *allocator,
                                                     uint64_t step, uint64_t all_finished,
                                                     int64_t bytes)
{
    uint32_t length = allocation_length(bytes), start = allocator->start;
    uint64_t holder = allocator_last_holder(allocator, step, all_finished, start, start + length);
    if (holder > all_finished && allocator->next + length <= allocator->end) {
        start = allocator->next;
        holder = allocator_last_holder(allocator, step, all_finished, start, start + length);
    }
    return (struct slots_allocation){holder, start, start + length};
}

#endif
