/* The window lock: ranks take shared locks, exclusive locks and lock_all on two targets. Rank 0 may
 * also hold one exclusive lock while it takes another, against the order of lock_all's round.
 *
 * Mirrors ticket_take, ticket_is_granted, ticket_has_writers and ticket_release in
 * base/ticket_lock.h, and lock_acquire, lock_await, lock_release, drain_flags, try_flag, clear_flag,
 * probe_for_writers, take_all_tickets, lock_acquire_all and lock_release_all in rma/lock.[ch]. The
 * halves of a ticket have two bits, and start about to wrap.
 *
 * Holds: an exclusive holder is alone; every holder sees the last one's data; there is no deadlock;
 * whoever lets a sleeper proceed wakes it. Waking itself is sleep.pml's subject, and is exact here. */
/* variant: TWO_RANKS_LOCK_TWICE */

#ifdef TWO_RANKS_LOCK_TWICE
#define THREADS 2
#define EPOCHS 2
#else
#define THREADS 3
#define EPOCHS 1
#endif
#define TARGETS 2
#define HALF 4
#define WORD (HALF * HALF)

#define BY_FLAG 0
#define DRAINING 1
#define BY_TICKETS 2
#define PROBING 3

#define MODE 1
#define REQUESTS(t) (2 + (t))
#define RELEASES(t) (2 + TARGETS + (t))
#define DATA(t) (2 + 2 * TARGETS + (t))
#define HOLDS_ALL(r) (2 + 3 * TARGETS + (r))
#define CELLS HOLDS_ALL(THREADS)
#include "memory.inc"

/* Both words are kept less this, since memory starts as 0. */
#define START (WORD - 1)
#define word(c) ((load(c) + START) % WORD)

byte sleepers; /* a bit for each rank */
byte writers[TARGETS], readers[TARGETS], last_written[TARGETS]; /* only for the assertions */

#define group_wake_if(condition) sleepers = (condition -> 0 : sleepers)

#define wait_until(condition)                                                                  \
    do                                                                                         \
    :: condition -> break                                                                      \
    :: d_step { !(condition); sleepers = sleepers | 1 << ME }; (sleepers & 1 << ME) == 0       \
    od

inline store_seq_cst(c, v)
{
    d_step { fence(); memory[c] = v }
}

#define step(exclusive) (exclusive -> 1 : HALF)
#define differ(a, b, exclusive) (exclusive -> a != b : a % HALF != b % HALF)
#define ticket_is_granted(t, exclusive) (!differ(word(RELEASES(t)), ticket, exclusive))

inline ticket_take(t, exclusive)
{
    d_step {
        fence();
        ticket = word(REQUESTS(t));
        memory[REQUESTS(t)] = (memory[REQUESTS(t)] + step(exclusive)) % WORD
    }
}

#ifdef FAULT_RELAXED_RELEASE
#define RELEASE_ORDER RELAXED
#else
#define RELEASE_ORDER RELEASE
#endif

inline lock_release(t, exclusive)
{
    d_step {
        may_update(RELEASES(t), RELEASE_ORDER);
        memory[RELEASES(t)] = (memory[RELEASES(t)] + step(exclusive)) % WORD;
        releases = word(RELEASES(t))
    }
    d_step { group_wake_if(differ(word(REQUESTS(t)), releases, exclusive)); releases = 0 }
}

inline drain_flags()
{
#ifndef FAULT_NO_DRAINING_MODE
    store_seq_cst(MODE, DRAINING);
#endif
    wait_until(!load(HOLDS_ALL(0)));
    wait_until(!load(HOLDS_ALL(1)));
#if THREADS > 2
    wait_until(!load(HOLDS_ALL(2)));
#endif
    store(MODE, BY_TICKETS, RELEASE)
}

inline lock_acquire(t, exclusive)
{
    ticket_take(t, exclusive);
    wait_until(ticket_is_granted(t, exclusive));
    if
    :: d_step { exclusive && load(MODE) != BY_TICKETS; ticket = 0 } drain_flags()
    :: d_step { !exclusive || load(MODE) == BY_TICKETS; ticket = 0 }
    fi
}

