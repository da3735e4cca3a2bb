/* For the tests of trimming. */
#ifndef TESTS_COLL_OWN_REGIONS_H
#define TESTS_COLL_OWN_REGIONS_H

#include "observe.h"

/* An alltoall of integers. One with no empty block may use pair buffers, which are never trimmed,
 * so the blocks for the next rank go in a call of their own. */
static inline void exchange_in_own_regions(const int *out, int *in, int count, MPI_Comm comm)
{
    int *sent = test_allocate(3 * sizeof(int) * world_size), *received = sent + world_size,
        *places = received + world_size;
    for (int to_next = 0; to_next < 2; to_next++) {
        for (int rank = 0; rank < world_size; rank++) {
            sent[rank] = (rank == (world_rank + 1) % world_size) == to_next ? count : 0;
            received[rank] = (world_rank == (rank + 1) % world_size) == to_next ? count : 0;
            places[rank] = rank * count;
        }
        MPI_Alltoallv(out, sent, places, MPI_INT, in, received, places, MPI_INT, comm);
    }
    free(sent);
}

#endif
