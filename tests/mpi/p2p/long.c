/* Messages that outgrow the caches, whose pieces follow the lines of the sender's buffer. */
/* ranks: 2 3 */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=2 HEARTH_STREAMING=no */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=2 HEARTH_STREAMING=yes */
/* settings: HEARTH_CROWDED=no HEARTH_STREAMING=no HEARTH_EAGER_LIMIT=10 */
#include "check.h"

enum { MIB = 1 << 20, MOST_BYTES = 7 * MIB + 4097, LINE = 64, ROOM = MOST_BYTES + 4 * LINE };
enum { GUARD = 0xee };

static const struct trip {
    int bytes, sender_shift, receiver_shift;
} trips[] = {{MIB / 2, 16, 16}, {4 * MIB, 0, 1},     {4 * MIB + 1, 63, 0},
             {7 * MIB, 16, 16}, {MOST_BYTES, 1, 47}, {MOST_BYTES, 48, 32}};

static unsigned char *shifted(unsigned char *room, int shift)
{
    return room + 2 * LINE - (uintptr_t)room % LINE + shift;
}

static void pass_down_the_ranks(unsigned char *room, struct trip trip, int seed)
{
    if (world_rank > 0) {
        unsigned char *in = shifted(room, trip.receiver_shift);
        memset(room, GUARD, ROOM);
        MPI_Recv(in, trip.bytes + 1, MPI_BYTE, world_rank - 1, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        CHECK(pattern_holds(in, trip.bytes, seed + world_rank - 1));
        CHECK(in[-1] == GUARD && in[trip.bytes] == GUARD);
    }
    if (world_rank + 1 < world_size) {
        unsigned char *out = shifted(room, trip.sender_shift);
        pattern_fill(out, trip.bytes, seed + world_rank);
        MPI_Send(out, trip.bytes, MPI_BYTE, world_rank + 1, 0, MPI_COMM_WORLD);
    }
}

int main(void)
{
    test_start();
    unsigned char *room = test_allocate(ROOM);
    for (int i = 0; i < LENGTH_OF(trips); i++)
        pass_down_the_ranks(room, trips[i], world_size * i);
    free(room);
    return test_finish();
}
