#include "io/lock.h"

#include "p2p/progress.h"

static void count_and_wake(_Atomic uint32_t *counter, const struct comm *comm)
{
    atomic_fetch_add_explicit(counter, 1, memory_order_release);
    group_wake(comm->group);
}

void file_lock_acquire(struct file_lock *lock, const struct comm *comm, bool exclusive)
{
    uint32_t ticket = atomic_fetch_add_explicit(&lock->drawn, 1, memory_order_relaxed);
    _Atomic uint32_t *turn = exclusive ? &lock->left : &lock->called;
    struct wait wait = wait_for(WAIT_LOCK, comm, MPI_ANY_SOURCE, MPI_ANY_TAG);
    /* Pairs with the release in count_and_wake. */
    while (atomic_load_explicit(turn, memory_order_acquire) != ticket)
        progress_wait(&wait);
    if (!exclusive)
        count_and_wake(&lock->called, comm);
}

void file_lock_release(struct file_lock *lock, const struct comm *comm, bool exclusive)
{
    if (exclusive)
        atomic_fetch_add_explicit(&lock->called, 1, memory_order_release);
    count_and_wake(&lock->left, comm);
}
