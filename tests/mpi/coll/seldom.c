/* Large nonblocking and persistent collectives finish in a few tests, however seldom those come.
 * Between tests the ranks meet, so that the count does not depend on how fast each runs. */
/* ranks: 2 5 */
/* settings: HEARTH_COLL_SLOTS_AFTER=0 */
#include "observe.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

/* On slots these would take 64 steps or more. */
enum { WORDS = 2 << 20, MOST_TESTS = 24 };
enum kind {
    BCAST,
    GATHER,
    SCATTER,
    ALLGATHER,
    ALLTOALL,
    REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER,
    SCAN,
    KINDS
};

static bool has_cma;
static int *in, *out, block;
static atomic_int *arrivals;

/* Without the library, which would advance the collective. */
static void meet(void)
{
    int last = (atomic_fetch_add(arrivals, 1) / world_size + 1) * world_size;
    while (atomic_load(arrivals) < last)
        sched_yield();
}

#define START(iname, name, ...)                                                                    \
    (is_persistent ? name##_init(__VA_ARGS__, WORLD, MPI_INFO_NULL, request)                       \
                   : iname(__VA_ARGS__, WORLD, request))
#define BLOCKS out, block, MPI_INT, in, block, MPI_INT

static int start(enum kind kind, bool is_persistent, MPI_Request *request)
{
    switch (kind) {
    case BCAST:
        return START(MPI_Ibcast, MPI_Bcast, world_rank ? in : out, WORDS, MPI_INT, 0);
    case GATHER:
        return START(MPI_Igather, MPI_Gather, BLOCKS, 1);
    case SCATTER:
        return START(MPI_Iscatter, MPI_Scatter, BLOCKS, 0);
    case ALLGATHER:
        return START(MPI_Iallgather, MPI_Allgather, BLOCKS);
    case ALLTOALL:
        return START(MPI_Ialltoall, MPI_Alltoall, BLOCKS);
    case REDUCE:
        return START(MPI_Ireduce, MPI_Reduce, out, in, WORDS, MPI_INT, MPI_SUM, 1);
    case ALLREDUCE:
        return START(MPI_Iallreduce, MPI_Allreduce, out, in, WORDS, MPI_INT, MPI_SUM);
    case REDUCE_SCATTER:
        return START(MPI_Ireduce_scatter_block, MPI_Reduce_scatter_block, out, in, block, MPI_INT,
                     MPI_SUM);
    default:
        return START(MPI_Iscan, MPI_Scan, out, in, WORDS, MPI_INT, MPI_SUM);
    }
}

/* Rank r's word i is r + i. */
static int sum_of(int ranks, int i)
{
    return ranks * i + ranks * (ranks - 1) / 2;
}

/* Of rank 1's result. */
static int expected(enum kind kind, int i)
{
    if (kind == BCAST || kind == SCATTER)
        return (kind == SCATTER ? block : 0) + i;
    if (kind < REDUCE)
        return i / block + (kind == ALLTOALL ? block : 0) + i % block;
    return sum_of(kind == SCAN ? 2 : world_size, (kind == REDUCE_SCATTER ? block : 0) + i);
}

static void check_result(enum kind kind)
{
    int count = kind == SCATTER || kind == REDUCE_SCATTER ? block : block * world_size;
    for (int i = 0; world_rank == 1 && i < count; i++) {
        CHECK_EQUAL(in[i], expected(kind, i));
        in[i] = -1;
    }
}

static int count_tests(MPI_Request *request)
{
    static int finished_before;
    int tests = 0, done = 0, all_done = 0;
    finished_before += world_size;
    for (; !all_done; tests++) {
        usleep(100);
        if (!done) {
            MPI_Test(request, &done, MPI_STATUS_IGNORE);
            atomic_fetch_add(&arrivals[1], done);
        }
        meet();
        all_done = atomic_load(&arrivals[1]) == finished_before;
        meet();
    }
    return tests;
}

static int64_t large_message_bytes(void)
{
    return counter("pipeline_bytes") + counter("syscall_bytes");
}

static void try(enum kind kind, bool is_persistent, bool waits)
{
    MPI_Request request;
    int64_t bytes_before = large_message_bytes();
    start(kind, is_persistent, &request);
    if (is_persistent)
        MPI_Start(&request);
    int tests = waits ? MPI_Wait(&request, MPI_STATUS_IGNORE) : count_tests(&request);
    CHECK(tests <= MOST_TESTS || !has_cma);
    if (waits &&
        (kind == ALLREDUCE || (kind == BCAST && setting_is("HEARTH_COLL_SLOTS_AFTER", "0"))))
        CHECK_EQUAL(large_message_bytes(), bytes_before); /* they have stayed on slots */
    check_result(kind);
    if (is_persistent)
        MPI_Request_free(&request);
}

int main(void)
{
    test_start();
    has_cma = kernel_allows_cma();
    MPI_Win window;
    MPI_Aint bytes = 2 * sizeof *arrivals;
    int unit;
    MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, WORLD, &arrivals, &window);
    arrivals[0] = arrivals[1] = 0;
    MPI_Win_shared_query(window, 0, &bytes, &unit, &arrivals);
    MPI_Barrier(WORLD);
    block = WORDS / world_size;
    in = test_allocate(WORDS * sizeof *in);
    out = test_allocate(WORDS * sizeof *out);
    for (int i = 0; i < WORDS; i++)
        out[i] = world_rank + i;
    for (enum kind kind = 0; kind < KINDS; kind++) {
        try(kind, false, false);
        try(kind, true, false);
        try(kind, false, true);
    }
    free(in);
    free(out);
    MPI_Win_free(&window);
    return test_finish();
}
