#include "rma/spinlock.h"

void spinlock_take_contended(struct spinlock *lock)
{
    struct wait wait = brief_wait();
    while (!spinlock_try_if_free(lock))
        progress_wait(&wait);
}
