/* Runs the process whose clock is furthest behind. Processes on one CPU also take turns, as under
 * the kernel: until one yields, sleeps, or has had its slice. */
#pragma once

#include "host/process.h"

#define FOR_EVER (INT64_MAX / 2)

/* The time of the next event that is not the current process's. */
extern ticks horizon;

/* Gives the process one of the least busy CPUs that it may use. */
void scheduler_add(struct process *process, void *stack_top, void (*start)(void));
/* The launcher calls the first, which returns when a rank calls the second. */
void scheduler_run(void);
_Noreturn void scheduler_stop(void);
_Noreturn void scheduler_leave(void);

void scheduler_let_others_run(void);
/* That many of its calls do nothing, unless the process sleeps or yields first. */
extern int scheduler_switches_held;

/* Returns once no other process is more than `slack` behind. */
static inline void schedule(ticks slack)
{
    if (current->core.now > horizon + slack)
        scheduler_let_others_run();
}

void scheduler_yield(void);
/* Returns at that time, or at an earlier one that scheduler_wake gives. */
void scheduler_sleep_until(ticks time);
void scheduler_wake(struct process *process, ticks time);

/* Ends the simulation, and has the report say where each rank is. */
_Noreturn void scheduler_report_deadlock(void);
