/* Near relatives of the common collectives, and the same work done by hand with messages. */
#include "workload.h"

#include <stdlib.h>

static int *send_counts, *receive_counts, *starts;
static MPI_Request *requests;

static int prepare_blocks(void)
{
    require((long)bytes * ranks <= INT32_MAX, "the blocks of one rank exceed 2 GiB");
    make_buffers(ranks);
    send_counts = allocate(ranks * sizeof(int));
    receive_counts = allocate(ranks * sizeof(int));
    starts = allocate(ranks * sizeof(int));
    requests = allocate(2 * sizeof(MPI_Request) * ranks);
    for (int other = 0; other < ranks; other++) {
        send_counts[other] = receive_counts[other] = bytes;
        starts[other] = other * bytes;
    }
    return 1;
}

static void free_blocks(void)
{
    free(send_counts);
    free(receive_counts);
    free(starts);
    free(requests);
}

static void write_block(long round, int to)
{
    data_write(message_at(out, to), send_counts[to], stamp_of(round, rank * ranks + to));
}

static void write_blocks(long round)
{
    for (int to = 0; to < ranks; to++)
        write_block(round, to);
}

/* Checks the block that each rank wrote for `to`. */
static void check_blocks(long round, int to)
{
    for (int from = 0; from < ranks; from++)
        require(
            data_is(message_at(in, from), receive_counts[from], stamp_of(round, from * ranks + to)),
            "a wrong block arrived");
}

static void gather_as(bool is_vector, long round)
{
    int root = (int)(round % ranks);
    write_block(round, 0);
    if (is_vector)
        MPI_Gatherv(out, bytes, MPI_BYTE, in, receive_counts, starts, MPI_BYTE, root,
                    MPI_COMM_WORLD);
    else
        MPI_Gather(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, root, MPI_COMM_WORLD);
    if (rank == root)
        check_blocks(round, 0);
}

static void gather(long round)
{
    gather_as(false, round);
}

static void gatherv(long round)
{
    gather_as(true, round);
}

static void scatter_as(bool is_vector, long round)
{
    int root = (int)(round % ranks);
    if (rank == root)
        write_blocks(round);
    if (is_vector)
        MPI_Scatterv(out, send_counts, starts, MPI_BYTE, in, bytes, MPI_BYTE, root, MPI_COMM_WORLD);
    else
        MPI_Scatter(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, root, MPI_COMM_WORLD);
    check_message(in, round, root * ranks + rank);
}

static void scatter(long round)
{
    scatter_as(false, round);
}

static void scatterv(long round)
{
    scatter_as(true, round);
}

static void allgatherv(long round)
{
    write_block(round, 0);
    MPI_Allgatherv(out, send_counts[0], MPI_BYTE, in, receive_counts, starts, MPI_BYTE,
                   MPI_COMM_WORLD);
    check_blocks(round, 0);
}

static void allgatherv_uneven(long round)
{
    for (int from = 0; from < ranks; from++)
        receive_counts[from] = varied(bytes, round + from);
    send_counts[0] = receive_counts[rank];
    allgatherv(round);
}

static void alltoallv(long round)
{
    write_blocks(round);
    MPI_Alltoallv(out, send_counts, starts, MPI_BYTE, in, receive_counts, starts, MPI_BYTE,
                  MPI_COMM_WORLD);
    check_blocks(round, rank);
}

/* Receivers learn the counts first, as in a parallel sort. */
static void alltoallv_uneven(long round)
{
    for (int to = 0; to < ranks; to++)
        send_counts[to] = varied(bytes, round + 3L * rank + to);
    MPI_Alltoall(send_counts, 1, MPI_INT, receive_counts, 1, MPI_INT, MPI_COMM_WORLD);
    for (int from = 0; from < ranks; from++)
        require(receive_counts[from] == varied(bytes, round + 3L * from + rank),
                "a count is wrong");
    alltoallv(round);
}

