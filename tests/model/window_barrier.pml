/* A window's barrier: three ranks in teams of two pass it twice, and then free their records.
 * Rank 2 is alone in its team, and ranks 1 and 2 are children of rank 0.
 *
 * Mirrors barrier_pass, arrive and release_children in rma/barrier.c.
 *
 * Holds: whoever has passed sees what all stored before, nobody waits for ever, and no record is
 * touched once it is freed. */

#define THREADS 3
#define ROUNDS 2

#define LOWER_ARRIVALS 1
#define UPPER_ARRIVALS 2
#define RELEASES(rank) (3 + (rank))
#define DATA(rank) (RELEASES(THREADS) + (rank))
#define CELLS DATA(THREADS)
#include "memory.inc"

#ifdef FAULT_RELAXED_ARRIVAL
#define ARRIVAL_ORDER RELAXED
#else
#define ARRIVAL_ORDER RELEASE
#endif

bool is_freed[THREADS];

inline add_one(counter, owner, order)
{
    d_step { may_update(counter, order); assert(!is_freed[owner]); memory[counter]++; sum = memory[counter] }
}

inline count_in(arrivals)
{
    add_one(arrivals, 0, ARRIVAL_ORDER);
    if
    :: sum == 2 ->
#ifndef FAULT_NO_RESET
        store(arrivals, 0, RELAXED)
#else
        skip
#endif
    :: else -> goto await
    fi
}

active [THREADS] proctype rank()
{
    byte round, sum;
    do
    :: round == ROUNDS -> break
    :: else ->
        round++;
        store(DATA(ME), round, RELAXED);
        if
        :: ME < 2 -> count_in(LOWER_ARRIVALS)
        :: else
        fi;
        count_in(UPPER_ARRIVALS);
        add_one(RELEASES(2), 2, RELEASE);
        add_one(RELEASES(1), 1, RELEASE);
        add_one(RELEASES(0), 0, RELEASE);
await:
        sum = 0;
#ifdef FAULT_ALL_POLL_THE_ROOT
        atomic { load(RELEASES(0)) == round; assert(!is_freed[0]) }
#else
        load(RELEASES(ME)) == round;
#endif
        assert(load(DATA(0)) >= round && load(DATA(1)) >= round && load(DATA(2)) >= round)
    od;
    is_freed[ME] = true
}
