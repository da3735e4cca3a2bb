/* What /proc/PID/stat says of a process or a thread. */
#ifndef HEARTH_BASE_PROCESS_STAT_H
#define HEARTH_BASE_PROCESS_STAT_H

#include <stdbool.h>

struct process_stat {
    char name[32];
    char state; /* R running, S asleep, D in I/O, T stopped, t stopped by a debugger, Z ended */
    int parent, thread_count;
    int cpu;           /* that it last ran on */
    long long started; /* in ticks since boot: tells it from a later process with its pid */
};

/* False if it cannot be read; errno is then ENOENT or ESRCH if it has gone.
 * A `thread_id` of 0 means the process. */
bool process_stat_read(int pid, int thread_id, struct process_stat *stat);

/* Whether a process that started at that time has ended; 0 stands for any time. Unlike
 * kill(pid, 0), this sees the end of a process that nobody has waited for yet. */
bool process_has_ended(int pid, long long started);

#endif
