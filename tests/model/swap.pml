/* Pair buffers: two members go through four steps. In a regular swap both use their pair buffers
 * and wait for each other. In an irregular one each may or may not use its pair buffer, and may
 * expect nothing from the other and go on at once. A step may also be called off, or be one in which
 * nobody waits. Flags have a line for each step here.
 *
 * Mirrors swap_buffer, swap_is_free, swap_reserve, swap_received, swap_finish,
 * swap_finish_irregular and swap_call_off in coll/swap.h, as place_for and finish_step in
 * coll/irregular.c, flat_alltoallv in coll/alltoallv.c and swapped_step in coll/flat.c use them.
 *
 * Holds: a member finds the payload of its step, and both finish. */

#define STEPS 4

#define PAIR_BUFFER(from) (1 + (swaps % 2 -> 1 - (from) : (from)))
#define FLAG(member) (3 + (member) * STEPS + step - 1)
#define FINISHED(member) (3 + 2 * STEPS + (member))
#define CELLS (5 + 2 * STEPS)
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

mtype = { REGULAR, IRREGULAR, CALLED_OFF, NO_MEETING };
mtype kinds[STEPS + 1]; /* the first to reach a step chooses for both */

#ifdef FAULT_UNMET_SWAP_FORGOTTEN
#define IS_FREE true
#else
#define IS_FREE (load(FINISHED(OTHER)) >= unmet_swap)
#endif

inline publish()
{
    if
    :: IS_FREE -> store(PAIR_BUFFER(ME), PAYLOAD(ME), RELAXED); place = IN_PAIR_BUFFER
    :: kind == IRREGULAR -> place = ELSEWHERE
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
    byte step = 1, swaps, unmet_swap, place;
    mtype kind;
    do
    :: step > STEPS -> break
    :: atomic {
            step <= STEPS;
            if
            :: kinds[step] -> kind = kinds[step]; kinds[step] = 0
            :: else ->
                if
                :: kind = REGULAR
                :: kind = IRREGULAR
                :: kind = CALLED_OFF
                :: kind = NO_MEETING
                fi;
                kinds[step] = kind
            fi
        }
        if
        :: kind == REGULAR || kind == IRREGULAR ->
            publish();
            if
            :: read(); unmet_swap = 0
            :: kind == IRREGULAR -> unmet_swap = step /* it expects nothing */
            fi;
            swaps = (swaps + 1) % 2
        :: kind == CALLED_OFF ->
            publish();
            load(FLAG(OTHER));
#ifdef FAULT_SWAPPED_THOUGH_CALLED_OFF
            swaps = (swaps + ME) % 2
#endif
        :: kind == NO_MEETING
        fi;
        store(FINISHED(ME), step, RELEASE);
        d_step { step++; place = 0; kind = 0 }
    od
}
