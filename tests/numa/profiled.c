/* Uses known amounts of memory, for a profile to find: 16 MiB of private memory, and 8 MiB from
 * MPI_Alloc_mem on node 1. Rank 0 sends 1,000 bytes times the rank to each other rank. */
#include "nodes.h"

int main(void)
{
    test_start();
    MPI_Info info;
    void *shared, *own = private_pages(16 * MIB);
    MPI_Info_create(&info);
    MPI_Info_set(info, "hearth_membind", "bind:1");
    MPI_Alloc_mem(8 * MIB, info, &shared);
    memset(shared, 1, 8 * MIB);
    memset(own, 1, 16 * MIB);
    for (int rank = 1; world_rank == 0 && rank < world_size; rank++)
        MPI_Send(own, 1000 * rank, MPI_BYTE, rank, 0, MPI_COMM_WORLD);
    if (world_rank != 0)
        MPI_Recv(own, MIB, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return test_finish();
}
