/* Steps in hops: ranks 0 and 1 form a block, rank 2 a short one, and all sum their values three times.
 *
 * Mirrors hop_publish, hop_collect and hops_finish in coll/hops.[ch], as doubling_reduce in
 * coll/doubling.c uses them. Ordinary flags have a line for each step here.
 *
 * Holds: every rank gets each step's sum, no flag is overwritten before its readers have seen it,
 * and nobody waits for ever. */

#define THREADS 3
#define STEPS 3

#ifdef FAULT_ONE_SET_OF_LINES
#define SET 0
#else
#define SET (step % 2)
#endif

#ifdef FAULT_RELAXED_PUBLISHING
#define ORDER RELAXED
#else
#define ORDER RELEASE
#endif

/* A flag is two cells: its step, and its payload. */
#define FIRST(rank) (1 + 2 * ((rank) * STEPS + step - 1))
#define SECOND(rank) (1 + 2 * (2 * STEPS + (rank) * 2 + SET))
#define CELLS (1 + 2 * (2 * STEPS + THREADS * 2))
#include "memory.inc"

inline publish(flag)
{
    store(flag + 1, sum, RELAXED);
    store(flag, step, ORDER)
}

inline collect(flag)
{
    load(flag) == step;
    sum = sum + load(flag + 1)
}

active [THREADS] proctype member()
{
    byte step = 1, sum;
    do
    :: step > STEPS -> break
    :: step <= STEPS ->
        sum = step;
        if
        :: ME < 2 -> publish(FIRST(ME)); collect(FIRST(1 - ME))
        :: else
        fi;
        if
        :: ME == 1
        :: else -> publish(SECOND(ME))
        fi;
        collect(SECOND((ME < 2 -> 2 : 0)));
        d_step { assert(sum == THREADS * step); sum = 0; step++ }
    od
}
