/* Prints the one-way time of an 8-byte message in nanoseconds: the best of many short bursts. */
#include <mpi.h>
#include <stdio.h>

enum { BURSTS = 50, ROUND_TRIPS = 1000 };

static void bounce(int rank)
{
    double payload = 0;
    MPI_Status status;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        if (rank == 0)
            MPI_Send(&payload, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(&payload, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, &status);
        if (rank == 1)
            MPI_Send(&payload, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
}

int main(void)
{
    int rank;
    double best = 1e9;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int burst = 0; burst < BURSTS; burst++) {
        double began = MPI_Wtime();
        bounce(rank);
        double seconds = MPI_Wtime() - began;
        best = seconds < best ? seconds : best;
    }
    if (rank == 0)
        printf("%.1f\n", best / ROUND_TRIPS / 2 * 1e9);
    return MPI_Finalize();
}
