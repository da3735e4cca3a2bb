#include "base/cleanup.h"

#include "base/compiler.h"
#include "base/fork.h"

#include <pthread.h>

typedef void stop_function(void);

FORK_SAFE_MUTEX(lock);
static stop_function *waiting[32]; /* at most one for each module */
static size_t waiting_count;

void cleanup_add(stop_function *stop)
{
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < waiting_count && waiting[i] != stop)
        i++;
    assert(i < LENGTH_OF(waiting));
    if (i == waiting_count)
        waiting[waiting_count++] = stop;
    pthread_mutex_unlock(&lock);
}

static stop_function *take_latest(void)
{
    pthread_mutex_lock(&lock);
    stop_function *stop = waiting_count ? waiting[--waiting_count] : NULL;
    pthread_mutex_unlock(&lock);
    return stop;
}

void cleanup_run(void)
{
    for (stop_function *stop; (stop = take_latest());)
        stop();
}
