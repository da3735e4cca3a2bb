/* Trading: a step in which every member has something different for each of the others.
 *
 * Two members have two *trays* between them, one in the bulk area of each, and swap them after
 * every trade. So a member writes the very lines that it read last, which are in its cache, and a
 * line crosses once for each payload. Room on a board crosses twice: to the reader and back.
 *
 *     even trades:   0 writes tray (0, 1), and 1 reads it;   1 writes tray (1, 0), and 0 reads it
 *     odd trades:    0 writes tray (1, 0), and 1 reads it;   1 writes tray (0, 1), and 0 reads it
 *
 * A tray needs no claim. Its last reader is the member that is about to write it, and its last
 * writer has since posted. The step's posts say that the trays are full. */
#ifndef HEARTH_COLL_TRADE_H
#define HEARTH_COLL_TRADE_H

#include "base/valgrind.h"
#include "coll/slots.h"

/* It holds `room_per_member` bytes. */
static inline char *trade_tray(const struct slots *slots, int from, int to)
{
    bool is_odd = slots->trades % 2;
    return slots->bulk_areas[is_odd ? to : from] + (is_odd ? from : to) * slots->room_per_member;
}

/* Memcheck does not see the other member's writes, and would take what this one last put in the
 * tray, padding and all, for what it holds now. */
static inline char *trade_received(const struct slots *slots, int from)
{
    char *tray = trade_tray(slots, from, slots->rank);
    if (unlikely(slots->under_memcheck))
        memcheck_mark_initialised(tray, slots->room_per_member);
    return tray;
}

/* For a member that has seen all posts of the step, and emptied its trays. */
static inline void trade_finish(struct run *run)
{
    run->slots->trades++;
    slots_finish(run, true);
}

/* Instead of trade_finish, when all see that they disagree about a size. No tray is read and none
 * changes hands, since some members may have chosen an algorithm that does not trade. */
static inline void trade_call_off(struct run *run)
{
    slots_finish(run, true);
}

#endif
