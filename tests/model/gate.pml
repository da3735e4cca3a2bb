/* The gate of one target: three origins each add 1 to a word twice, as a passer or as a holder.
 *
 * Mirrors gate_try_pass, gate_end_pass, gate_hold, gate_close, gate_try_hold, gate_release and
 * gate_release_after_word in rma/gate.[ch], and spinlock_take and spinlock_release in
 * rma/spinlock.h. When a gate opens is left to chance.
 *
 * Holds: a hardware atomic never overlaps a plain update, no update is lost, and nobody waits for
 * ever. */

#define THREADS 3
#define UPDATES 2

#define SPINLOCK 1
#define IS_OPEN 2
#define VALUE 3
#define PASSING(origin) (4 + (origin))
#define CELLS PASSING(THREADS)
#include "memory.inc"

#ifdef FAULT_RELAXED_OPENING
#define OPENING_ORDER RELAXED
#else
#define OPENING_ORDER RELEASE
#endif

byte total; /* only for the assertions */

#define spinlock_take() d_step { may_update(SPINLOCK, RELAXED) && !memory[SPINLOCK]; memory[SPINLOCK] = true }

inline update_plainly()
{
    seen = load(VALUE);
    atomic { assert(seen == total); total++; store(VALUE, seen + 1, RELAXED); seen = 0 }
}

inline pass()
{
    d_step { fence(); memory[PASSING(ME)] = true }
    if
    :: load(IS_OPEN) ->
        d_step { assert(memory[VALUE] == total); total++; memory[VALUE]++; updates++ }
    :: else
    fi;
    store(PASSING(ME), false, RELEASE)
}

inline hold()
{
    spinlock_take();
    if
    :: load(IS_OPEN) ->
        store(IS_OPEN, false, RELAXED);
#ifndef FAULT_RELAXED_CLOSING
        fence();
#endif
        !load(PASSING(0));
        !load(PASSING(1));
        !load(PASSING(2))
    :: else
    fi;
    update_plainly();
    if
    :: store(IS_OPEN, true, OPENING_ORDER)
    :: skip
    fi;
    atomic { store(SPINLOCK, false, RELEASE); updates++ }
}

inline try_hold()
{
    spinlock_take();
    if
#ifndef FAULT_NO_SECOND_LOOK
    :: load(IS_OPEN)
#endif
    :: else -> update_plainly(); updates++
    fi;
    store(SPINLOCK, false, RELEASE)
}

active [THREADS] proctype origin()
{
    byte updates, seen;
    do
    :: updates == UPDATES -> break
    :: updates < UPDATES && load(IS_OPEN) -> pass()
    :: updates < UPDATES && !load(IS_OPEN) -> try_hold()
    :: updates < UPDATES -> hold()
    od
}
