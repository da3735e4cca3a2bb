/* What /proc says of a process's threads, for deadlock detection. A `pid` is a number under this
 * process's /proc, or 0 for the caller. */
#ifndef HEARTH_BASE_PROCESS_THREADS_H
#define HEARTH_BASE_PROCESS_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* The caller's PID namespace, or 0 if there is no /proc to tell. */
uint64_t process_own_namespace(void);

/* The pid of the process that knows itself as `inner_pid` in that namespace, or -1. */
int process_find(uint64_t pid_namespace, int inner_pid);

struct thread_view {
    int id; /* as the thread itself knows it */
    char name[32];
    char state; /* as in process_stat.h */
    /* Asleep, with no timeout, where only another thread of its process can wake it: as an idle
     * OpenMP thread is, or one in pthread_join. */
    bool is_parked;
    uint64_t
        switches; /* if a thread is parked twice with the same number, it has not run between */
};

/* The threads that have not ended, from malloc. NULL if any of them cannot be looked at. */
struct thread_view *process_list_threads(int pid, int *count);

/* A term of a sum that changes if a thread comes or goes, or if a parked one runs. */
static inline uint64_t thread_view_hash(const struct thread_view *thread)
{
    uint64_t word = (uint64_t)thread->id << 32 ^ (thread->is_parked ? thread->switches : 0);
    word *= UINT64_C(0x9e3779b97f4a7c15);
    return word ^ word >> 29;
}

#endif
