/* Collectives that overlap, start in different orders, outlive their arguments, or run ahead. */
/* ranks: 2 5 */
/* settings: HEARTH_COLL_SLOTS_AFTER=0 HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 */
/* settings: HEARTH_COLL_SLOTS_AFTER=0 HEARTH_COLL_SLOTS_LIMIT=2 */
/* settings: HEARTH_COLL_ALGORITHM=relayed */
#include "check.h"

#include <pthread.h>

static int sum_of_ranks(void)
{
    return world_size * (world_size - 1) / 2;
}

static MPI_Comm fresh_communicator(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    return comm;
}

/* A communicator's tickets and tags wrap around after its third collective, and it changes from
 * messages to slots after its eighth: both happen here with many collectives pending. */
static void many_pending(void)
{
    enum { PENDING = 90 };
    MPI_Comm comm = fresh_communicator();
    MPI_Request requests[PENDING];
    int values[PENDING], sum;
    for (int i = 0; i < PENDING; i++) {
        values[i] = i + world_rank;
        if (i % 3 == 0)
            MPI_Iallreduce(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_SUM, comm, &requests[i]);
        else
            MPI_Ibcast(&values[i], 1, MPI_INT, i % world_size, comm, &requests[i]);
    }
    MPI_Allreduce(&world_rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(sum, sum_of_ranks());
    MPI_Comm_free(&comm);
    for (int n = 0; n < PENDING; n++) {
        int i = world_rank % 2 ? n : PENDING - 1 - n;
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(values[i], i % 3 ? i + i % world_size : i * world_size + sum_of_ranks());
    }
}

/* Rank 0 starts them all before the others start any. If every pass of the progress loop visited
 * each of them, this would take some 10^10 visits. */
static void long_backlog(void)
{
    enum { PENDING = 100000 };
    static MPI_Request requests[PENDING];
    static int values[PENDING];
    MPI_Comm comm = fresh_communicator();
    if (world_rank > 0)
        MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < PENDING; i++) {
        values[i] = i + world_rank;
        MPI_Iallreduce(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_SUM, comm, &requests[i]);
    }
    if (world_rank == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_free(&comm);
    MPI_Waitall(PENDING, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < PENDING; i++)
        CHECK_EQUAL(values[i], i * world_size + sum_of_ranks());
}

/* Their tags also wrap around, after the third. */
static void persistent_in_any_order(void)
{
    enum { REQUESTS = 6 };
    MPI_Comm comm = fresh_communicator();
    MPI_Request requests[REQUESTS];
    int inputs[REQUESTS], sums[REQUESTS];
    for (int i = 0; i < REQUESTS; i++)
        MPI_Allreduce_init(&inputs[i], &sums[i], 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL,
                           &requests[i]);
    MPI_Comm_free(&comm);
    for (int round = 0; round < 30; round++) {
        for (int n = 0; n < REQUESTS; n++) {
            int i = (n + world_rank * round) % REQUESTS;
            inputs[i] = 100 * round + 10 * i + world_rank;
            MPI_Start(&requests[i]);
        }
        MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < REQUESTS; i++)
            CHECK_EQUAL(sums[i], (100 * round + 10 * i) * world_size + sum_of_ranks());
    }
    for (int i = 0; i < REQUESTS; i++)
        MPI_Request_free(&requests[i]);
}

static void add_ends(void *left, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < 3 * *count; i++)
        ((int *)inout)[i] += i % 3 == 1 ? 0 : ((int *)left)[i];
}

