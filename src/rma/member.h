/* What each member of a window keeps in shared memory, on its own NUMA node. Others change it by
 * atomics, so that a target never has to call MPI. It starts zeroed. */
#ifndef HEARTH_RMA_MEMBER_H
#define HEARTH_RMA_MEMBER_H

#include "base/ticket_lock.h"
#include "rma/spinlock.h"

/* See gate.h. Written by the holder of the spinlock. */
struct gate {
    _Alignas(CACHE_LINE) struct spinlock lock;
    atomic_int last_origin; /* to update a word */
    int handovers;          /* updates of a word, each from a new origin */
    uint64_t word_zones;    /* of those; both start again at a bulk update in one of them */
    /* Read by every passer, and seldom written. */
    _Alignas(CACHE_LINE) _Atomic uint64_t open_zones;
};

/* How MPI_Win_lock_all locks: see lock.c. */
enum lock_all_mode {
    LOCK_ALL_BY_FLAG,
    LOCK_ALL_DRAINING,
    LOCK_ALL_BY_TICKETS,
    LOCK_ALL_PROBING, /* plus the rank that probes */
};

/* Post and complete leave a *notice*: a bit for the sender, at the receiver. */
enum win_notice { NOTICE_POSTED, NOTICE_COMPLETED, NOTICES };
enum { RANKS_PER_NOTICE_WORD = 64 };

/* See barrier.c. With one for each purpose, a fence cannot be taken for another rank's free. */
enum barrier_purpose { BARRIER_FOR_FENCE, BARRIER_FOR_FREE, BARRIER_PURPOSES };
enum { BARRIER_LEVELS = 8 };

struct win_barrier {
    _Atomic uint8_t arrivals[BARRIER_LEVELS];
    _Atomic uint32_t releases;
};

struct win_member {
    /* Written by origins. */
    _Alignas(CACHE_LINE) struct ticket_lock lock;
    struct gate gate;
    _Alignas(CACHE_LINE) _Atomic uint32_t turn; /* of any target's lock: see lock.c */

    /* Written by the member as an origin, and seldom read by others. */
    _Alignas(CACHE_LINE) atomic_bool holds_all;
    atomic_int passing;          /* one more than the rank whose open gate it is in, or 0 */
    _Atomic uint64_t lock_waits; /* which locks its threads wait for: see lock.c */

    /* Written by the member, and read by origins: see regions.c. */
    _Alignas(CACHE_LINE) _Atomic uint64_t regions_version;
    _Atomic shared_address regions;

    /* Only rank 0's is used, for the whole window. Written by all. */
    _Alignas(CACHE_LINE) atomic_int lock_all_mode;

    /* Written by its teams and its parent. */
    _Alignas(CACHE_LINE) struct win_barrier barriers[BARRIER_PURPOSES];

    /* Written by senders, or for them by the member's mailbox. */
    _Alignas(CACHE_LINE) _Atomic uint64_t notices[][NOTICES];
};

_Static_assert(sizeof(struct win_member) == 8 * CACHE_LINE, "a line for each kind of traffic");

static inline _Atomic uint64_t *notice_word(struct win_member *receiver, enum win_notice notice,
                                            int sender)
{
    return &receiver->notices[sender / RANKS_PER_NOTICE_WORD][notice];
}

static inline uint64_t notice_bit(int sender)
{
    return UINT64_C(1) << sender % RANKS_PER_NOTICE_WORD;
}

static inline void notice_flip(struct win_member *receiver, enum win_notice notice, int sender)
{
    /* Pairs with the acquire in notice_has_come. */
    atomic_fetch_xor_explicit(notice_word(receiver, notice, sender), notice_bit(sender),
                              memory_order_release);
}

static inline size_t member_bytes(int ranks)
{
    size_t words = round_up(ranks, RANKS_PER_NOTICE_WORD) / RANKS_PER_NOTICE_WORD;
    return sizeof(struct win_member) + words * NOTICES * sizeof(uint64_t);
}

#endif
