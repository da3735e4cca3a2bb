/* The placements that `hearth sweep --auto` tries. */
#ifndef HEARTH_TOOL_SWEEP_CANDIDATES_H
#define HEARTH_TOOL_SWEEP_CANDIDATES_H

#include "tool/sweep/sweep.h"
#include "topo/machine.h"

/* Adds an axis with the sensible ways to run on this machine: ranks by threads, with and without
 * SMT, packed or spread, under each memory policy. It takes the place of a list for -n. Ways that
 * are impossible, or come to the same plan as another, are left out. Returns an error class. */
int candidates_add(struct sweep *sweep, const struct machine *whole, bool has_threads);

#endif
