/* A profiling tool's replacements see the program's calls, and none made on its behalf. */
/* ranks: 2 3 */
#include "check.h"

static int sends, other_calls, level;

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    sends++;
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    other_calls++;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Barrier(MPI_Comm comm)
{
    other_calls++;
    return PMPI_Barrier(comm);
}

int MPI_Pcontrol(const int new_level, ...)
{
    level = new_level;
    return PMPI_Pcontrol(new_level, "more", 2.0);
}

int main(void)
{
    test_start();
    CHECK(MPI_Pcontrol(2) == MPI_SUCCESS && level == 2);
    int next = (world_rank + 1) % world_size, previous = (world_rank + world_size - 1) % world_size,
        value;
    MPI_Send(&world_rank, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
    MPI_Recv(&value, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, previous);
    MPI_Send_c(&value, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Sendrecv_replace(&value, 1, MPI_INT, previous, 0, next, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &comm);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQUAL(value, world_size * (world_size - 1) / 2);
    MPI_Comm_free(&comm);
    test_finish();
    CHECK(sends == 1 && other_calls == 0);
    return 0;
}
