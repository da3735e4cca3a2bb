/* In a call, every rank does one operation: on rank 0's memory, or on its neighbour's. */
#include "workload.h"

#include <stdlib.h>
#include <string.h>

#define HOLD_SECONDS 200e-6

static MPI_Win window;
static char *base;
static int operations;

static void clear_window(void)
{
    memset(base, 0, bytes);
    MPI_Barrier(WORLD);
}

static void allocate_window(void)
{
    MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, WORLD, &base, &window);
    clear_window();
}

static void allocate_and_lock(void)
{
    allocate_window();
    MPI_Win_lock_all(0, window);
}

/* On the program's own memory, which other ranks cannot map. */
static void create_and_lock(void)
{
    base = malloc(bytes);
    MPI_Win_create(base, bytes, 1, MPI_INFO_NULL, WORLD, &window);
    clear_window();
    MPI_Win_lock_all(0, window);
}

static void free_window(void)
{
    MPI_Win_free(&window);
}

/* Each operation has added 1 to the first double. */
static void check_total_and_free(void)
{
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        require(*(double *)base == (double)operations * ranks, "an update was lost");
        MPI_Win_unlock(0, window);
    }
    free_window();
}

static void unlock_and_check_total(void)
{
    MPI_Win_unlock_all(window);
    check_total_and_free();
}

static void locked_update(void)
{
    double value;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(&value, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window);
    MPI_Win_flush(0, window);
    value++;
    MPI_Put(&value, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window);
    MPI_Win_unlock(0, window);
    operations++;
}

static void fetch_and_op(void)
{
    MPI_Fetch_and_op(&(double){1}, in, MPI_DOUBLE, 0, 0, MPI_SUM, window);
    MPI_Win_flush(0, window);
    operations++;
}

static void accumulate(void)
{
    *(double *)out = 1;
    MPI_Accumulate(out, doubles, MPI_DOUBLE, 0, 0, doubles, MPI_DOUBLE, MPI_SUM, window);
    MPI_Win_flush(0, window);
    operations++;
}

/* The barrier lets rank 0 serve the others from inside MPI. */
static void served_fetch_and_op(void)
{
    fetch_and_op();
    MPI_Barrier(WORLD);
}

static void served_get(void)
{
    if (rank > 0)
        MPI_Get(in, bytes, MPI_BYTE, 0, 0, bytes, MPI_BYTE, window);
    MPI_Win_flush(0, window);
    MPI_Barrier(WORLD);
}

/* The others wait long enough to fall asleep. Only the time between the holders counts. */
static void long_locked_update(void)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    for (double end = MPI_Wtime() + HOLD_SECONDS; MPI_Wtime() < end;)
        continue;
    MPI_Accumulate(&(double){1}, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, MPI_SUM, window);
    MPI_Win_unlock(0, window);
    operations++;
    excluded_seconds = ranks * HOLD_SECONDS;
}

static void lock_all_after_exclusive(void)
{
    if (rank == 0)
        locked_update();
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, window);
    MPI_Win_unlock_all(window);
}

static void fenced_put(void)
{
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    MPI_Put(out, bytes, MPI_BYTE, (rank + 1) % ranks, 0, bytes, MPI_BYTE, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

static void check_put(void)
{
    expect_stamp(base, stamp_of((rank + ranks - 1) % ranks, 0));
}

static void allocate_and_free(void)
{
    MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, WORLD, &base, &window);
    free_window();
}

/* A KiB for each byte of the block. */
static void allocate_large_and_free(void)
{
    MPI_Win_allocate((MPI_Aint)bytes << 10, 1, MPI_INFO_NULL, WORLD, &base, &window);
    free_window();
}

const struct workload window_workloads[] = {
    {"win_lock", locked_update, .prepare = allocate_window, check_total_and_free, .is_slow = true},
    {"win_lock_long", long_locked_update, .prepare = allocate_window, check_total_and_free,
     .is_slow = true},
    {"win_lock_all", lock_all_after_exclusive, .prepare = allocate_window, free_window,
     .is_slow = true},
    {"win_fetch_op", fetch_and_op, .prepare = allocate_and_lock, unlock_and_check_total,
     .is_repeated = true},
    {"win_accumulate", accumulate, .prepare = allocate_and_lock, unlock_and_check_total,
     .is_slow = true},
    {"win_private_op", served_fetch_and_op, .prepare = create_and_lock, unlock_and_check_total,
     .is_slow = true},
    {"win_private_get", served_get, .prepare = create_and_lock, unlock_and_check_total,
     .is_slow = true},
    {"win_fence_put", fenced_put, check_put, allocate_window, free_window, .is_repeated = true},
    {"win_allocate", allocate_and_free, .is_slow = true},
    {"win_first_large", allocate_large_and_free, .is_cold = true},
    {0},
};
