/* Every way to synchronise, and what each promises about waiting. */
/* ranks: 3 19 */
/* settings: HEARTH_CROSS_COPY=off */
#include "windows.h"

#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

static int left, right;

static void put(const struct window *w, const int *value, int rank, int cell)
{
    MPI_Put(value, 1, MPI_INT, rank, at(w, rank, cell * sizeof(int)), 1, MPI_INT, w->win);
}

static int get(const struct window *w, int rank, int cell)
{
    int value;
    MPI_Get(&value, 1, MPI_INT, rank, at(w, rank, cell * sizeof(int)), 1, MPI_INT, w->win);
    MPI_Win_flush(rank, w->win);
    return value;
}

static void clear(const struct window *w)
{
    MPI_Barrier(MPI_COMM_WORLD);
    memset(w->base, 0, world_size * sizeof(int));
    MPI_Barrier(MPI_COMM_WORLD);
}

/* With more than 16 ranks, targets share their queues. */
static void test_fence(const struct window *w)
{
    for (int round = 1; round <= 3; round++) {
        int value = 100 * round + world_rank;
        MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSTORE, w->win);
        for (int rank = 0; rank < world_size; rank++)
            put(w, &value, rank, world_rank);
        MPI_Put(&value, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, w->win);
        MPI_Win_fence(MPI_MODE_NOPUT | MPI_MODE_NOSUCCEED, w->win);
        for (int rank = 0; rank < world_size; rank++)
            CHECK_EQUAL(((int *)w->base)[rank], 100 * round + rank);
    }
}

static void test_post_and_start(const struct window *w)
{
    MPI_Group neighbours = group_of(2, (int[]){left, right});
    for (int round = 1; round <= 12; round++) {
        int value = 100 * round + world_rank, has_ended = 0, promise = 0;
        if (round % 3 == 0)
            MPI_Win_start(neighbours, 0, w->win);
        if (round % 3 == 1)
            promise = MPI_MODE_NOCHECK;
        MPI_Win_post(neighbours, promise | MPI_MODE_NOSTORE, w->win);
        if (promise) {
            MPI_Win_test(w->win, &has_ended);
            CHECK(!has_ended);
            MPI_Barrier(MPI_COMM_WORLD);
        }
        if (round % 3 != 0)
            MPI_Win_start(neighbours, promise, w->win);
        put(w, &value, right, 0);
        MPI_Win_complete(w->win);
        while (round % 2 && !has_ended)
            MPI_Win_test(w->win, &has_ended);
        if (!has_ended)
            MPI_Win_wait(w->win);
        CHECK_EQUAL(*(int *)w->base, 100 * round + left);
    }
    MPI_Group_free(&neighbours);
    MPI_Win_post(MPI_GROUP_EMPTY, MPI_MODE_NOPUT, w->win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, w->win);
    MPI_Win_complete(w->win);
    MPI_Win_wait(w->win);
}

/* Rank 1 calls no MPI function until rank 0 has been through two epochs on its memory. */
static void test_busy_target(const struct window *w)
{
    atomic_int *cells = (atomic_int *)w->base;
    int two = 2, old = -1;
    if (world_rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
        while (!get(w, 1, 2))
            continue;
        MPI_Fetch_and_op(&two, &old, MPI_INT, 1, at(w, 1, 0), MPI_SUM, w->win);
        MPI_Win_unlock(1, w->win);
        CHECK_EQUAL(old, 0);
        MPI_Win_lock(MPI_LOCK_SHARED, 1, MPI_MODE_NOCHECK, w->win);
        put(w, &two, 1, 1);
        MPI_Win_unlock(1, w->win);
    } else if (world_rank == 1) {
        atomic_store(&cells[2], 1);
        while (!atomic_load(&cells[1]))
            sched_yield();
        CHECK_EQUAL(atomic_load(&cells[0]), 2);
    }
}

/* The readers end only when the writer has got in, and do not pause for it. */
static void test_writer_gets_in(const struct window *w)
{
    int one = 1;
    if (world_rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, w->win);
        put(w, &one, 1, 0);
        MPI_Win_unlock(1, w->win);
    }
    for (int seen = 0; !seen;) {
        if (world_rank % 2)
            MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, w->win);
        else
            MPI_Win_lock_all(0, w->win);
        seen = get(w, 1, 0);
        sched_yield();
        if (world_rank % 2)
            MPI_Win_unlock(1, w->win);
        else
            MPI_Win_unlock_all(w->win);
    }
}

/* Rank 0 unlocks only after a send that needs rank 1, which by then waits for the lock. Rank 1's
 * loop on MPI_Win_sync must likewise let a second send through. */
static void test_waiting_moves_messages(const struct window *w)
{
    int one = 1, received[2] = {0};
    MPI_Request requests[2];
    if (world_rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, w->win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        MPI_Ssend(&one, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        put(w, &one, 2, 0);
        MPI_Win_unlock(2, w->win);
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Win_lock_all(MPI_MODE_NOCHECK, w->win);
        MPI_Ssend(&one, 1, MPI_INT, 1, 1, MPI_COMM_WORLD);
        put(w, &one, 1, 0);
        MPI_Win_unlock_all(w->win);
    } else if (world_rank == 1) {
        for (int tag = 0; tag < 2; tag++)
            MPI_Irecv(&received[tag], 1, MPI_INT, 0, tag, MPI_COMM_WORLD, &requests[tag]);
        MPI_Win_lock_all(0, w->win);
        CHECK_EQUAL(get(w, 2, 0), 1);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
        while (!atomic_load((atomic_int *)w->base))
            MPI_Win_sync(w->win);
        MPI_Win_unlock_all(w->win);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(received[0] == 1 && received[1] == 1);
    }
}

/* MPI_Win_lock_all must not sit on rank 0's lock while the holder of rank 2's wants that too. */
static void test_lock_all_gives_way(const struct window *w)
{
    int one = 1;
    if (world_rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 2, 0, w->win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        usleep(5000);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->win);
        put(w, &one, 0, 0);
        MPI_Win_unlock(0, w->win);
        MPI_Win_unlock(2, w->win);
    } else {
        MPI_Win_lock_all(0, w->win);
        CHECK_EQUAL(get(w, 0, 0), 1);
        MPI_Win_unlock_all(w->win);
    }
}

int main(void)
{
    test_start();
    left = (world_rank + world_size - 1) % world_size;
    right = (world_rank + 1) % world_size;
    void (*const tests[])(const struct window *) = {
        test_fence,          test_post_and_start,         test_busy_target,
        test_writer_gets_in, test_waiting_moves_messages, test_lock_all_gives_way};
    const enum kind kinds[] = {ALLOCATED, CREATED, DYNAMIC};
    for (int k = 0; k < LENGTH_OF(kinds); k++) {
        struct window w = window_open(kinds[k], world_size * (MPI_Aint)sizeof(int));
        for (int i = 0; i < LENGTH_OF(tests); i++) {
            tests[i](&w);
            clear(&w);
        }
        window_close(&w);
    }
    return test_finish();
}
