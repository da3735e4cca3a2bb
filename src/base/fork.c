#include "base/fork.h"

#include <pthread.h>

static int depth; /* changes only in a new child, which has one thread */

static void count_fork(void)
{
    depth++;
}

void fork_watch(void)
{
    pthread_atfork(NULL, NULL, count_fork);
}

int fork_depth(void)
{
    return depth;
}
