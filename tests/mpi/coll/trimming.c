/* The slots of a large communicator give their pages back when idle, but not while a late rank has
 * yet to read them. */
/* ranks: 40 */
#include "own_regions.h"

/* A call fills a step, and the calls together would hold 1 MiB a rank. Each may keep half its
 * share of 32 MiB. */
enum { BLOCK = 750, MOST_RANKS = 64, COMMS = 4, KEPT_BYTES = 400 << 10, MOST_WAITS = 300 };

static int out[MOST_RANKS * BLOCK], in[MOST_RANKS * BLOCK];

static void fill(int number)
{
    for (int i = 0; i < world_size * BLOCK; i++)
        out[i] = number + 1000 * world_rank + i;
}

static void exchange(MPI_Comm comm, int number)
{
    fill(number);
    exchange_in_own_regions(out, in, BLOCK, comm);
    for (int i = 0; i < world_size * BLOCK; i++)
        CHECK_EQUAL(in[i], number + 1000 * (i / BLOCK) + world_rank * BLOCK + i % BLOCK);
}

static void gather_to_late_root(MPI_Comm comm)
{
    fill(7);
    if (world_rank == 0)
        usleep(600000); /* several ticks */
    MPI_Gather(out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, 0, comm);
    for (int i = 0; world_rank == 0 && i < world_size * BLOCK; i++)
        CHECK_EQUAL(in[i], 7 + 1000 * (i / BLOCK) + i % BLOCK);
}

int main(void)
{
    test_start();
    MPI_Comm comms[COMMS];
    for (int i = 0; i < COMMS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    int64_t before = job_bytes();
    for (int number = 0; number < 3 * COMMS; number++)
        exchange(comms[number % COMMS], number);
    gather_to_late_root(comms[0]);
    for (int waits = 0; world_rank == 0 && job_bytes() - before > (int64_t)world_size * KEPT_BYTES;
         waits++) {
        CHECK(waits < MOST_WAITS);
        usleep(100000);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < COMMS; i++) {
        exchange(comms[i], i);
        MPI_Comm_free(&comms[i]);
    }
    return test_finish();
}
