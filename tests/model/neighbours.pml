/* Three ranks in a line go through steps of a neighbourhood collective. Each publishes in one of its
 * rooms, reads its neighbours' and then frees the room of its step before, without asking anyone.
 * Flags are written with release and read with acquire, so there are no store buffers.
 *
 * Mirrors finish_step in coll/irregular.c, and allocator_find and allocator_free in
 * coll/allocator.h.
 *
 * Holds: a rank finds the payload of its step; two rooms are enough; all finish. */

#define RANKS 3
#define STEPS 4

#ifdef FAULT_NEIGHBOURS_NOT_MUTUAL
#define is_source(rank) ((rank) == _pid - 1)
#else
#define is_source(rank) ((rank) == _pid - 1 || (rank) == _pid + 1)
#endif

typedef member {
    bool is_published[STEPS + 1];
    bit room_of[STEPS + 1];
    byte rooms[2]
}

member members[RANKS];

active [RANKS] proctype rank()
{
    byte step, source;
    bit room;
    bool is_held[2];
    for (step : 1 .. STEPS) {
        room = is_held[0];
        assert(!is_held[room]);
        is_held[room] = true;
        members[_pid].rooms[room] = step;
        members[_pid].room_of[step] = room;
        members[_pid].is_published[step] = true;
        for (source : 0 .. RANKS - 1) {
            if
            :: is_source(source) ->
                members[source].is_published[step];
                assert(members[source].rooms[members[source].room_of[step]] == step)
            :: else
            fi
        }
#ifdef FAULT_FREES_THIS_STEP
        is_held[room] = false
#else
        is_held[1 - room] = false
#endif
    }
}
