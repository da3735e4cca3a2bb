/* The hierarchical reduction: ranks 0 and 1 form a block, rank 2 a short one, and all reduce a vector
 * of four lines three times, in two rooms each. The call is an allreduce, or in the variant a reduce.
 *
 *     line                         0  1  2  3
 *     its holder in block 0-1      0  0  1  1
 *     who combines the blocks      0  2  2  1      and writes the result into the holders' rooms
 *
 * Mirrors publish_input, fold_inputs, fold_segment, push, go_up, go_down, take_own_slice and
 * take_other_slices in coll/hierarchical.c, hop_publish, hop_collect and hops_finish in
 * coll/hops.[ch], and the rooms that allocator_find in coll/allocator.h then gives. Left out are a
 * third level, a disagreement about sizes, and the reduce-scatter, which writes no other's room.
 *
 * Holds: every value that a rank reads is of its step and has the right ranks' inputs, though others
 * write into its room and it reuses that without asking them; nobody waits for ever. */
/* variant: REDUCE */

#define THREADS 3
#define STEPS 3
#define LINES 4
#define ROOT 1

/* Having ended a step, a rank knows only that all have ended the one before. */
#ifdef FAULT_ROOM_REUSED_AT_ONCE
#define ROOM 0
#else
#define ROOM (step % 2)
#endif

/* Hop 0 has more sets of lines than that, but two suffice. */
#define FLAG(rank, hop) (1 + ((rank) * 2 + step % 2) * 4 + (hop))
/* Calls of other sizes are cut elsewhere, so a line's place in the room changes with the step. */
#define AT(rank, line) (1 + THREADS * 2 * 4 + ((rank) * 2 + ROOM) * LINES + ((line) + step) % LINES)
#define CELLS (1 + THREADS * 2 * (4 + LINES))
#include "memory.inc"

/* A value is its step, and a bit for each rank whose input it has. */
#define VALUE(ranks) (step << THREADS | (ranks))
#define BLOCK 3
#define ALL 7
#define has_published(rank, hop) (memory[FLAG(rank, hop)] == step) /* never the reader's own */

#define MATE (1 - ME)
#define HOLDER(line) ((line) / 2)

#ifdef REDUCE
#define is_on_the_way(rank) ((rank) < 2)
#define wants_result (ME == ROOT)
#else
#define is_on_the_way(rank) true
#define wants_result true
#endif

hidden byte place;

inline expect(rank, line, ranks)
{
    d_step { place = AT(rank, line); assert(load(place) == VALUE(ranks)) }
}

inline publish(hop)
{
    store(FLAG(ME, hop), step, RELEASE)
}

inline fold_input(line)
{
    atomic { expect(MATE, line, 1 << MATE); store(AT(ME, line), VALUE(BLOCK), RELAXED) }
}

inline fold_segment(line)
{
    expect(HOLDER(line), line, BLOCK);
    expect(2, line, 1 << 2);
    store(AT(HOLDER(line), line), VALUE(ALL), RELAXED);
#ifndef REDUCE
    store(AT(2, line), VALUE(ALL), RELAXED)
#endif
}

inline go_up_in_block()
{
    atomic {
        store(AT(ME, 2 * MATE), VALUE(1 << ME), RELAXED);
        store(AT(ME, 2 * MATE + 1), VALUE(1 << ME), RELAXED);
        publish(0)
    }
    has_published(MATE, 0);
    atomic { fold_input(2 * ME); fold_input(2 * ME + 1); publish(1) }
    has_published(2, 1);
    atomic { fold_segment(3 * ME); publish(2) }
}

/* Nobody else reads its flags of hops 0 and 3. */
inline go_up_alone()
{
    atomic {
        store(AT(2, 0), VALUE(1 << 2), RELAXED);
        store(AT(2, 1), VALUE(1 << 2), RELAXED);
        store(AT(2, 2), VALUE(1 << 2), RELAXED);
        store(AT(2, 3), VALUE(1 << 2), RELAXED);
        publish(1)
    }
    has_published(0, 1) && has_published(1, 1);
    atomic { fold_segment(1); fold_segment(2); publish(2) }
}

inline take_slice(rank, first)
{
    atomic { expect(rank, first, ALL); expect(rank, first + 1, ALL) }
}

inline go_down()
{
    if
    :: ME < 2 ->
#ifndef FAULT_WRITERS_NOT_AWAITED
        has_published(2, 2);
#endif
        publish(3);
        if
        :: wants_result ->
            take_slice(ME, 2 * ME);
            has_published(MATE, 3);
            take_slice(MATE, 2 * MATE)
        :: else
        fi
    :: ME == 2 && is_on_the_way(ME) ->
        has_published(0, 2) && has_published(1, 2);
        atomic { take_slice(2, 0); take_slice(2, 2) }
    :: else
    fi
}

active [THREADS] proctype member()
{
    byte step = 1;
    do
    :: step > STEPS -> break
    :: step <= STEPS ->
        if
        :: ME < 2 -> go_up_in_block()
        :: else -> go_up_alone()
        fi;
        go_down();
        step++
    od
}
