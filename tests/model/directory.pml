/* One sender and two receivers go through steps of the irregular algorithm. In each, a receiver may
 * expect nothing and skip the sender, and the payload lies in the flag, in a block from the heap,
 * or in room that only the first receiver reads. Flags and `finished` words are written with release
 * and read with acquire, so there are no store buffers.
 *
 * Mirrors publish, read_blocks and release_staging in coll/irregular.c, and slots_reserve_bulk_for
 * in coll/slots.c.
 *
 * Holds: a receiver finds the flag and the payload of its step, and all finish. */

#define STEPS 3
#define DEPTH 2

byte flags[DEPTH], finished[2], room, staging;
byte reads[STEPS + 1]; /* a bit for each receiver */
bool is_inline[STEPS + 1], is_staged[STEPS + 1], is_planned;

#define all_finished(step) (finished[0] >= (step) && finished[1] >= (step))

active proctype sender()
{
    byte step, holder, choice;
    atomic {
        for (step : 1 .. STEPS) {
            select(choice : 0 .. 7);
            is_inline[step] = choice >= 4;
            is_staged[step] = choice == 2 || choice == 3;
            reads[step] = choice
        }
        is_planned = true
    }
    for (step : 1 .. STEPS) {
#ifndef FAULT_RUNS_TOO_FAR_AHEAD
        all_finished(step - DEPTH);
#endif
        if
        :: is_inline[step]
        :: is_staged[step] -> staging = step
        :: else ->
#ifndef FAULT_ROOM_REUSED_EARLY
            finished[0] >= holder;
#endif
            room = step;
            holder = step
        fi;
        flags[step % DEPTH] = step;
        if
        :: is_staged[step] ->
#ifndef FAULT_STAGING_FREED_EARLY
            all_finished(step);
#endif
            staging = 0
        :: else
        fi
    }
}

active [2] proctype receiver()
{
    byte step, own = _pid - 1;
    is_planned;
    for (step : 1 .. STEPS) {
        if
        :: reads[step] >> own & 1 ->
            flags[step % DEPTH] == step;
            assert(is_inline[step] || (is_staged[step] -> staging : room) == step)
        :: else
        fi;
        finished[own] = step
    }
}
