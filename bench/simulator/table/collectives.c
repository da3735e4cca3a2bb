/* Those that make every rank wait run several times in a row. The others could overlap. */
#include "workload.h"

#include <simulator.h>

#define LATE_SECONDS 0.006

static void barrier(void)
{
    CALL_IN_FORM(MPI_Barrier, MPI_Ibarrier, WORLD);
}

static void allreduce(void)
{
    CALL_IN_FORM(MPI_Allreduce, MPI_Iallreduce, out, in, doubles, MPI_DOUBLE, MPI_SUM, WORLD);
}

/* The others have fallen asleep when the last rank comes. */
static void late_allreduce(void)
{
    excluded_seconds = LATE_SECONDS;
    if (rank == 0)
        simulator_compute(LATE_SECONDS);
    allreduce();
}

static void reduce(void)
{
    CALL_IN_FORM(MPI_Reduce, MPI_Ireduce, out, in, doubles, MPI_DOUBLE, MPI_SUM, 0, WORLD);
}

static void reduce_scatter(void)
{
    CALL_IN_FORM(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, out, in, doubles, MPI_DOUBLE,
                 MPI_SUM, WORLD);
}

static void scan(void)
{
    CALL_IN_FORM(MPI_Scan, MPI_Iscan, out, in, doubles, MPI_DOUBLE, MPI_SUM, WORLD);
}

static void bcast(void)
{
    CALL_IN_FORM(MPI_Bcast, MPI_Ibcast, rank ? in : out, bytes, MPI_BYTE, 0, WORLD);
}

static void gather(void)
{
    CALL_IN_FORM(MPI_Gather, MPI_Igather, out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, 0, WORLD);
}

static void gatherv(void)
{
    CALL_IN_FORM(MPI_Gatherv, MPI_Igatherv, out, bytes, MPI_BYTE, in, counts, displacements,
                 MPI_BYTE, 0, WORLD);
}

static void scatter(void)
{
    CALL_IN_FORM(MPI_Scatter, MPI_Iscatter, out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, 0, WORLD);
}

static void scatterv(void)
{
    CALL_IN_FORM(MPI_Scatterv, MPI_Iscatterv, out, counts, displacements, MPI_BYTE, in, bytes,
                 MPI_BYTE, 0, WORLD);
}

static void allgather(void)
{
    CALL_IN_FORM(MPI_Allgather, MPI_Iallgather, out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, WORLD);
}

static void allgatherv(void)
{
    CALL_IN_FORM(MPI_Allgatherv, MPI_Iallgatherv, out, bytes, MPI_BYTE, in, counts, displacements,
                 MPI_BYTE, WORLD);
}

static void alltoall(void)
{
    CALL_IN_FORM(MPI_Alltoall, MPI_Ialltoall, out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, WORLD);
}

static void alltoallv(void)
{
    CALL_IN_FORM(MPI_Alltoallv, MPI_Ialltoallv, out, counts, displacements, MPI_BYTE, in, counts,
                 displacements, MPI_BYTE, WORLD);
}

/* Only the two neighbours in a ring exchange anything. */
static void empty_most_blocks(void)
{
    for (int other = 0; other < ranks; other++)
        if (other != (rank + 1) % ranks && rank != (other + 1) % ranks)
            counts[other] = 0;
}

static void check_sum(void)
{
    expect_sum(in, ranks, 0);
}

static void check_root_sum(void)
{
    if (rank == 0)
        check_sum();
}

static void check_own_sum(void)
{
    expect_sum(in, ranks, rank);
}

static void check_prefix(void)
{
    expect_sum(in, rank + 1, 0);
}

static void check_bcast(void)
{
    if (rank)
        expect_block(0, 0, 0);
}

static void check_allgather(void)
{
    for (int sender = 0; sender < ranks; sender++)
        expect_block(sender, sender, 0);
}

static void check_gather(void)
{
    if (rank == 0)
        check_allgather();
}

static void check_scatter(void)
{
    expect_block(0, 0, rank);
}

static void check_alltoall(void)
{
    for (int sender = 0; sender < ranks; sender++)
        if (counts[sender])
            expect_block(sender, sender, rank);
}

const struct workload collective_workloads[] = {
    {"barrier", barrier, .is_repeated = true},
    {"allreduce", allreduce, check_sum, .is_repeated = true},
    {"late_allreduce", late_allreduce, check_sum, .is_slow = true},
    {"reduce", reduce, .check = check_root_sum},
    {"reduce_scatter", reduce_scatter, check_own_sum, .sends = PER_RANK},
    {"scan", scan, .check = check_prefix},
    {"bcast", bcast, .check = check_bcast},
    {"gather", gather, check_gather, .receives = PER_RANK_AT_ROOT},
    {"gatherv", gatherv, check_gather, .receives = PER_RANK_AT_ROOT},
    {"scatter", scatter, check_scatter, .sends = PER_RANK_AT_ROOT},
    {"scatterv", scatterv, check_scatter, .sends = PER_RANK_AT_ROOT},
    {"allgather", allgather, check_allgather, .receives = PER_RANK, .is_repeated = true},
    {"allgatherv", allgatherv, check_allgather, .receives = PER_RANK, .is_repeated = true},
    {"alltoall", alltoall, check_alltoall, .sends = PER_RANK, .receives = PER_RANK,
     .is_repeated = true},
    {"alltoallv", alltoallv, check_alltoall, .sends = PER_RANK, .receives = PER_RANK,
     .is_repeated = true},
    {"sparse_alltoallv", alltoallv, check_alltoall, empty_most_blocks, .sends = PER_RANK,
     .receives = PER_RANK},
    {0},
};
