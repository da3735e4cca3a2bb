/* A message wakes the thread that it is for, and not all those that wait. When the thread that
 * listens for the others leaves, they are still served. */
/* ranks: 2 */
/* settings: HEARTH_CROWDED=yes HEARTH_THREAD_MODEL=handoff */
#include "observe.h"

#include <pthread.h>

enum { THREADS = 32, MESSAGES = 60, ANSWER = THREADS, UNSENT };
enum call { RECV, WAIT, WAITANY, PROBE, BCAST, CALLS };

static enum call call;
static MPI_Comm comms[THREADS];

static int receive(int tag)
{
    int word, index;
    MPI_Request requests[2];
    if (call == BCAST) {
        MPI_Bcast(&word, 1, MPI_INT, 0, comms[tag]);
        return word;
    }
    if (call == PROBE)
        MPI_Probe(0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (call == RECV || call == PROBE) {
        MPI_Recv(&word, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        return word;
    }
    MPI_Irecv(NULL, 0, MPI_INT, 0, UNSENT, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&word, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[1]);
    if (call == WAIT)
        MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    else
        MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    return word;
}

/* Echoes words until it gets a negative one. */
static void *serve(void *tag)
{
    for (int word = 0; word >= 0;) {
        word = receive((int)(intptr_t)tag);
        MPI_Send(&word, 1, MPI_INT, 0, ANSWER, MPI_COMM_WORLD);
    }
    return NULL;
}

static void ask(int thread, int word)
{
    int echo;
    if (call == BCAST)
        MPI_Bcast(&word, 1, MPI_INT, 0, comms[thread]);
    else
        MPI_Send(&word, 1, MPI_INT, 1, thread, MPI_COMM_WORLD);
    MPI_Recv(&echo, 1, MPI_INT, 1, ANSWER, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQUAL(echo, word);
}

/* The pauses let the threads fall asleep. Shorter ones could only lower the count. */
static void ask_all(void)
{
    for (int i = 0; i < MESSAGES; i++) {
        usleep(6000);
        ask(i % 3, i);
    }
    for (int thread = 0; thread < THREADS; thread++)
        ask(thread, -1);
}

/* Waking all would take THREADS sleeps for each message. An unwoken thread naps 6 times in its
 * first quarter of a second, and then once in each. */
static void serve_all(void)
{
    pthread_t threads[THREADS];
    int64_t before = counter("sleeps");
    double began = MPI_Wtime();
    for (intptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, serve, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    int64_t sleeps = counter("sleeps") - before;
    int64_t timeouts = THREADS * (int64_t)(7 + 4 * (MPI_Wtime() - began));
    CHECK(sleeps >= THREADS / 2 && sleeps < timeouts + (int64_t)MESSAGES * THREADS / 3);
}

int main(void)
{
    test_start_threads(MPI_THREAD_MULTIPLE);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    for (call = RECV; call < CALLS; call++) {
        MPI_Barrier(MPI_COMM_WORLD);
        (world_rank == 0 ? ask_all : serve_all)();
    }
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
    return test_finish();
}