/* Rank 0 frees the arguments before the others start, and meanwhile waits only in MPI_Recv. */
static void arguments_outlive_their_handles(void)
{
    MPI_Comm comm = fresh_communicator();
    MPI_Datatype ends;
    MPI_Op op;
    MPI_Request request;
    MPI_Type_vector(2, 1, 2, MPI_INT, &ends);
    MPI_Type_commit(&ends);
    MPI_Op_create(add_ends, 1, &op);
    int values[3] = {world_rank, -1, 1};
    if (world_rank > 0)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Iallreduce(MPI_IN_PLACE, values, 1, ends, op, comm, &request);
    MPI_Type_free(&ends);
    MPI_Op_free(&op);
    MPI_Comm_free(&comm);
    if (world_rank == 0) {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (world_rank == 1)
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    CHECK(values[0] == sum_of_ranks() && values[1] == -1 && values[2] == world_size);
}

/* While rank 1 stays away, the root can finish only so many broadcasts, and overwrites none. */
static void run_ahead_is_bounded(void)
{
    enum { CALLS = 100, WORDS = 3000 };
    static int words[CALLS][WORDS];
    MPI_Comm comm = fresh_communicator();
    MPI_Request requests[CALLS];
    for (int i = 0; i < 20; i++) {
        MPI_Ibarrier(comm, requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    if (world_rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < CALLS; i++) {
        if (world_rank == 0)
            pattern_fill(words[i], sizeof words[i], i);
        MPI_Ibcast(words[i], WORDS >> i % 12, MPI_INT, 0, comm, &requests[i]);
    }
    if (world_rank == 0) {
        int finished;
        MPI_Test(&requests[CALLS / 2], &finished, MPI_STATUS_IGNORE);
        CHECK(!finished || getenv("HEARTH_COLL_ALGORITHM"));
        MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    }
    MPI_Waitall(CALLS, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < CALLS; i++)
        CHECK(pattern_holds(words[i], (WORDS >> i % 12) * sizeof(int), i));
    MPI_Comm_free(&comm);
}

/* Unrelated sizes and kinds in a row, so that rooms of every shape follow each other. */
static void *mixed_series(void *communicator)
{
    enum { MOST = 40000 };
    MPI_Comm comm = *(MPI_Comm *)communicator;
    int *values = test_allocate(MOST * sizeof(int));
    uint64_t seed = 5;
    for (int i = 0; i < 300; i++) {
        uint64_t dice = test_random(&seed);
        int count = 1 + (int)(dice % MOST >> (dice >> 20) % 16),
            root = (int)(dice >> 40) % world_size;
        int kind = (int)(dice >> 32) & 3;
        MPI_Request ahead = MPI_REQUEST_NULL, request;
        for (int k = 0; k < count; k++)
            values[k] = i + k + world_rank;
        if (i % 4 == 0) /* a backlog, which any thread may work off */
            MPI_Ibarrier(comm, &ahead);
        if (kind == 0)
            MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_INT, MPI_SUM, comm, &request);
        else if (kind == 1)
            MPI_Ireduce(world_rank == root ? MPI_IN_PLACE : values, values, count, MPI_INT, MPI_SUM,
                        root, comm, &request);
        else
            MPI_Ibcast(values, count, MPI_INT, root, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Wait(&ahead, MPI_STATUS_IGNORE);
        for (int k = 0; k < count && (kind != 1 || world_rank == root); k++)
            CHECK_EQUAL(values[k], kind > 1 ? i + k + root : (i + k) * world_size + sum_of_ranks());
    }
    free(values);
    return NULL;
}

static void series_in_threads(void)
{
    enum { THREADS = 3 };
    MPI_Comm comms[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        comms[i] = fresh_communicator();
        CHECK_EQUAL(pthread_create(&threads[i], NULL, mixed_series, &comms[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
}

/* One rank starts a reduction before a barrier and the others after it, on messages and on slots.
 */
static void nonblocking_crosses_blocking(void)
{
    MPI_Comm comm = fresh_communicator();
    for (int round = 0; round < 20; round++) {
        bool is_early = world_rank == round % world_size;
        int sum = world_rank + round;
        MPI_Request request;
        if (!is_early)
            MPI_Barrier(comm);
        MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm, &request);
        if (is_early)
            MPI_Barrier(comm);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQUAL(sum, sum_of_ranks() + round * world_size);
    }
    MPI_Comm_free(&comm);
}

int main(void)
{
    test_start_threads(MPI_THREAD_MULTIPLE);
    run_ahead_is_bounded();
    many_pending();
    if (world_size == 2 && getenv("HEARTH_COLL_SLOTS_LIMIT")) /* once is enough */
        long_backlog();
    nonblocking_crosses_blocking();
    persistent_in_any_order();
    arguments_outlive_their_handles();
    series_in_threads();
    return test_finish();
}
