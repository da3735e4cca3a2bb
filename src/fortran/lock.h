#ifndef HEARTH_FORTRAN_LOCK_H
#define HEARTH_FORTRAN_LOCK_H

#include <pthread.h>

/* As FORK_SAFE_MUTEX in base/fork.h, which the bindings cannot link with. Its holder must take no
 * other lock, the library's included. */
#define BINDING_MUTEX(name)                                                                        \
    static pthread_mutex_t name;                                                                   \
    static void take_##name(void)                                                                  \
    {                                                                                              \
        pthread_mutex_lock(&(name));                                                               \
    }                                                                                              \
    static void release_##name(void)                                                               \
    {                                                                                              \
        pthread_mutex_unlock(&(name));                                                             \
    }                                                                                              \
    __attribute__((constructor)) static void guard_##name(void)                                    \
    {                                                                                              \
        pthread_atfork(take_##name, release_##name, release_##name);                               \
    }                                                                                              \
    static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER

#endif
