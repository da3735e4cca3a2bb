/* Pair buffers: two members go through four steps. In an exchange, each may or may not use its pair
 * buffer, and may expect nothing from the other. A step may also be called off, or be one in which
 * nobody waits. Flags have a line for each step here.
 *
 * Mirrors swap_buffer, swap_received, swap_finish and swap_call_off in coll/swap.h, as publish,
 * directory_of and finish_step in coll/irregular.c and swapped_step in coll/flat.c use them.
 *
 * Holds: a member finds the payload of its step, and both finish. */

#define STEPS 4

#define PAIR_BUFFER(from) (1 + (swaps % 2 -> 1 - (from) : (from)))
#define FLAG(member) (3 + (member) * STEPS + step - 1)
#define CELLS (3 + 2 * STEPS)
#define THREADS 2
#include "memory.inc"

#ifdef FAULT_RELAXED_PUBLISHING
#define ORDER RELAXED
#else
#define ORDER RELEASE
#endif

/* What a flag says. */
#define ELSEWHERE 1
#define IN_PAIR_BUFFER 2

#define OTHER (1 - ME)
#define PAYLOAD(member) (2 * step + (member))
#define SCRATCH 1

mtype = { EXCHANGE, CALLED_OFF, NO_MEETING };
mtype kinds[STEPS + 1]; /* the first to reach a step chooses for both */

inline publish()
{
    if
    :: store(PAIR_BUFFER(ME), PAYLOAD(ME), RELAXED); place = IN_PAIR_BUFFER
    :: place = ELSEWHERE
    fi;
    store(FLAG(ME), place, ORDER)
}

inline read()
{
    if
    :: load(FLAG(OTHER)) == ELSEWHERE
    :: load(FLAG(OTHER)) == IN_PAIR_BUFFER ->
        assert(load(PAIR_BUFFER(OTHER)) == PAYLOAD(OTHER));
        if
        :: ME == 0 -> store(PAIR_BUFFER(OTHER), SCRATCH, RELAXED) /* an allreduce in place */
        :: skip
        fi
    fi
}

active [THREADS] proctype member()
{
    byte step = 1, swaps, place;
    mtype kind;
    do
    :: step > STEPS -> break
    :: atomic {
            step <= STEPS;
            if
            :: kinds[step] -> kind = kinds[step]; kinds[step] = 0
            :: else ->
                if
                :: kind = EXCHANGE
                :: kind = CALLED_OFF
                :: kind = NO_MEETING
                fi;
                kinds[step] = kind
            fi
        }
        if
        :: kind == EXCHANGE ->
            publish();
            if
            :: read()
            :: skip /* it expects nothing */
            fi;
#ifndef FAULT_UNNEEDED_FLAG_NOT_AWAITED
            load(FLAG(OTHER));
#endif
            swaps = (swaps + 1) % 2
        :: kind == CALLED_OFF ->
            publish();
            load(FLAG(OTHER));
#ifdef FAULT_SWAPPED_THOUGH_CALLED_OFF
            swaps = (swaps + (place == IN_PAIR_BUFFER)) % 2
#endif
        :: kind == NO_MEETING
        fi;
        d_step { step++; place = 0; kind = 0 }
    od
}
