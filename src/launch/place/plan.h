/* Where each rank will run and take its memory from: requests, worked out on a machine. */
#ifndef HEARTH_LAUNCH_PLACE_PLAN_H
#define HEARTH_LAUNCH_PLACE_PLAN_H

#include "launch/place/load.h"
#include "launch/place/request.h"
#include "launch/text.h"

struct plan {
    /* From the caller. */
    struct machine machine;
    struct load load;               /* that of other jobs; plan_make adds this one's */
    int first_cpu;                  /* where a small job goes, other things being equal */
    struct memory_policy inherited; /* what reports show for ranks with no policy of their own */

    int size;
    struct id_set *cpus;          /* by rank; NULL if ranks are not bound */
    struct memory_policy *memory; /* by rank; NULL if they inherit the launcher's policy */
    struct threading *threads;    /* by rank */
    int *default_threads;         /* by rank: the OMP_NUM_THREADS to set, or 0 */
    bool is_even;                 /* the default has placed one program */
    struct strings warnings;
};

/* If not, machine_read_outline tells enough. */
bool plan_needs_whole_machine(const struct placement_request *requests, int count);

/* Takes a request for each program. Returns an error class. */
int plan_make(struct plan *plan, const struct placement_request *requests, int count);
void plan_free(struct plan *plan);

#define plan_warn(plan, ...) strings_append(&(plan)->warnings, text_format(__VA_ARGS__))

static inline const struct id_set *plan_cpus(const struct plan *plan, int rank)
{
    return plan->cpus ? &plan->cpus[rank] : &plan->machine.usable;
}

static inline const struct memory_policy *plan_memory(const struct plan *plan, int rank)
{
    return plan->memory && plan->memory[rank].mode != MEMORY_DEFAULT ? &plan->memory[rank]
                                                                     : &plan->inherited;
}

/* Tells the ranks of a new job what they need to know about the machine. */
void plan_write_to_job(const struct plan *plan, const struct placement_request *request,
                       struct job_header *header);

#endif
