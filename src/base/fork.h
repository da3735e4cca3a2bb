/* A child that a rank forks has a copy of the rank's objects, but the very same shared memory. Its
 * exit handlers and destructors may free those objects and finalise, and that must leave the rank's
 * memory and its place in the job as they are. */
#ifndef HEARTH_BASE_FORK_H
#define HEARTH_BASE_FORK_H

#include <pthread.h>

/* Defines a static mutex that fork waits for, so that a child finds it free and its data whole,
 * whatever other threads were doing. Its holder must not wait for another rank or call the program.
 */
#define FORK_SAFE_MUTEX(name)                                                                      \
    static pthread_mutex_t name;                                                                   \
    __attribute__((constructor)) static void guard_##name(void)                                    \
    {                                                                                              \
        fork_guard(&(name));                                                                       \
    }                                                                                              \
    static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER

void fork_guard(pthread_mutex_t *mutex);

/* Call once, when the process becomes a rank. */
void fork_watch(void);

/* 0 in the rank, 1 in its forked children, and so on. */
int fork_depth(void);

#endif
