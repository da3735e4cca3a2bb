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

/* A `size` of 0 lets the request and the machine decide. hwloc is left alone unless the request
 * needs it, or the plan is `to_be_shown`. Returns an error class. */
int plan_make(struct plan *plan, const struct placement_request *request, int size,
              bool to_be_shown);
void plan_free(struct plan *plan);

static inline const struct id_set *plan_cpus(const struct plan *plan, int rank)
{
    return plan->cpus ? &plan->cpus[rank] : &plan->machine.usable;
}

/* Tells the ranks of a new job what they need to know about the machine. */
void plan_write_to_job(const struct plan *plan, const struct placement_request *request,
                       struct job_header *header);

#endif
