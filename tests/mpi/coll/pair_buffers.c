/* In a dense exchange two ranks swap their pair buffers: what one sends lies where it has just
 * received. The blocks are found by searching the job's memory for their first word. Among five
 * ranks, an alltoallv does so only on its fast path. */
/* ranks: 2 5 */
/* settings: HEARTH_CROWDED=yes */
#include "job_file.h"

/* A new communicator takes a few calls to get its full slots. */
enum { COUNT = 20, MOST_RANKS = 5, WARM_UP = 12, CALLS = WARM_UP + 4 };

static uint64_t word(int from, int to, int call, int index)
{
    return UINT64_C(0x5ca1ab1e00000000) | (uint64_t)(from << 24 | to << 16 | call << 8 | index);
}

static void exchange(int call, bool is_irregular)
{
    uint64_t out[MOST_RANKS][COUNT], in[MOST_RANKS][COUNT];
    int counts[MOST_RANKS], starts[MOST_RANKS];
    for (int rank = 0; rank < world_size; rank++) {
        counts[rank] = COUNT;
        starts[rank] = rank * COUNT;
        for (int i = 0; i < COUNT; i++)
            out[rank][i] = word(world_rank, rank, call, i);
    }
    if (is_irregular)
        MPI_Alltoallv(out, counts, starts, MPI_UINT64_T, in, counts, starts, MPI_UINT64_T,
                      MPI_COMM_WORLD);
    else
        MPI_Alltoall(out, COUNT, MPI_UINT64_T, in, COUNT, MPI_UINT64_T, MPI_COMM_WORLD);
    for (int i = 0; i < world_size * COUNT; i++)
        CHECK(in[i / COUNT][i % COUNT] == word(i / COUNT, world_rank, call, i % COUNT));
}

static void test_swaps(int first_call, bool is_irregular)
{
    int64_t received_at = -1;
    for (int call = first_call; call < first_call + CALLS; call++) {
        exchange(call, is_irregular);
        if (world_rank == 0 && call > first_call + WARM_UP)
            CHECK_EQUAL(find_word(word(0, 1, call, 0)), received_at);
        if (world_rank == 0 && call >= first_call + WARM_UP)
            CHECK((received_at = find_word(word(1, 0, call, 0))) >= 0);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

/* Between two ranks, the answer to a scatter is gathered from where it came. */
static void test_scatter_and_gather(int call)
{
    uint64_t all[2][COUNT], own[COUNT];
    int counts[] = {COUNT, COUNT}, starts[] = {0, COUNT};
    for (int i = 0; i < 2 * COUNT; i++)
        all[i / COUNT][i % COUNT] = word(0, i / COUNT, call, i % COUNT);
    MPI_Scatterv(all, counts, starts, MPI_UINT64_T, own, COUNT, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    int64_t received_at = world_rank == 1 ? find_word(word(0, 1, call, 0)) : -1;
    for (int i = 0; i < COUNT; i++) {
        CHECK(own[i] == word(0, world_rank, call, i));
        own[i] = word(world_rank, 0, call, i);
    }
    MPI_Gatherv(own, COUNT, MPI_UINT64_T, all, counts, starts, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    if (world_rank == 1)
        CHECK(received_at >= 0 && find_word(word(1, 0, call, 0)) == received_at);
    for (int i = 0; world_rank == 0 && i < 2 * COUNT; i++)
        CHECK(all[i / COUNT][i % COUNT] == word(i / COUNT, 0, call, i % COUNT));
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(void)
{
    test_start();
    test_swaps(0, true);
    test_swaps(CALLS, false);
    for (int call = 2 * CALLS; world_size == 2 && call < 3 * CALLS; call++)
        test_scatter_and_gather(call);
    return test_finish();
}
