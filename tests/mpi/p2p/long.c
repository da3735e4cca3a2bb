/* Messages that fill their cells or outgrow the caches, at many offsets within a line. */
/* ranks: 2 3 */
/* settings: HEARTH_CROWDED=no HEARTH_STREAMING=no HEARTH_STRING_COPY=yes */
/* settings: HEARTH_CROWDED=no HEARTH_STREAMING=no HEARTH_STRING_COPY=no */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=2 HEARTH_STREAMING=yes */
/* settings: HEARTH_CROWDED=no HEARTH_STREAMING=no HEARTH_EAGER_LIMIT=10 */
#include "check.h"

enum {
    KIB = 1024,
    MIB = KIB * KIB,
    MOST_BYTES = 7 * MIB + 4097,
    LINE = 64,
    ROOM = MOST_BYTES + 4 * LINE
};
enum { GUARD = 0xee };

static const struct trip {
    int bytes, sender_shift, receiver_shift;
} trips[] = {{8 * KIB, 63, 1},    {8 * KIB + 1, 63, 0}, {16 * KIB, 63, 63},   {64 * KIB, 63, 5},
             {256 * KIB, 63, 63}, {768 * KIB, 63, 2},   {MIB, 16, 16},        {4 * MIB - 1, 1, 63},
             {MIB / 2, 16, 16},   {4 * MIB, 0, 1},      {4 * MIB + 1, 63, 0}, {7 * MIB, 16, 16},
             {MOST_BYTES, 1, 47}, {MOST_BYTES, 48, 32}};

static unsigned char *shifted(unsigned char *room, int shift)
{
    return room + 2 * LINE - (uintptr_t)room % LINE + shift;
}

static void pass_along_the_ranks(unsigned char *room, struct trip trip, int step, int seed)
{
    int from = world_rank - step, to = world_rank + step;
    if (from >= 0 && from < world_size) {
        unsigned char *in = shifted(room, trip.receiver_shift);
        memset(room, GUARD, ROOM);
        MPI_Recv(in, trip.bytes + 1, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(in, trip.bytes, seed + from));
        CHECK(in[-1] == GUARD && in[trip.bytes] == GUARD);
    }
    if (to >= 0 && to < world_size) {
        unsigned char *out = shifted(room, trip.sender_shift);
        pattern_fill(out, trip.bytes, seed + world_rank);
        MPI_Send(out, trip.bytes, MPI_BYTE, to, 0, MPI_COMM_WORLD);
    }
}

int main(void)
{
    test_start();
    unsigned char *room = test_allocate(ROOM);
    /* On the way back, the cells are returned buffers. */
    for (int i = 0; i < 2 * LENGTH_OF(trips); i++)
        pass_along_the_ranks(room, trips[i / 2], i % 2 ? -1 : 1, world_size * i);
    free(room);
    return test_finish();
}
