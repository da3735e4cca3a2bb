/* Bindings by list. MPICH's `-bind-to user:0+2,1` gives rank 0 CPUs 0 and 2, and rank 1 CPU 1, and
 * `-bind-to rr` stands for the list of all usable CPUs. Open MPI's `--map-by pe-list=4,0:ordered`
 * does the same with logical cores. Further ranks start the list again. */
#ifndef HEARTH_LAUNCH_PLACE_CPU_LIST_H
#define HEARTH_LAUNCH_PLACE_CPU_LIST_H

#include "launch/place/plan.h"

/* Reads a list such as "4-6,0" in its own order, up to a colon. Returns how many numbers it has, or
 * 0 if it is faulty or too long. */
int cpu_list_read(const char *text, int ids[MAX_IDS]);

/* `list` is what follows "user:", or NULL for rr. Sets plan->cpus, and returns an error class. */
int cpu_list_bind(struct plan *plan, const char *list);
/* Sets plan->cpus from the request's core_list. */
void cpu_list_bind_cores(struct plan *plan, const struct placement_request *request);

#endif
