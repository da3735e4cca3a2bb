/* Rank files in Open MPI's form, where cores go by hwloc's logical numbers:
 *
 *     rank 0=localhost slot=0-1        cores 0 and 1
 *     rank 1=localhost slot=1:0,2      the first and third core of package 1
 *     rank 2=localhost cpus=4,12       these CPUs, by the OS's numbers
 */
#ifndef HEARTH_LAUNCH_PLACE_RANK_FILE_H
#define HEARTH_LAUNCH_PLACE_RANK_FILE_H

#include "launch/place/plan.h"

/* Sets plan->cpus, and plan->size if that is 0. Returns an error class. */
int rank_file_read(struct plan *plan, const struct placement_request *request);

#endif
