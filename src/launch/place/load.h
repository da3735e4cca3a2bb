/* How many threads have been placed on each core, by this job or by others. */
#ifndef HEARTH_LAUNCH_PLACE_LOAD_H
#define HEARTH_LAUNCH_PLACE_LOAD_H

#include "topo/machine.h"

enum { MOST_LOAD = 8 }; /* more counts as this many */

struct load {
    uint8_t on_cpu[MAX_IDS]; /* a thread counts on every CPU of its core */
};

/* Puts each thread on the first of the least loaded cores that have some of `cpus`. */
void load_add(struct load *load, const struct machine *machine, const struct id_set *cpus,
              int threads);

/* The usable CPUs with no more than this load. */
struct id_set load_cpus_up_to(const struct load *load, const struct machine *machine, int most);

#endif
