/* How a target runs commands on its own private memory, which beats a system call several times
 * over, and works where those are denied.
 *
 * A process has one *mailbox*, however many windows and origins there are, so an idle poll is one
 * load. An origin takes its spinlock and *posts* commands under the next number. Then three parties
 * may take ownership of that number, by a compare-and-swap that only one can win:
 *
 *     a thread of the target that polls inside MPI   runs the commands, and *answers*
 *     the target's helper thread, once it is rung    the same
 *     the origin, after a timeout                    takes them back, and uses system calls
 *
 * So commands run exactly once, and never need the target's program to call MPI. The origin's side
 * is in mailbox_origin.h. */
#ifndef HEARTH_RMA_MAILBOX_H
#define HEARTH_RMA_MAILBOX_H

#include "rma/command.h"
#include "rma/spinlock.h"

enum {
    /* Each half has room for a chunk with its command, clear of the first line. */
    MAILBOX_HALF = COMMANDS_BYTES / 2 + LINE_PAIR,
    BRIEF_BYTES = 40,
    MAILBOX_BYTES = 2 * MAILBOX_HALF + LINE_PAIR,
};

/* A *brief* exchange is one small command. It shares a line with its number, and the answer comes
 * back in that line, with the result in place of the command: a line that goes to and fro is faster
 * than one each way. Any other answer shares a line with the start of its results. The word `owned`
 * stays in the target's cache. */
struct mailbox {
    /* Written by the origin that holds the spinlock. */
    _Alignas(LINE_PAIR) struct spinlock lock;
    bool last_was_brief;
    uint64_t last_number;
    uint32_t misses;

    _Alignas(LINE_PAIR) _Atomic uint64_t owned;
    _Atomic uint32_t rings;

    /* Written by the origin that holds the spinlock, and by the target to end a brief exchange. */
    _Alignas(LINE_PAIR) _Atomic uint64_t posted;
    _Atomic uint64_t answered_briefly;
    bool is_brief;
    uint16_t offset; /* of the posted commands in `commands`, and of their results in `results` */
    uint32_t commands_bytes;
    char commands[MAILBOX_BYTES];

    /* Written by the target. `missed` is the last number that it came too late to own, which
     * tells origins that it is polling again. */
    _Alignas(LINE_PAIR) _Atomic uint64_t answered;
    _Atomic uint64_t missed;
    char results[MAILBOX_BYTES];
};

_Static_assert(offsetof(struct mailbox, commands) + BRIEF_BYTES ==
                   offsetof(struct mailbox, posted) + CACHE_LINE,
               "a brief exchange has one line");
_Static_assert(MAILBOX_HALF + LINE_PAIR <= UINT16_MAX, "offsets fit");

static inline bool mailbox_take_ownership(struct mailbox *mailbox, uint64_t number)
{
    uint64_t previous = number - 1;
    return atomic_compare_exchange_strong_explicit(&mailbox->owned, &previous, number,
                                                   memory_order_relaxed, memory_order_relaxed);
}

/* The progress loop serves the mailbox while it has been opened more often than closed. */
int mailbox_open_own(shared_address *address);
void mailbox_close_own(void);
/* Starts the helper thread, unless it is running; CMA can stop working at any time. The mailbox is
 * open. If no thread can be had, origins that lack CMA wait for this rank's next call. */
void mailbox_start_helper(void);

/* Any thread may call this. Returns true if there was news. */
bool mailbox_poll_own(void);
/* Wakes the helper thread of the mailbox's owner. */
void mailbox_ring(struct mailbox *mailbox);

#endif