static void alltoall_by_hand(long round)
{
    write_blocks(round);
    for (int distance = 0; distance < ranks; distance++) {
        int from = (rank + ranks - distance) % ranks;
        MPI_Irecv(message_at(in, from), bytes, MPI_BYTE, from, 0, MPI_COMM_WORLD,
                  &requests[distance]);
    }
    for (int distance = 0; distance < ranks; distance++) {
        int to = (rank + distance) % ranks;
        MPI_Isend(message_at(out, to), bytes, MPI_BYTE, to, 0, MPI_COMM_WORLD,
                  &requests[ranks + distance]);
    }
    MPI_Waitall(2 * ranks, requests, MPI_STATUSES_IGNORE);
    check_blocks(round, rank);
}

static void iallreduce(long round)
{
    MPI_Request request;
    write_terms(round);
    MPI_Iallreduce(out, in, bytes / (int)sizeof(double), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD,
                   &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_sums(round);
}

static int prepare_halving(void)
{
    require((ranks & (ranks - 1)) == 0 && bytes % (ranks * sizeof(double)) == 0,
            "allreduce_by_hand needs a power of two of ranks, and as many terms for each");
    return prepare_single();
}

static void swap_terms(const double *sent, double *received, int count, int partner)
{
    MPI_Sendrecv(sent, count, MPI_DOUBLE, partner, 0, received, count, MPI_DOUBLE, partner, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Rabenseifner's method. The part that a rank sums, `count` terms from `first`, halves with each
 * partner. The finished parts then join in the reverse order. */
static void allreduce_by_hand(long round)
{
    double *terms = (double *)out, *sums = (double *)in;
    int first = 0, count = bytes / (int)sizeof(double);
    write_terms(round);
    for (int bit = ranks / 2; bit; bit /= 2) {
        count /= 2;
        int given = rank & bit ? first : first + count;
        first += rank & bit ? count : 0;
        swap_terms(terms + given, sums + first, count, rank ^ bit);
        for (int i = first; i < first + count; i++)
            terms[i] += sums[i];
    }
    memcpy(sums + first, terms + first, count * sizeof *sums);
    for (int bit = 1; bit < ranks; bit *= 2, count *= 2) {
        int theirs = rank & bit ? first - count : first + count;
        swap_terms(sums + first, sums + theirs, count, rank ^ bit);
        first = theirs < first ? theirs : first;
    }
    check_sums(round);
}

/* Where each rank's items begin in a numbering of all, and how many there are. */
static void offsets(long round)
{
    long least = round % 1000, own = least + rank, before = 0, all;
    MPI_Exscan(&own, &before, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(&own, &all, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    require(rank == 0 || before == least * rank + (long)rank * (rank - 1) / 2, "a prefix is wrong");
    require(all == least * ranks + (long)ranks * (ranks - 1) / 2, "a sum is wrong");
}

const struct workload relative_workloads[] = {
    {"gather", prepare_blocks, .step = gather, .finish = free_blocks},
    {"gatherv", prepare_blocks, .step = gatherv, .finish = free_blocks},
    {"scatter", prepare_blocks, .step = scatter, .finish = free_blocks},
    {"scatterv", prepare_blocks, .step = scatterv, .finish = free_blocks},
    {"allgatherv", prepare_blocks, .step = allgatherv, .finish = free_blocks},
    {"allgatherv_uneven", prepare_blocks, .step = allgatherv_uneven, .finish = free_blocks},
    {"alltoallv", prepare_blocks, .step = alltoallv, .finish = free_blocks},
    {"alltoallv_uneven", prepare_blocks, .step = alltoallv_uneven, .finish = free_blocks},
    {"alltoall_by_hand", prepare_blocks, .step = alltoall_by_hand, .finish = free_blocks},
    {"first_contact", prepare_blocks, .step = alltoall_by_hand, .finish = free_blocks,
     .is_timed_once = true},
    {"iallreduce", prepare_single, .step = iallreduce},
    {"allreduce_by_hand", prepare_halving, .step = allreduce_by_hand},
    {"offsets", prepare_single, .step = offsets},
    {0},
};
