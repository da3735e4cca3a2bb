/* Where each rank will run and take its memory from: a request, worked out on a machine. */
#ifndef HEARTH_LAUNCH_PLACE_PLAN_H
#define HEARTH_LAUNCH_PLACE_PLAN_H

#include "launch/place/request.h"

struct plan {
    struct machine machine;
    int size;
    struct id_set *cpus;          /* by rank; NULL if ranks are not bound */
    struct memory_policy *memory; /* by rank; NULL if they inherit the launcher's policy */
};

/* If not, machine_read_nodes tells enough. */
bool plan_needs_whole_machine(const struct placement_request *request, int size);

/* Completes a plan that is all zeros but for its machine. A `size` of 0 lets the request and the
 * machine decide. Returns an error class. */
int plan_make(struct plan *plan, const struct placement_request *request, int size);
void plan_free(struct plan *plan);

static inline const struct id_set *plan_cpus(const struct plan *plan, int rank)
{
    return plan->cpus ? &plan->cpus[rank] : &plan->machine.usable;
}

/* Tells the ranks of a new job what they need to know about the machine. */
void plan_write_to_job(const struct plan *plan, const struct placement_request *request,
                       struct job_header *header);

#endif
