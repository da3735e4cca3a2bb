/* How a target runs commands on its own private memory, which beats a system call several times
 * over, and works where those are denied.
 *
 * A process has one *mailbox*, however many windows and origins there are, so an idle poll reads
 * the same few lines. It is a ring of slots. An origin draws a ticket, and *posts* a request in
 * that ticket's slot. Tickets are *owned* in order, by a compare-and-swap that only one can win:
 *
 *     a thread of the target that polls inside MPI   runs the commands, and *answers*
 *     the target's helper thread, once it is rung    the same
 *     the first origin in line, after a timeout      *refuses* its own, and those behind it
 *
 * An origin that is refused uses system calls, or posts again. So commands run exactly once, and
 * never need the target's program to call MPI.
 *
 * The target holds the gate (gate.h) for accumulates, so many origins' requests can be under way at
 * once, and the gate's line stays in one cache. It never waits for it: if the gate is held or open,
 * it too refuses the request. With the last request of an access epoch it also notes the origin's
 * complete, which saves a line's journey. The origin's side is in mailbox_origin.h. */
#ifndef HEARTH_RMA_MAILBOX_H
#define HEARTH_RMA_MAILBOX_H

#include "rma/command.h"
#include "rma/spinlock.h"

enum {
    MAILBOX_MOST_SLOTS = 256,
    /* A slot's room for commands or results: in its first line, and in all. */
    SLOT_FIRST_BYTES = 40,
    SLOT_BYTES = SLOT_FIRST_BYTES + 9 * CACHE_LINE,
    /* Each half has room for a chunk with its command, which ends a line. */
    BULK_HALF = COMMANDS_BYTES / 2 + LINE_PAIR,
    BULK_PREFETCHED_BYTES = 4 * KIB,
};

enum slot_phase { SLOT_POSTED = 1, SLOT_ANSWERED, SLOT_REFUSED, SLOT_PHASES };

/* The results come back in place of the commands: a line that goes to and fro is faster than one
 * each way. */
struct mailbox_slot {
    /* Written by the ticket's origin, and then by its owner. */
    _Alignas(LINE_PAIR) _Atomic uint64_t state;
    shared_address member; /* the target's, if it is to hold the gate or note a complete */
    uint32_t commands_bytes;
    uint16_t completing; /* one more than the rank whose complete to note afterwards, or 0 */
    bool holds_gate, is_bulk;
    union {
        _Alignas(struct rma_command) char data[SLOT_BYTES];
        uint16_t bulk_offset; /* of the commands and of their results, if `is_bulk` */
    };

    /* Written by origins, and never read by the target. */
    _Alignas(LINE_PAIR) _Atomic uint64_t finished; /* one more than the last ticket that has left */
};

struct mailbox {
    /* Written by origins. */
    _Alignas(LINE_PAIR) _Atomic uint64_t next_ticket;
    _Alignas(LINE_PAIR) struct spinlock bulk_lock;

    /* Seldom written. */
    _Alignas(LINE_PAIR) uint64_t slot_mask;
    atomic_bool is_absent; /* from a timeout until the target next polls */

    /* Written by the target, and by origins only when it is not polling. */
    _Alignas(LINE_PAIR) _Atomic uint64_t next_to_own;
    _Atomic uint32_t rings;

    /* For what does not fit in a slot, of the origin that holds `bulk_lock`. */
    _Alignas(LINE_PAIR) char bulk_commands[2 * BULK_HALF];
    _Alignas(LINE_PAIR) char bulk_results[2 * BULK_HALF];

    struct mailbox_slot slots[];
};

_Static_assert(offsetof(struct mailbox_slot, data) + SLOT_FIRST_BYTES == CACHE_LINE,
               "one small command shares a line with its state");
_Static_assert(BULK_HALF + LINE_PAIR <= UINT16_MAX, "offsets fit");

static inline struct mailbox_slot *mailbox_slot(struct mailbox *mailbox, uint64_t ticket)
{
    return &mailbox->slots[ticket & mailbox->slot_mask];
}

static inline uint64_t slot_state(uint64_t ticket, enum slot_phase phase)
{
    return ticket * SLOT_PHASES + phase;
}

static inline bool mailbox_is_posted(struct mailbox *mailbox, uint64_t ticket)
{
    /* Pairs with the release in post. */
    return atomic_load_explicit(&mailbox_slot(mailbox, ticket)->state, memory_order_acquire) ==
           slot_state(ticket, SLOT_POSTED);
}

/* Owns the posted ticket `first` and those posted behind it, `most` in all, and returns how many.
 * That is 0 unless all earlier tickets are owned, and `first` is not. */
ALWAYS_INLINE unsigned mailbox_take_ownership(struct mailbox *mailbox, uint64_t first,
                                              unsigned most)
{
    unsigned count = 1;
    while (count <= mailbox->slot_mask && count < most && mailbox_is_posted(mailbox, first + count))
        count++;
    return atomic_compare_exchange_strong_explicit(&mailbox->next_to_own, &first, first + count,
                                                   memory_order_relaxed, memory_order_relaxed)
               ? count
               : 0;
}

/* For the ticket's owner, which may not touch the slot afterwards. */
static inline void slot_reply(struct mailbox_slot *slot, uint64_t ticket, enum slot_phase phase)
{
    /* Pairs with the acquire in phase_of. */
    atomic_store_explicit(&slot->state, slot_state(ticket, phase), memory_order_release);
}

/* The progress loop serves the mailbox while it has been opened more often than closed. It gets a
 * slot for each other rank of the job, or of the first window if that is larger. */
int mailbox_open_own(int window_size, shared_address *address);
void mailbox_close_own(void);
/* Starts the helper thread, unless it is running; CMA can stop working at any time. The mailbox is
 * open. If no thread can be had, origins that lack CMA wait for this rank's next call. */
void mailbox_start_helper(void);

/* Wakes the helper thread of the mailbox's owner. */
void mailbox_ring(struct mailbox *mailbox);

#endif
