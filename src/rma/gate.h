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
 */
#ifndef HEARTH_RMA_GATE_H
#define HEARTH_RMA_GATE_H

#include "rma/win.h"

enum { GATE_LEAST_HANDOVERS = 64 };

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
static inline bool gate_try_pass(const struct win *win, int rank)
{
    struct gate *gate = gate_of(win, rank);
    int none = 0;
    if (!atomic_load_explicit(&gate->is_open, memory_order_relaxed) ||
        !atomic_compare_exchange_strong_explicit(&win->own->passing, &none, rank + 1,
                                                 memory_order_seq_cst, memory_order_relaxed))
        return false;
    if (likely(atomic_load_explicit(&gate->is_open, memory_order_seq_cst)))
        return true;
    gate_end_pass(win);
    return false;
}

void gate_close(const struct win *win, int rank);

static inline struct gate *gate_hold(const struct win *win, int rank)
{
    struct gate *gate = gate_of(win, rank);
    spinlock_take(&gate->lock);
    if (unlikely(atomic_load_explicit(&gate->is_open, memory_order_relaxed)))
        gate_close(win, rank);
    return gate;
}

/* Holds the gate if it is closed and free. Otherwise gives NULL. */
static inline struct gate *gate_try_hold(struct gate *gate)
{
    if (unlikely(atomic_load_explicit(&gate->is_open, memory_order_relaxed) ||
                 !spinlock_try(&gate->lock)))
        return NULL;
    if (likely(!atomic_load_explicit(&gate->is_open, memory_order_relaxed)))
        return gate;
    spinlock_release(&gate->lock);
    return NULL;
}

/* The same, if this origin was also the last to update a word: there is then nothing to count, and
 * releasing the spinlock is enough. */
static inline struct gate *gate_try_hold_again(const struct win *win, int rank)
{
    struct gate *gate = gate_try_hold(gate_of(win, rank));
    if (unlikely(!gate) || likely(gate->last_origin == win->rank))
        return gate;
    spinlock_release(&gate->lock);
    return NULL;
}

static inline void gate_release(struct gate *gate)
{
    gate->handovers = 0;
    spinlock_release(&gate->lock);
}

/* After an update that could have passed an open gate. */
static inline void gate_release_after_word(const struct win *win, struct gate *gate)
{
    if (gate->last_origin != win->rank) {
        gate->last_origin = win->rank;
        /* Pairs with the second load in gate_try_pass. */
        if (++gate->handovers > GATE_LEAST_HANDOVERS + win->size)
            atomic_store_explicit(&gate->is_open, true, memory_order_release);
    }
    spinlock_release(&gate->lock);
}

#endif
