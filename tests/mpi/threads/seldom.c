/* A program that tests seldom gets on with each test. */
/* ranks: 2 */
#include "check.h"

#include <pthread.h>
#include <unistd.h>

enum { PAUSE_MICROSECONDS = 2000, FEW_TESTS = 20 };

static MPI_Comm other;
static MPI_Request requests[2];

static void *post_receive(void *value)
{
    /* Enough calls to have the lane to itself. */
    for (int i = 0, found; i < 200; i++)
        MPI_Iprobe(1, 0, other, &found, MPI_STATUS_IGNORE);
    MPI_Irecv(value, 1, MPI_INT, 1, 0, other, &requests[1]);
    return NULL;
}

/* The message is for a lane that another thread, now gone, was the last to use. */
static void serve_an_abandoned_lane(void)
{
    int value = 7, index, found = false, tests = 0;
    pthread_t thread;
    if (world_rank == 0) {
        MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[0]);
        CHECK(pthread_create(&thread, NULL, post_receive, &value) == 0);
        pthread_join(thread, NULL);
        fclose(fopen("posted", "w"));
    }
    while (access(world_rank == 0 ? "sent" : "posted", F_OK) != 0)
        usleep(PAUSE_MICROSECONDS);
    if (world_rank == 1) {
        MPI_Send(&(int){8}, 1, MPI_INT, 0, 0, other);
        fclose(fopen("sent", "w"));
        return;
    }
    for (; !found; usleep(PAUSE_MICROSECONDS), tests++)
        MPI_Testany(2, requests, &index, &found, MPI_STATUS_IGNORE);
    CHECK(value == 8 && tests < FEW_TESTS);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

int main(void)
{
    test_start_threads(MPI_THREAD_MULTIPLE);
    /* Of two communicators made in a row, at least one is not on MPI_COMM_WORLD's lane. */
    for (int i = 0; i < 2; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &other);
        serve_an_abandoned_lane();
        if (world_rank == 0)
            CHECK(unlink("posted") == 0 && unlink("sent") == 0);
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Comm_free(&other);
    }
    return test_finish();
}
