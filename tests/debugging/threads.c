/* A correct program whose threads rely on MPI alone to order what they do. */
#include "check.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 30, LARGEST = 40000 };

static int left, right;
static MPI_Win win;
static int laps; /* belongs to the thread that has the token */

/* Any thread may be the one that delivers another's message. */
static void exchange(int tag, int bytes)
{
    char *out = test_allocate(bytes), *in = test_allocate(bytes);
    pattern_fill(out, bytes, world_rank + tag);
    MPI_Datatype type;
    MPI_Type_contiguous(bytes, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    MPI_Request requests[2];
    MPI_Isend(out, 1, type, right, tag, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in, 1, type, left, tag, MPI_COMM_WORLD, &requests[1]);
    MPI_Type_free(&type);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK(pattern_holds(in, bytes, left + tag));
    free(out);
    free(in);
}

static void pass_token(int thread, bool waits)
{
    if (waits)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, thread, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    if (++laps < THREADS * ROUNDS)
        MPI_Send(NULL, 0, MPI_BYTE, 0, (thread + 1) % THREADS, MPI_COMM_SELF);
}

static void *work(void *argument)
{
    int thread = (int)(intptr_t)argument, one = 1;
    for (int round = 0; round < ROUNDS; round++) {
        exchange(thread, 1 + round * round * LARGEST / (ROUNDS * ROUNDS));
        MPI_Accumulate(&one, 1, MPI_INT, right, 0, 1, MPI_INT, MPI_SUM, win);
        MPI_Win_flush(right, win);
        pass_token(thread, thread > 0 || round > 0);
    }
    return NULL;
}

int main(void)
{
    test_start_threads(MPI_THREAD_MULTIPLE);
    left = (world_rank + world_size - 1) % world_size;
    right = (world_rank + 1) % world_size;
    int sum = 0;
    MPI_Win_create(&sum, sizeof sum, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_lock_all(0, win);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)(intptr_t)i) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    CHECK_EQUAL(sum, THREADS * ROUNDS);
    CHECK_EQUAL(laps, THREADS * ROUNDS);
    return test_finish();
}
