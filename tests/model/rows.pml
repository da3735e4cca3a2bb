/* A nonblocking allgather of one row: the leader publishes its flag at once and packs later, while
 * a follower and a rank of another row read. The flag's line has served a packed step before.
 *
 * Mirrors lead, pack_row, is_packed_soon and read_row in coll/allgather.c. A reader's patience may
 * end at any time. The leader may compute for ever once it has published.
 *
 * Holds: both readers get both blocks, packed or flat, whether the leader comes back or not. */

#define THREADS 3

#define LEADER_FLAG 1
#define IS_PACKED 2
#define LEADER_BLOCK 3
#define PACKED_BLOCK 4 /* the follower's, and its length */
#define FOLLOWER_FLAG 5
#define FOLLOWER_BLOCK 6
#define CELLS 7
#include "memory.inc"

#define OF_LEADER 10
#define OF_FOLLOWER 11

#ifdef FAULT_RELAXED_MARK
#define MARK_ORDER RELAXED
#else
#define MARK_ORDER RELEASE
#endif

inline lead()
{
    store(IS_PACKED, true, RELAXED); /* what the earlier step left */
    fence();
    store(LEADER_BLOCK, OF_LEADER, RELAXED);
#ifndef FAULT_OLD_MARK
    store(IS_PACKED, false, RELAXED);
#endif
    store(LEADER_FLAG, 1, RELEASE);
    if
    :: true /* it computes */
    :: true ->
        load(FOLLOWER_FLAG);
        block = load(FOLLOWER_BLOCK);
        store(PACKED_BLOCK, block, RELAXED);
        store(IS_PACKED, true, MARK_ORDER)
    fi
}

inline read_row()
{
    load(LEADER_FLAG);
    if
    :: load(IS_PACKED) -> block = load(PACKED_BLOCK)
#ifndef FAULT_ENDLESS_PATIENCE
    :: !load(IS_PACKED) -> load(FOLLOWER_FLAG); block = load(FOLLOWER_BLOCK)
#endif
    fi;
    assert(block == OF_FOLLOWER && load(LEADER_BLOCK) == OF_LEADER)
}

active [THREADS] proctype member()
{
    byte block;
    if
    :: ME == 0 -> lead()
    :: ME == 1 ->
        store(FOLLOWER_BLOCK, OF_FOLLOWER, RELAXED);
        store(FOLLOWER_FLAG, 1, RELEASE);
        read_row()
    :: ME == 2 -> read_row()
    fi
}
