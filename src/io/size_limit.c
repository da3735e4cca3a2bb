#include "io/size_limit.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

static _Atomic int64_t limit_bytes = INT64_MAX;

void size_limit_refresh(void)
{
    struct rlimit limit;
    bool is_limited = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < INT64_MAX;
    atomic_store_explicit(&limit_bytes, is_limited ? (int64_t)limit.rlim_cur : INT64_MAX,
                          memory_order_relaxed);
}

int64_t size_limit(void)
{
    return atomic_load_explicit(&limit_bytes, memory_order_relaxed);
}

static sigset_t only_the_signal(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGXFSZ);
    return set;
}

sigset_t size_limit_hold_signal(void)
{
    sigset_t held = only_the_signal(), mask;
    pthread_sigmask(SIG_BLOCK, &held, &mask);
    return mask;
}

void size_limit_drop_signal(const sigset_t *mask)
{
    int saved = errno;
    sigset_t held = only_the_signal();
    sigtimedwait(&held, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, mask, NULL);
    errno = saved;
}
