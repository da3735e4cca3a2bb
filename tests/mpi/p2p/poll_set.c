/* A rank polls the rings that are in use: a halo rings no doorbell, and idle rings are dropped. */
/* ranks: 48 */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 */
#include "observe.h"

enum { HALO = 26, STEADY = 32, MOST_RANKS = 48, WARM_ROUNDS = 30, MOST_TRIES = 50 };

/* Rank 0 swaps a word with each of these ranks. The others could only add their own doorbells. */
static void swap_with(int first, int count, int rounds)
{
    for (int round = 0; round < rounds; round++)
        if (world_rank == 0) {
            MPI_Request requests[MOST_RANKS];
            int words[MOST_RANKS];
            for (int i = 0; i < count; i++) {
                MPI_Irecv(&words[i], 1, MPI_INT, first + i, 0, MPI_COMM_WORLD, &requests[i]);
                MPI_Send(&round, 1, MPI_INT, first + i, 0, MPI_COMM_WORLD);
            }
            MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
            for (int i = 0; i < count; i++)
                CHECK_EQUAL(words[i], round + first + i);
        } else if (world_rank >= first && world_rank < first + count) {
            int word;
            MPI_Recv(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            word += world_rank;
            MPI_Send(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        }
}

static void poll_idly(int polls)
{
    for (int found; polls > 0; polls--)
        MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void test_shrinking(void)
{
    int64_t doorbells = counter("doorbells");
    swap_with(1, world_size - 1, 1);
    if (world_rank != 0)
        return;
    CHECK(counter("doorbells") - doorbells >= world_size - 1 - STEADY);
    for (int tries = 0; counter("polled_rings") > STEADY; poll_idly(1000))
        CHECK(tries++ < MOST_TRIES);
}

/* The rings of earlier traffic make way. Then a long wait between rounds changes nothing. */
static void test_warming_up(int first, int count)
{
    for (int tries = 0, is_warm = false; !is_warm; tries++) {
        CHECK(tries < MOST_TRIES);
        int64_t doorbells = counter("doorbells");
        swap_with(first, count, WARM_ROUNDS * HALO / count);
        poll_idly(world_rank == 0 ? 3000 : 0);
        swap_with(first, count, 1);
        is_warm = counter("doorbells") == doorbells;
        CHECK(world_rank != 0 || !is_warm || counter("polled_rings") >= count);
        for (int other = 1; world_rank == 0 && other < world_size; other++)
            MPI_Send(&is_warm, 1, MPI_INT, other, 2, MPI_COMM_WORLD);
        if (world_rank != 0)
            MPI_Recv(&is_warm, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

/* As in a job's set-up, whose partners grow in number with the job. */
static void test_brief_partners_leave(void)
{
    swap_with(1, HALO, 1);
    for (int tries = 0; world_rank == 0 && counter("polled_rings") > 0; poll_idly(1000))
        CHECK(tries++ < MOST_TRIES);
}

int main(void)
{
    setenv("HEARTH_CROWDED", "yes", false);
    test_start();
    test_brief_partners_leave();
    /* When oversubscribed, the set is then full of rings that will stay idle. */
    swap_with(1, STEADY, 1);
    test_warming_up(world_size - 1, 1);
    test_shrinking();
    test_warming_up(1, HALO);
    test_warming_up(world_size - HALO, HALO);
    return test_finish();
}
