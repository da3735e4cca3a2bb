/* The gate of one target, with two zones of a word each. Three origins each add 1 to a word twice,
 * as a passer or as a holder.
 *
 * Mirrors gate_try_pass, gate_end_pass, gate_hold, gate_hold_for_word, gate_close, gate_try_hold,
 * gate_open and gate_release in rma/gate.[ch], update_one_word in rma/direct.c, and spinlock_take
 * and spinlock_release in rma/spinlock.h. When a zone opens is left to chance.
 *
 * Holds: a hardware atomic never overlaps a plain update of its word, no update is lost, and nobody
 * waits for ever. */

#define THREADS 3
#define UPDATES 2

#define SPINLOCK 1
#define OPEN_ZONES 2
#define VALUE(zone) (3 + (zone))
#define PASSING(origin) (5 + (origin))
#define CELLS PASSING(THREADS)
#include "memory.inc"

#ifdef FAULT_RELAXED_OPENING
#define OPENING_ORDER RELAXED
#else
#define OPENING_ORDER RELEASE
#endif

byte total[2]; /* only for the assertions */

/* One origin keeps to each zone, and the third goes from one to the other. */
#define ZONE (ME == 2 -> updates % 2 : ME)
#define is_open() ((load(OPEN_ZONES) & 1 << ZONE) != 0)
#ifdef FAULT_PASSES_ANY_ZONE
#define may_pass() (load(OPEN_ZONES) != 0)
#else
#define may_pass() is_open()
#endif

#define spinlock_take() d_step { may_update(SPINLOCK, RELAXED) && !memory[SPINLOCK]; memory[SPINLOCK] = true }

inline update_plainly()
{
    seen = load(VALUE(ZONE));
    atomic { assert(seen == total[ZONE]); total[ZONE]++; word = VALUE(ZONE); store(word, seen + 1, RELAXED); seen = 0; word = 0 }
}

#define update_atomically() d_step { assert(memory[VALUE(ZONE)] == total[ZONE]); total[ZONE]++; memory[VALUE(ZONE)]++ }

inline pass()
{
    d_step { fence(); memory[PASSING(ME)] = true }
    if
    :: may_pass() -> atomic { update_atomically(); updates++ }
    :: else
    fi;
    store(PASSING(ME), false, RELEASE)
}

inline hold()
{
    spinlock_take();
    if
    :: is_open() ->
        store(OPEN_ZONES, 0, RELAXED);
#ifndef FAULT_RELAXED_CLOSING
        fence();
#endif
        !load(PASSING(0));
        !load(PASSING(1));
        !load(PASSING(2))
    :: else
    fi;
    update_plainly();
    atomic { store(SPINLOCK, false, RELEASE); updates++ }
}

inline hold_for_word()
{
    spinlock_take();
    if
#ifndef FAULT_PLAIN_WORD_IN_OPEN_ZONE
    :: is_open() -> update_atomically()
#endif
    :: else ->
        update_plainly();
        if
        :: d_step { may_update(OPEN_ZONES, OPENING_ORDER); memory[OPEN_ZONES] = memory[OPEN_ZONES] | 1 << ZONE }
        :: skip
        fi
    fi;
    atomic { store(SPINLOCK, false, RELEASE); updates++ }
}

inline try_hold()
{
    spinlock_take();
    if
#ifndef FAULT_NO_SECOND_LOOK
    :: load(OPEN_ZONES) != 0
#endif
    :: else -> update_plainly(); updates++
    fi;
    store(SPINLOCK, false, RELEASE)
}

active [THREADS] proctype origin()
{
    byte updates, seen, word;
    do
    :: updates == UPDATES -> break
    :: updates < UPDATES && may_pass() -> pass()
    :: updates < UPDATES && load(OPEN_ZONES) == 0 -> try_hold()
    :: updates < UPDATES -> hold()
    :: updates < UPDATES -> hold_for_word()
    od
}