inline clear_flag()
{
    store_seq_cst(HOLDS_ALL(ME), false);
#ifndef FAULT_FLAG_CLEARED_SILENTLY
    group_wake_if(load(MODE) != BY_FLAG)
#endif
}

/* With two targets, at most one ticket is held during a wait. */
inline take_all_tickets()
{
    do
    :: d_step { held == TARGETS; held = 0; ticket = 0 } break
    :: held < TARGETS ->
        ticket_take((first + held) % TARGETS, false);
        if
        :: held == 0
        :: held > 0 && ticket_is_granted(1 - first, false)
#ifndef FAULT_HOLDS_AND_WAITS
        :: held > 0 && !ticket_is_granted(1 - first, false) -> /* the deadline passes */
            lock_release(first, false);
            d_step { first = 1 - first; held = 0 }
#endif
        fi;
        wait_until(ticket_is_granted((first + held) % TARGETS, false));
        held++
    od
}

inline try_flag()
{
#ifdef FAULT_RELAXED_FLAG
    store(HOLDS_ALL(ME), true, RELAXED);
#else
    store_seq_cst(HOLDS_ALL(ME), true);
#endif
    if
    :: load(MODE) == BY_FLAG -> has_flag = true
    :: else -> clear_flag()
    fi
}

inline look_for_writers(t)
{
    ticket = word(REQUESTS(t));
    d_step { has_writers = has_writers || !ticket_is_granted(t, false); ticket = 0 }
}

/* Waiting for another rank's probe only saves work, and is left out. */
inline probe_for_writers()
{
    if
    :: d_step { fence() && memory[MODE] == BY_TICKETS; memory[MODE] = PROBING + ME }
        look_for_writers(0);
#ifndef FAULT_LOCK_NOT_PROBED
        look_for_writers(1);
#endif
        d_step {
#ifdef FAULT_PROBE_ENDS_BLINDLY
            memory[MODE] = (has_writers -> BY_TICKETS : BY_FLAG);
#else
            memory[MODE] = (memory[MODE] != PROBING + ME -> memory[MODE] :
                            (has_writers -> BY_TICKETS : BY_FLAG));
#endif
            has_writers = false
        }
    :: load(MODE) != BY_TICKETS
    fi
}

inline lock_acquire_all()
{
    try_flag();
    if
    :: has_flag
    :: else -> probe_for_writers(); try_flag()
    fi;
    if
    :: d_step { has_flag; has_flag = false }
    :: else ->
        take_all_tickets();
        atomic { store_seq_cst(HOLDS_ALL(ME), true); first = 0 }
        store_seq_cst(MODE, BY_FLAG);
        lock_release(0, false);
        lock_release(1, false)
    fi
}

inline begin_reading(t)
{
    d_step { assert(!writers[t] && load(DATA(t)) == last_written[t]); readers[t]++ }
}

inline write(t)
{
    atomic {
        assert(!writers[t] && !readers[t] && load(DATA(t)) == last_written[t]);
        writers[t]++;
        last_written[t]++;
        store(DATA(t), last_written[t], RELAXED)
    }
}

active [THREADS] proctype rank()
{
    byte epochs, ticket, releases, first, held, target;
    bool has_flag, has_writers;
    do
    :: epochs == EPOCHS -> break
    :: atomic { epochs < EPOCHS; epochs++; select(target : 0 .. 1) }
        if
        :: lock_acquire(target, false);
            begin_reading(target);
            readers[target]--;
            lock_release(target, false)
        :: lock_acquire(target, true);
            write(target);
            if
            :: ME == 0 && target == 1 ->
                lock_acquire(0, true);
                write(0);
                writers[0]--;
                lock_release(0, true)
            :: skip
            fi;
            writers[target]--;
            lock_release(target, true)
        :: target == 0 ->
            lock_acquire_all();
            atomic { begin_reading(0); begin_reading(1) }
            d_step { readers[0]--; readers[1]-- }
            clear_flag()
        fi;
        target = 0
    od
}
