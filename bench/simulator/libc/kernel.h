/* What the stand-ins for system calls share. */
#pragma once

#include "host/scheduler.h"

#include <errno.h>
#include <time.h>

static inline void enter_kernel(void)
{
    core_finish_all(&current->core);
    spend(fabric.hardware.system_call);
    schedule(0);
}

static inline int refuse(int error_number)
{
    errno = error_number;
    return -1;
}

/* A length of time, and a reading of any clock, in ticks. */
ticks time_span(const struct timespec *span);
ticks time_point(const struct timespec *point);

/* These have the arguments of their system calls. libnuma has the last three by name. */
long futex_call(uint32_t *word, int operation, uint32_t value, const struct timespec *timeout);
EXPORTED long simulated_mbind(void *start, size_t bytes, int mode, const uint64_t *nodes);
EXPORTED long simulated_set_mempolicy(int mode, const uint64_t *nodes);
EXPORTED long simulated_get_mempolicy(int *mode, uint64_t *nodes, unsigned long most_nodes,
                                      void *address, unsigned flags);

/* The rank with that pid, or NULL. */
struct process *process_with_pid(pid_t pid);
