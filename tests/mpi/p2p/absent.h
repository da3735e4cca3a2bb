#pragma once

#include "observe.h"

/* Rank 0 sends to rank 1. Once the message is matched, `absent_rank` stays out of MPI until the
 * other has finished and raised the flag `done`. */
static inline void transfer_while_absent(char *data, int bytes, int absent_rank, const char *done)
{
    MPI_Request request;
    if (world_rank == 0) {
        MPI_Isend(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    } else {
        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    }
    if (world_rank == absent_rank)
        await_flag(done);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    raise_flag(done);
}
