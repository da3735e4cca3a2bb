/* From the counters in a job's memory to the profile that docs/profiles.md describes. */
#ifndef HEARTH_TOOL_PROFILE_COLLECT_H
#define HEARTH_TOOL_PROFILE_COLLECT_H

#include "shm/job.h"
#include "tool/profile/document.h"
#include "topo/machine.h"

/* Adds to `document` what the ranks of a job that has ended have counted. */
void profile_collect(json_t *document, struct job *job, const struct machine *machine);

#endif
