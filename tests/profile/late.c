/* One rank comes late to one of several calls. usage: late RANK CALL */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size, late_rank;
static const char *late_call;

/* The late rank lets all others go on to the call, and follows half a second after the last. */
static void come_to(const char *call)
{
    char name[32];
    if (strcmp(call, late_call) != 0)
        return;
    for (int other = 0; other < size; other++) {
        snprintf(name, sizeof name, "arrived.%d", other);
        if (other == rank && rank != late_rank)
            fclose(fopen(name, "w"));
        while (rank == late_rank && other != rank && unlink(name) != 0)
            usleep(1000);
    }
    if (rank == late_rank)
        usleep(500000);
}

static void use_collectives(void)
{
    int one = 1, sum;
    MPI_Request request;
    come_to("first");
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* at first */
    come_to("second");
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); /* at second */
    come_to("broadcast");
    MPI_Bcast(&one, 1, MPI_INT, late_rank, MPI_COMM_WORLD); /* at broadcast */
    come_to("nonblocking");
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); /* at nonblocking */
}

/* The communicator's ranks are the reverse of the job's. */
static void use_messages(void)
{
    int in[2], out = 0, own = size - 1 - rank, late = size - 1 - late_rank;
    MPI_Request requests[2];
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, own, &reversed);
    come_to("ring");
    MPI_Irecv(&in[0], 1, MPI_INT, (own + 1) % size, 0, reversed, &requests[0]);
    MPI_Irecv(&in[1], 1, MPI_INT, (own + size - 1) % size, 0, reversed, &requests[1]);
    MPI_Send(&out, 1, MPI_INT, (own + 1) % size, 0, reversed);
    MPI_Send(&out, 1, MPI_INT, (own + size - 1) % size, 0, reversed);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* at ring */
    come_to("receiver");
    if (own != late)
        MPI_Ssend(&out, 1, MPI_INT, late, 1, reversed); /* at receiver */
    for (int i = 1; own == late && i < size; i++)
        MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 1, reversed, MPI_STATUS_IGNORE);
    MPI_Comm_free(&reversed);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    late_rank = (int)strtol(argv[1], NULL, 10);
    late_call = argv[2];
    /* Starting takes the ranks different times, which is not what is looked for. */
    MPI_Pcontrol(0);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(1);
    use_collectives();
    use_messages();
    come_to("end");
    int error = MPI_Finalize(); /* at end */
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
