/* Requests of collectives on MPI_COMM_WORLD that are still there when MPI_Finalize ends it. */
#include "check.h"

enum { COUNT = 100000 };

int main(void)
{
    static int in[COUNT], out[COUNT];
    MPI_Request short_call, long_call, persistent;
    test_start();
    MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &persistent);
    MPI_Start(&persistent);
    MPI_Ibarrier(MPI_COMM_WORLD, &short_call);
    MPI_Iallreduce(out, in, COUNT, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &long_call);
    MPI_Request_free(&persistent);
    MPI_Request_free(&short_call);
    MPI_Request_free(&long_call);
    return test_finish();
}
