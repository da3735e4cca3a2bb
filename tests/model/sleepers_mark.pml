/* The mark that a member of collective slots may be asleep. One member waits for the flags of two
 * others, each of which clears the mark and wakes it. An earlier sleeper may have left the mark set.
 *
 * Mirrors slots_note_sleeper, slots_may_have_sleepers, slots_publish and slots_wake_all in
 * coll/slots.[ch] on dedicated cores, and await_run in coll/forms.c. Arming and waking have
 * models of their own, and are one step each here.
 *
 * Holds: the wait ends. It needs a nap's timeout only if the awaited flag was still in its
 * publisher's buffer when that found the mark clear. */

#define PUBLISHERS 2

#define MARK 1
#define FLAG(publisher) (2 + (publisher))
#define CELLS (2 + PUBLISHERS)
#define THREADS (PUBLISHERS + 1)
#include "memory.inc"

bool is_armed;
bool raced[PUBLISHERS]; /* only for the assertion */

active [PUBLISHERS] proctype publisher()
{
    bool was_marked;
    store(FLAG(ME), true, RELEASE);
    if
    :: d_step { !load(MARK); raced[ME] = is_buffered(FLAG(ME)) }
    :: load(MARK) ->
#ifdef FAULT_CLEARED_AFTER_WAKING
        d_step { fence(); is_armed = false }
        exchange(MARK, false, was_marked, RELEASE)
#else
        exchange(MARK, false, was_marked, RELEASE);
        is_armed = is_armed && !was_marked
#endif
    fi
}

inline slots_note_sleeper()
{
    if
    :: !load(MARK) -> store(MARK, true, RELAXED)
    :: else
    fi;
#ifndef FAULT_NO_FENCE_AFTER_MARKING
    fence()
#endif
}

active proctype sleeper()
{
    byte awaited;
    if
    :: memory[MARK] = true
    :: skip
    fi;
    do
    :: awaited == PUBLISHERS -> break
    :: awaited < PUBLISHERS && load(FLAG(awaited)) -> awaited++
    :: else ->
#ifdef FAULT_MARKED_BEFORE_ARMING
        slots_note_sleeper();
        is_armed = true;
#else
        is_armed = true;
        slots_note_sleeper();
#endif
        if
        :: load(FLAG(awaited)) /* it stays armed */
        :: else ->
            if
            :: !is_armed
            /* Nothing else can happen, so no wake-up is coming. */
            :: timeout -> assert(raced[awaited])
            fi
        fi
    od
}
