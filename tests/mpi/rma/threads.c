/* Threads share one window's epoch, lock different targets at once, and make windows of their own.
 */
/* ranks: 0 3 */
/* settings: HEARTH_CROSS_COPY=off */
/* settings: HEARTH_CROWDED=no HEARTH_SPIN_MICROSECONDS=0 */
/* settings: HEARTH_THREAD_MODEL=handoff */
/* settings: HEARTH_THREAD_MODEL=handoff HEARTH_CROSS_COPY=off */
#include "windows.h"

#include <pthread.h>

enum { THREADS = 3, ROUNDS = 200 };

static struct window common;
static MPI_Comm comms[THREADS];

static void in_threads(void *(*work)(void *))
{
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *add_to_all(void *unused)
{
    int ones[] = {1, 1}, old;
    for (int round = 0; round < ROUNDS * world_size; round++) {
        int rank = round % world_size;
        MPI_Aint where = at(&common, rank, 0);
        if (round / world_size % 100 == 0)
            MPI_Accumulate(ones, 2, MPI_INT, rank, where, 2, MPI_INT, MPI_SUM, common.win);
        else
            MPI_Fetch_and_op(ones, &old, MPI_INT, rank, where, MPI_SUM, common.win);
        MPI_Win_flush(rank, common.win);
    }
    return unused;
}

/* Each thread has a cell, and reads back what it has just queued there. */
static void *keep_order(void *number)
{
    int rank = (world_rank + 1) % world_size, seen;
    MPI_Aint cell = at(&common, rank, (2 + (intptr_t)number) * sizeof(int));
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Accumulate(&round, 1, MPI_INT, rank, cell, 1, MPI_INT, MPI_REPLACE, common.win);
        MPI_Accumulate(&round, 1, MPI_INT, rank, cell, 1, MPI_INT, MPI_SUM, common.win);
        MPI_Fetch_and_op(NULL, &seen, MPI_INT, rank, cell, MPI_NO_OP, common.win);
        MPI_Win_flush(rank, common.win);
        CHECK_EQUAL(seen, 2 * round);
    }
    return NULL;
}

static void increment(const struct window *w, int rank)
{
    int value;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, w->win);
    MPI_Get(&value, 1, MPI_INT, rank, at(w, rank, 0), 1, MPI_INT, w->win);
    MPI_Win_flush(rank, w->win);
    value++;
    MPI_Put(&value, 1, MPI_INT, rank, at(w, rank, 0), 1, MPI_INT, w->win);
    MPI_Win_unlock(rank, w->win);
}

static void *increment_one_target(void *number)
{
    for (int round = 0; round < ROUNDS / 10 && (intptr_t)number < world_size; round++)
        increment(&common, (int)(intptr_t)number);
    return NULL;
}

static void *use_own_windows(void *number)
{
    MPI_Comm comm = comms[(intptr_t)number];
    for (enum kind kind = 0; kind < KINDS; kind++) {
        struct window w = window_open_on(comm, kind, sizeof(int));
        for (int rank = 0; rank < world_size; rank++)
            increment(&w, rank);
        MPI_Barrier(comm);
        CHECK_EQUAL(*(int *)w.base, world_size);
        window_close(&w);
    }
    return NULL;
}

int main(void)
{
    test_start_threads(MPI_THREAD_MULTIPLE);
    const enum kind kinds[] = {ALLOCATED, CREATED, DYNAMIC};
    for (int k = 0; k < LENGTH_OF(kinds); k++) {
        common = window_open(kinds[k], (2 + THREADS) * sizeof(int));
        MPI_Win_lock_all(0, common.win);
        in_threads(add_to_all);
        in_threads(keep_order);
        MPI_Win_unlock_all(common.win);
        MPI_Barrier(MPI_COMM_WORLD);
        in_threads(increment_one_target);
        MPI_Barrier(MPI_COMM_WORLD);
        CHECK_EQUAL(((int *)common.base)[0], (THREADS * ROUNDS + ROUNDS / 10) * world_size);
        CHECK_EQUAL(((int *)common.base)[1], THREADS * ROUNDS / 100 * world_size);
        window_close(&common);
    }
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    in_threads(use_own_windows);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
    return test_finish();
}
