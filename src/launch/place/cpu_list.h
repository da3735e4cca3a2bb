/* MPICH's bindings by CPU number. `-bind-to user:0+2,1` gives rank 0 CPUs 0 and 2, and rank 1 CPU
 * 1;
 * `-bind-to rr` stands for the list of all usable CPUs. Further ranks start the list again. */
#ifndef HEARTH_LAUNCH_PLACE_CPU_LIST_H
#define HEARTH_LAUNCH_PLACE_CPU_LIST_H

#include "launch/place/plan.h"

/* `list` is what follows "user:", or NULL for rr. Sets plan->cpus, and returns an error class. */
int cpu_list_bind(struct plan *plan, const char *list);

#endif
