/* Threads that share one communicator, then threads with one each, in both thread models. */
/* ranks: 1 2 3 */
/* settings: HEARTH_THREAD_MODEL=handoff */
/* settings: HEARTH_PROGRESS_THREAD=on HEARTH_RING_SLOTS=3 */
#include "check.h"

#include <pthread.h>

enum { THREADS = 4, ROUNDS = 12, WINDOW = 40, LARGEST = 40000 };

struct worker {
    pthread_t thread;
    MPI_Comm comm;
    int tag;
};

static int bytes_of(int message)
{
    return message % 13 ? message * 7 % 300 : LARGEST;
}

static void receive_window(const struct worker *worker, int source, int round)
{
    char in[LARGEST];
    for (int i = 0; i < WINDOW; i++) {
        MPI_Message message;
        if (i % 2) {
            MPI_Mprobe(source, worker->tag, worker->comm, &message, MPI_STATUS_IGNORE);
            MPI_Mrecv(in, LARGEST, MPI_BYTE, &message, MPI_STATUS_IGNORE);
        } else {
            MPI_Recv(in, LARGEST, MPI_BYTE, source, worker->tag, worker->comm, MPI_STATUS_IGNORE);
        }
        CHECK(pattern_holds(in, bytes_of(i), (round * WINDOW + i) * THREADS + worker->tag));
    }
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    char(*out)[LARGEST] = test_allocate(WINDOW * sizeof *out);
    MPI_Request requests[WINDOW];
    int is_main;
    MPI_Is_thread_main(&is_main);
    CHECK(!is_main);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < WINDOW; i++) {
            pattern_fill(out[i], bytes_of(i), (round * WINDOW + i) * THREADS + worker->tag);
            MPI_Isend(out[i], bytes_of(i), MPI_BYTE, (world_rank + 1) % world_size, worker->tag,
                      worker->comm, &requests[i]);
        }
        receive_window(worker, (world_rank + world_size - 1) % world_size, round);
        MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
    }
    free(out);
    return NULL;
}

static void run_workers(bool share)
{
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.comm = MPI_COMM_WORLD, .tag = i};
        if (!share)
            MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comm);
        CHECK(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(workers[i].thread, NULL);
        if (!share)
            MPI_Comm_free(&workers[i].comm);
    }
}

int main(void)
{
    test_start_threads(MPI_THREAD_MULTIPLE);
    run_workers(true);
    run_workers(false);
    return test_finish();
}
