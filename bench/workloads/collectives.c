/* Collectives on all ranks. The root changes every round, so that none can run ahead. */
#include "workload.h"

static int terms(void)
{
    return bytes / (int)sizeof(double);
}

/* Small whole numbers, whose sum is exact in any order. */
void write_terms(long round)
{
    double *values = (double *)out;
    int first = (int)(round % 1000) + rank;
    for (int i = 0, count = terms(); i < count; i++)
        values[i] = first + i;
}

void check_sums(long round)
{
    const double *values = (const double *)in;
    double factor = ranks, first = factor * (double)(round % 1000) + factor * (factor - 1) / 2;
    uint64_t difference = 0;
    for (int i = 0, count = terms(); i < count; i++) {
        /* Compilers vectorise a comparison of bits, but not one of doubles. */
        union {
            double value;
            uint64_t bits;
        } found = {values[i]}, expected = {first + factor * i};
        difference |= found.bits ^ expected.bits;
    }
    require(difference == 0, "a sum is wrong");
}

static int prepare_per_rank(void)
{
    make_buffers(ranks);
    return 1;
}

static void barrier(long round)
{
    (void)round;
    MPI_Barrier(MPI_COMM_WORLD);
}

static void bcast(long round)
{
    int root = (int)(round % ranks);
    if (rank == root)
        write_message(in, round, root);
    MPI_Bcast(in, bytes, MPI_BYTE, root, MPI_COMM_WORLD);
    if (rank != root)
        check_message(in, round, root);
}

static void reduce(long round)
{
    int root = (int)(round % ranks);
    write_terms(round);
    MPI_Reduce(out, in, terms(), MPI_DOUBLE, MPI_SUM, root, MPI_COMM_WORLD);
    if (rank == root)
        check_sums(round);
}

static void allreduce(long round)
{
    write_terms(round);
    MPI_Allreduce(out, in, terms(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    check_sums(round);
}

static void allgather(long round)
{
    write_message(out, round, rank);
    MPI_Allgather(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, MPI_COMM_WORLD);
    for (int from = 0; from < ranks; from++)
        check_message(message_at(in, from), round, from);
}

static void alltoall(long round)
{
    for (int to = 0; to < ranks; to++)
        write_message(message_at(out, to), round, rank * ranks + to);
    MPI_Alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, MPI_COMM_WORLD);
    for (int from = 0; from < ranks; from++)
        check_message(message_at(in, from), round, from * ranks + rank);
}

const struct workload collective_workloads[] = {
    {"barrier", prepare_single, .step = barrier},
    {"bcast", prepare_single, .step = bcast},
    {"reduce", prepare_single, .step = reduce},
    {"allreduce", prepare_single, .step = allreduce},
    {"allgather", prepare_per_rank, .step = allgather},
    {"alltoall", prepare_per_rank, .step = alltoall},
    {0},
};
