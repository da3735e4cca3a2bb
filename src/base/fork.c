#include "base/fork.h"

#include "base/compiler.h"

static int depth; /* changes only in a new child, which has one thread */

/* Filled while the library is loaded. */
static pthread_mutex_t *guarded[48];
static size_t guarded_count;

void fork_guard(pthread_mutex_t *mutex)
{
    assert(guarded_count < LENGTH_OF(guarded));
    guarded[guarded_count++] = mutex;
}

static void unlock_from(size_t first, size_t count)
{
    for (size_t i = 0; i < count; i++)
        pthread_mutex_unlock(guarded[(first + i) % guarded_count]);
}

/* Blocks only while it holds none, so it does not matter in which order other threads nest them. */
static void lock_all(void)
{
    for (size_t first = 0, held; guarded_count; first = (first + held) % guarded_count) {
        pthread_mutex_lock(guarded[first]);
        for (held = 1; held < guarded_count; held++)
            if (pthread_mutex_trylock(guarded[(first + held) % guarded_count]) != 0)
                break;
        if (held == guarded_count)
            return;
        unlock_from(first, held);
    }
}

static void unlock_all(void)
{
    unlock_from(0, guarded_count);
}

static void enter_child(void)
{
    depth++;
    unlock_all();
}

void fork_watch(void)
{
    pthread_atfork(lock_all, unlock_all, enter_child);
}

int fork_depth(void)
{
    return depth;
}
