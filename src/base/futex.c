#include "base/futex.h"

#include "base/clock.h"
#include "base/compiler.h"
#include "base/relax.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { UNLOCKED, LOCKED, LOCKED_WITH_SLEEPERS };
enum { SPIN_TIME = 2 * MICROSECOND, LONGEST_BACK_OFF = 2 * MICROSECOND };

void futex_wait(_Atomic uint32_t *word, uint32_t expected, int64_t nanoseconds)
{
    struct timespec timeout = {nanoseconds / SECOND, nanoseconds % SECOND};
    int saved = errno; /* a timeout is no error of the program's */
    syscall(SYS_futex, word, FUTEX_WAIT, expected, &timeout, NULL, 0);
    errno = saved;
}

static void wake(_Atomic uint32_t *word, int sleepers)
{
    syscall(SYS_futex, word, FUTEX_WAKE, sleepers, NULL, NULL, 0);
}

void futex_wake_all(_Atomic uint32_t *word)
{
    wake(word, INT32_MAX);
}

bool futex_try_lock(_Atomic uint32_t *word)
{
    uint32_t seen = atomic_load_explicit(word, memory_order_relaxed);
    return seen == UNLOCKED && atomic_compare_exchange_strong_explicit(
                                   word, &seen, LOCKED, memory_order_acquire, memory_order_relaxed);
}

/* Waiters look ever more seldom, or a crowd of them would keep the line from the holder. */
static bool spin_for_lock(_Atomic uint32_t *word, int64_t nanoseconds)
{
    for (int left = relaxes_in(nanoseconds), pause = 1; left > 0; left -= pause) {
        pause = (int)min64(2 * pause, relaxes_in(LONGEST_BACK_OFF));
        for (int i = 0; i < pause; i++)
            cpu_relax();
        if (futex_try_lock(word))
            return true;
    }
    return false;
}

void futex_lock(_Atomic uint32_t *word)
{
    futex_lock_after_spin(word, SPIN_TIME);
}

void futex_lock_after_spin(_Atomic uint32_t *word, int64_t nanoseconds)
{
    seam_lock(word);
    if (likely(futex_try_lock(word)) || spin_for_lock(word, nanoseconds))
        return;
    while (atomic_exchange_explicit(word, LOCKED_WITH_SLEEPERS, memory_order_acquire) != UNLOCKED)
        futex_wait(word, LOCKED_WITH_SLEEPERS, SECOND);
}

void futex_unlock(_Atomic uint32_t *word)
{
    if (atomic_exchange_explicit(word, UNLOCKED, memory_order_release) == LOCKED_WITH_SLEEPERS)
        wake(word, 1);
}
