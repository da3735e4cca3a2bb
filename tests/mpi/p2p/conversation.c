/* Pairs of ranks take turns to send bursts of mixed sizes, and sometimes send at once. So every
 * kind of packet comes to travel in the pair's reply slot, before and behind packets in the ring.
 */
/* ranks: 2 3 11 */
/* settings: HEARTH_CROWDED=no */
/* settings: HEARTH_CROWDED=no HEARTH_RING_SLOTS=2 */
#include "../check.h"

enum { TURNS = 600, MOST_IN_BURST = 3, LARGEST = 70000 };

static char out[MOST_IN_BURST][LARGEST], in[LARGEST];

static int bytes_of(uint64_t message)
{
    static const int sizes[] = {0, 8, 8, 8, 40, 41, 600, 20000, LARGEST};
    return sizes[test_random(&message) % LENGTH_OF(sizes)];
}

/* Both ends of a pair work these out alike. */
static uint64_t first_message(int turn, int from, int to)
{
    return (((uint64_t)turn * world_size + from) * world_size + to) * MOST_IN_BURST;
}

static int burst_length(uint64_t first)
{
    return (int)(test_random(&first) / 16 % (MOST_IN_BURST + 1));
}

static void take_turn(int turn, int partner)
{
    MPI_Request sends[MOST_IN_BURST];
    uint64_t own = first_message(turn, world_rank, partner);
    uint64_t theirs = first_message(turn, partner, world_rank);
    for (int i = 0; i < burst_length(own); i++) {
        pattern_fill(out[i], bytes_of(own + i), own + i);
        MPI_Isend(out[i], bytes_of(own + i), MPI_BYTE, partner, i, MPI_COMM_WORLD, &sends[i]);
    }
    for (int i = 0, bytes; i < burst_length(theirs); i++) {
        MPI_Status status;
        MPI_Recv(in, LARGEST, MPI_BYTE, partner, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        CHECK_EQUAL(status.MPI_TAG, i);
        CHECK_EQUAL(bytes, bytes_of(theirs + i));
        CHECK(pattern_holds(in, bytes, theirs + i));
    }
    MPI_Waitall(burst_length(own), sends, MPI_STATUSES_IGNORE);
}

int main(void)
{
    test_start();
    /* With 11 ranks, each has more partners than rings that it polls. */
    for (int turn = 0; turn < TURNS; turn++)
        take_turn(turn, (turn / 4 % world_size + world_size - world_rank) % world_size);
    return test_finish();
}
