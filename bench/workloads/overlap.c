/* Starts a transfer, computes, then waits. The computation is a fixed amount of work, not of time,
 * so a library gains nothing by taking the core away from it. */
#include "workload.h"

static volatile uint64_t outcome;

/* A chain of multiplications that touches no memory, and takes about as long as the transfer. */
static void compute(void)
{
    uint64_t value = outcome;
    for (int i = 0; i < bytes / 8; i++)
        value = value * value + 1;
    outcome = value;
}

static void compute_only(long round)
{
    write_message(out, round, rank);
    compute();
    check_message(out, round, rank);
}

/* Even ranks send to the next rank. Only one of the two computes, so the other is free to copy. */
static void transfer_while(bool sender_computes, long round)
{
    require(ranks % 2 == 0, "overlap needs an even number of ranks");
    bool is_sender = rank % 2 == 0;
    MPI_Request request;
    if (is_sender) {
        write_message(out, round, rank);
        MPI_Isend(out, bytes, MPI_BYTE, right, 0, MPI_COMM_WORLD, &request);
    } else {
        MPI_Irecv(in, bytes, MPI_BYTE, left, 0, MPI_COMM_WORLD, &request);
    }
    if (is_sender == sender_computes)
        compute();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (!is_sender)
        check_message(in, round, left);
}

static void busy_sender(long round)
{
    transfer_while(true, round);
}

static void busy_receiver(long round)
{
    transfer_while(false, round);
}

static void busy_iallreduce(long round)
{
    MPI_Request request;
    write_terms(round);
    MPI_Iallreduce(out, in, bytes / (int)sizeof(double), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD,
                   &request);
    compute();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_sums(round);
}

const struct workload overlap_workloads[] = {
    {"compute_only", prepare_single, .step = compute_only},
    {"busy_sender", prepare_single, .step = busy_sender},
    {"busy_receiver", prepare_single, .step = busy_receiver},
    {"busy_iallreduce", prepare_single, .step = busy_iallreduce},
    {0},
};
