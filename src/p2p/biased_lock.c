#include "p2p/biased_lock.h"

#include "base/error.h"
#include "base/futex.h"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIRST_STREAK = 64, LONGEST_STREAK = 16384 };
enum concurrency { THREADS_TAKE_TURNS, THREADS_CAN_BE_FENCED, THREADS_CANNOT_BE_FENCED };

static atomic_int concurrency;

static long membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0);
}

bool biased_lock_expect_threads(void)
{
    long commands = membarrier(MEMBARRIER_CMD_QUERY);
    bool can_fence = commands > 0 && (commands & MEMBARRIER_CMD_PRIVATE_EXPEDITED);
    atomic_store_explicit(&concurrency,
                          can_fence ? THREADS_CAN_BE_FENCED : THREADS_CANNOT_BE_FENCED,
                          memory_order_relaxed);
    return can_fence;
}

void biased_lock_drop_bias(struct biased_lock *lock)
{
    atomic_store_explicit(&lock->owner, NULL, memory_order_relaxed);
}

/* Registering can take milliseconds, so it waits until the first time that it is needed. */
static void fence_other_threads(void)
{
    if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0 &&
        (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) != 0 ||
         membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) != 0))
        die("membarrier stopped working after MPI_Init_thread; allow it, or deny it from the "
            "start");
}

static void await_owner(const struct thread *owner, int flag_index)
{
    while (atomic_load_explicit(&owner->holds_biased_lock[flag_index], memory_order_acquire))
        sched_yield();
}

static void revoke_bias(struct biased_lock *lock, int flag_index)
{
    struct thread *owner = atomic_load_explicit(&lock->owner, memory_order_relaxed);
    if (!owner || owner == this_thread.record) /* it was away only for a visitor */
        return;
    biased_lock_drop_bias(lock);
    if (atomic_load_explicit(&concurrency, memory_order_relaxed) == THREADS_CAN_BE_FENCED)
        fence_other_threads();
    await_owner(owner, flag_index);
    lock->streak_needed = min64(max64(FIRST_STREAK, 2 * lock->streak_needed), LONGEST_STREAK);
}

void biased_lock_take_slow(struct biased_lock *lock, int flag_index)
{
    futex_lock(&lock->word);
    revoke_bias(lock, flag_index);
}

bool biased_lock_try_slow(struct biased_lock *lock, int flag_index)
{
    if (!futex_try_lock(&lock->word))
        return false;
    revoke_bias(lock, flag_index);
    return true;
}

void biased_lock_release_slow(struct biased_lock *lock)
{
    struct thread *self = thread_self();
    lock->streak = lock->last_holder == self ? lock->streak + 1 : 0;
    lock->last_holder = self;
    if (lock->streak >= lock->streak_needed &&
        atomic_load_explicit(&concurrency, memory_order_relaxed) != THREADS_CANNOT_BE_FENCED)
        atomic_store_explicit(&lock->owner, self, memory_order_relaxed);
    futex_unlock(&lock->word);
}

bool biased_lock_borrow(struct biased_lock *lock, int flag_index, struct thread **owner)
{
    bool has_no_bias =
        atomic_load_explicit(&concurrency, memory_order_relaxed) == THREADS_CANNOT_BE_FENCED;
    if (!has_no_bias && membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) != 0)
        return false;
    futex_lock(&lock->word);
    *owner = atomic_load_explicit(&lock->owner, memory_order_relaxed);
    if (*owner) {
        biased_lock_drop_bias(lock);
        fence_other_threads();
        await_owner(*owner, flag_index);
    }
    return true;
}

void biased_lock_give_back(struct biased_lock *lock, struct thread *owner)
{
    /* Pairs with the acquire in biased_lock_try_fast. */
    atomic_store_explicit(&lock->owner, owner, memory_order_release);
    futex_unlock(&lock->word);
}
