/* Makes accumulates atomic against each other. Each target of a window has a *gate*.
 *
 * Whoever *holds* the gate updates the target's memory with plain instructions, vector kernels or
 * system calls. While the gate is *open*, origins instead *pass* it and update single words with
 * hardware atomics, sharing no line but the word's own. The two never overlap:
 *
 *     passer:  say "passing"; see "open"; update; say "not passing"
 *     holder:  take the spinlock; say "closed"; see that nobody is passing; update
 *
 * Saying and seeing are sequentially consistent, so one of the two sees the other.
 *
 * Closing reads a line of every rank. So a gate starts closed, which is also the cheapest for a
 * lone origin, and opens only after origins have taken enough turns at single words to pay for it.
 *
 * It opens only for the *zones*, the 64ths of the target's memory, that have those words. A holder
 * that stays out of them leaves it open, so a counter does not wait for the arrays beside it. So
 * does one that has only a word to update, which then uses a hardware atomic too. */
#ifndef HEARTH_RMA_GATE_H
#define HEARTH_RMA_GATE_H

#include "rma/win.h"

enum { GATE_LEAST_HANDOVERS = 64, GATE_ZONE_BITS = 6 };
#define GATE_ALL_ZONES UINT64_MAX

/* A bit for each zone that has one of the bytes from `first` to `last`. A word counts as its first
 * byte. A dynamic window has no size, and is not divided. */
static inline uint64_t gate_zones(const struct win_target *target, uint64_t first, uint64_t last)
{
    if (target->bytes == 0)
        return GATE_ALL_ZONES;
    int shift = (int)max64(0, ceil_log2(target->bytes) - GATE_ZONE_BITS);
    return (UINT64_C(2) << (last >> shift)) - (UINT64_C(1) << (first >> shift));
}

static inline bool gate_is_open(struct gate *gate, uint64_t zones)
{
    return atomic_load_explicit(&gate->open_zones, memory_order_relaxed) & zones;
}

static inline struct gate *gate_of(const struct win *win, int rank)
{
    return &win->targets[rank].member->gate;
}

static inline void gate_end_pass(const struct win *win)
{
    /* Pairs with the load in gate_close. */
    atomic_store_explicit(&win->own->passing, 0, memory_order_release);
}

/* Also fails while another thread of this process is passing. */
static inline bool gate_try_pass(const struct win *win, int rank, uint64_t zone)
{
    struct gate *gate = gate_of(win, rank);
    int none = 0;
    if (!gate_is_open(gate, zone) ||
        !atomic_compare_exchange_strong_explicit(&win->own->passing, &none, rank + 1,
                                                 memory_order_seq_cst, memory_order_relaxed))
        return false;
    if (likely(atomic_load_explicit(&gate->open_zones, memory_order_seq_cst) & zone))
        return true;
    gate_end_pass(win);
    return false;
}

void gate_close(const struct win *win, int rank);

static inline void gate_forget_words(struct gate *gate)
{
    gate->handovers = 0;
    gate->word_zones = 0;
}

/* For an update that stays within these zones. The counts are seen to at once, before a waiter has
 * taken their line. */
static inline struct gate *gate_hold(const struct win *win, int rank, uint64_t zones)
{
    struct gate *gate = gate_of(win, rank);
    spinlock_take(&gate->lock);
    if (gate->word_zones & zones)
        gate_forget_words(gate);
    if (unlikely(gate_is_open(gate, zones)))
        gate_close(win, rank);
    return gate;
}

static inline bool gate_had_word_of(struct gate *gate, int origin)
{
    return atomic_load_explicit(&gate->last_origin, memory_order_relaxed) == origin;
}

/* Holds the gate without closing it, for an update that could have passed. If the word's zone is
 * open by now, the update must be a hardware atomic. Were those who queued for a gate to close it
 * again, it would never stay open among many origins. */
static inline struct gate *gate_hold_for_word(const struct win *win, int rank)
{
    struct gate *gate = gate_of(win, rank);
    spinlock_take(&gate->lock);
    return gate;
}

/* For a word in a closed zone. Returns whether to call gate_open after its update. */
static inline bool gate_count_word(const struct win *win, struct gate *gate, uint64_t zone)
{
    if (gate_had_word_of(gate, win->rank))
        return false;
    atomic_store_explicit(&gate->last_origin, win->rank, memory_order_relaxed);
    gate->word_zones |= zone;
    return ++gate->handovers > GATE_LEAST_HANDOVERS + win->size;
}

static inline void gate_open(struct gate *gate)
{
    /* Pairs with the second load in gate_try_pass. */
    atomic_fetch_or_explicit(&gate->open_zones, gate->word_zones, memory_order_release);
}

/* Holds the gate if it is all closed and free. Otherwise gives NULL. */
static inline struct gate *gate_try_hold(struct gate *gate)
{
    if (unlikely(gate_is_open(gate, GATE_ALL_ZONES) || !spinlock_try(&gate->lock)))
        return NULL;
    if (likely(!gate_is_open(gate, GATE_ALL_ZONES)))
        return gate;
    spinlock_release(&gate->lock);
    return NULL;
}

/* The same, if this origin was also the last to update a word: there is then nothing to count. */
static inline struct gate *gate_try_hold_again(const struct win *win, int rank)
{
    struct gate *gate = gate_of(win, rank);
    return likely(gate_had_word_of(gate, win->rank)) ? gate_try_hold(gate) : NULL;
}

static inline void gate_release(struct gate *gate)
{
    spinlock_release(&gate->lock);
}

#endif
