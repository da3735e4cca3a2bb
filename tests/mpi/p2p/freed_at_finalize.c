/* A freed receive that has been matched is complete after MPI_Finalize, even if its sender ended
 * first. */
/* ranks: 2 */
/* settings: HEARTH_CROSS_COPY=off */
#include <mpi.h>
#include <stdio.h>

enum { COUNT = 30000 };

static int sent[COUNT], received[COUNT];

int main(void)
{
    int rank, missing = 0;
    MPI_Request request;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < COUNT; i++)
        sent[i] = i + 1;
    MPI_Irecv(received, COUNT, MPI_INT, !rank, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Isend(sent, COUNT, MPI_INT, !rank, 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    for (int i = 0; i < COUNT; i++)
        missing += received[i] != i + 1;
    if (missing)
        printf("wrong: %d numbers did not arrive\n", missing);
    return missing != 0;
}
