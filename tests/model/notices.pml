/* Post, start, complete and wait: in each of three epochs, two ranks store to each other's window.
 * Both notices of a rank are bits of one word here.
 *
 * Mirrors notice_flip in rma/member.h, and notice_has_come, notice_use_up, complete_at and
 * active_wait in rma/active.c. It makes no difference if a mailbox flips a bit for its origin.
 *
 * Holds: a window has its origin's value after the wait and keeps it until the next post, and no
 * notice is missed. */

#define THREADS 2
#define EPOCHS 3

#define POSTED 1
#define COMPLETED 2
#define NOTICES(rank) (1 + (rank))
#define WINDOW(rank) (3 + (rank))
#define CELLS WINDOW(THREADS)
#include "memory.inc"

#ifdef FAULT_RELAXED_NOTICE
#define NOTICE_ORDER RELAXED
#else
#define NOTICE_ORDER RELEASE
#endif

#define PARTNER (1 - ME)
#define send(notice) d_step { may_update(NOTICES(PARTNER), NOTICE_ORDER); memory[NOTICES(PARTNER)] = memory[NOTICES(PARTNER)] ^ notice }
#define await(notice) ((load(NOTICES(ME)) ^ used) & notice) != 0

active [THREADS] proctype rank()
{
    byte epoch, used;
    do
    :: epoch == EPOCHS -> break
    :: else ->
        assert(load(WINDOW(ME)) == epoch);
        epoch++;
        send(POSTED);
        await(POSTED);
        store(WINDOW(PARTNER), epoch, RELAXED);
        send(COMPLETED);
#ifndef FAULT_POST_IS_NOT_USED_UP
        used = used ^ POSTED;
#endif
        await(COMPLETED);
        used = used ^ COMPLETED;
        assert(load(WINDOW(ME)) == epoch)
    od
}
