/* Swapping: a step in which every member has something different for each of the others.
 *
 * Two members have two *pair buffers* between them, one in the bulk area of each, and swap them
 * after every such step. So a member writes the very lines that it read last, which are in its
 * cache, and a line crosses once for each payload. Reserved room crosses to the reader and back.
 *
 *     even swaps:   0 writes buffer (0, 1), and 1 reads it;   1 writes (1, 0), and 0 reads it
 *     odd swaps:    0 writes buffer (1, 0), and 1 reads it;   1 writes (0, 1), and 0 reads it
 *
 * A pair buffer needs no reservation. Its last reader is the member that is about to write it, and
 * its last writer has since published. The step's flags say that the pair buffers are full. */
#ifndef HEARTH_COLL_SWAP_H
#define HEARTH_COLL_SWAP_H

#include "base/valgrind.h"
#include "coll/slots.h"

/* It holds `room_per_member` bytes. */
static inline char *swap_buffer(const struct slots *slots, int from, int to)
{
    bool is_odd = slots->swaps % 2;
    return slots->bulk_areas[is_odd ? to : from] + (is_odd ? from : to) * slots->room_per_member;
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

/* For a member that has seen all flags of the step, and emptied its pair buffers. */
static inline void swap_finish(struct coll_run *run)
{
    run->slots->swaps++;
    slots_finish(run, true);
}

/* Instead of swap_finish, when all see that they disagree about a size. No pair buffer is read and
 * none changes hands, since some members may have chosen an algorithm that does not swap. */
static inline void swap_call_off(struct coll_run *run)
{
    slots_finish(run, true);
}

#endif
