/* Swapping: a step in which every member has something different for each of the others.
 *
 * Two members have two *pair buffers* between them, one in the bulk area of each, and swap them
 * after every such step. So a member writes the very lines that it read last, which are in its
 * cache, and a line crosses once for each payload. Reserved room crosses to the reader and back.
 *
 *     even swaps:   0 writes buffer (0, 1), and 1 reads it;   1 writes (1, 0), and 0 reads it
 *     odd swaps:    0 writes buffer (1, 0), and 1 reads it;   1 writes (0, 1), and 0 reads it
 *
 * A pair buffer's last reader is the member that is about to write it. So it is free once the other
 * has published the swap before, which a member knows if it saw all flags then. The step's flags
 * say that the pair buffers are full. */
#ifndef HEARTH_COLL_SWAP_H
#define HEARTH_COLL_SWAP_H

#include "base/valgrind.h"
#include "coll/sources.h"
#include "wait/spin.h"

/* Pair buffers cannot be trimmed, since any member may write them at any time. But ranks that share
 * cores also share caches, and there it pays that they take half the room. */
static inline bool swap_suits(const struct slots *slots)
{
    return !slots->is_trimmed || slots->oversubscribed;
}

/* Whether this member is sure, without a look, that it may write its pair buffers. */
static inline bool swap_is_free(const struct slots *slots)
{
    return slots->unmet_swap <= slots->all_finished;
}

/* Reserves them, and the flag. False if it must wait. */
static inline bool swap_reserve(struct coll_run *run)
{
    return (likely(swap_is_free(run->slots)) ||
            slots_have_all_finished(run, run->slots->unmet_swap)) &&
           slots_reserve_small(run);
}

/* The pair buffers of the current swap. A loop keeps a copy, which its stores cannot change. */
struct pair_buffers {
    char *const *bulk_areas;
    int64_t room; /* in each */
    bool is_odd;
};

static inline struct pair_buffers swap_buffers(const struct slots *slots)
{
    return (struct pair_buffers){slots->bulk_areas, slots->room_per_member, slots->swaps % 2};
}

static inline char *pair_buffer(struct pair_buffers buffers, int from, int to)
{
    return buffers.bulk_areas[buffers.is_odd ? to : from] +
           (buffers.is_odd ? from : to) * buffers.room;
}

static inline char *swap_buffer(const struct slots *slots, int from, int to)
{
    return pair_buffer(swap_buffers(slots), from, to);
}

/* Memcheck does not see the other member's writes, and would take what this one last put in the
 * pair buffer, padding and all, for what it holds now. */
static inline char *swap_received(const struct slots *slots, int from)
{
    char *buffer = swap_buffer(slots, from, slots->rank);
    if (unlikely(slots->under_memcheck))
        memcheck_mark_initialised(buffer, slots->room_per_member);
    return buffer;
}

/* Between two members, spends the run's spins on the other's flag and on the `bytes` that it will
 * probably bring, so that the misses overlap. Lines that are fetched too early cost their writer a
 * miss, but that overlaps with the one on its flag. */
static inline void swap_spin_on_other(struct coll_run *run, int64_t bytes)
{
    const struct slots *slots = run->slots;
    if (bytes > MOST_PREFETCHED_BYTES)
        return;
    const char *buffer = swap_buffer(slots, 1 - slots->rank, slots->rank);
    const struct flag_line *flag = slots_flag_of(slots, 1 - slots->rank);
    do
        for (int64_t at = 0; at < bytes; at += CACHE_LINE)
            prefetch(buffer + at);
    while (!flag_is_of(flag, slots->step) && spin_again(&run->spins));
}

/* For a member that has seen all flags of the step, and emptied its pair buffers. */
static inline void swap_finish(struct coll_run *run)
{
    run->slots->swaps++;
    slots_finish(run, true);
}

/* The same in a step where each member looks only at the flags that it needs. */
static inline void swap_finish_irregular(struct coll_run *run, bool saw_all)
{
    run->slots->swaps++;
    run->slots->unmet_swap = saw_all ? 0 : run->slots->step;
    slots_finish(run, false);
}

/* Instead of swap_finish, when all see that they disagree about a size. No pair buffer is read and
 * none changes hands, since some members may have chosen an algorithm that does not swap. */
static inline void swap_call_off(struct coll_run *run)
{
    slots_finish(run, true);
}

#endif
