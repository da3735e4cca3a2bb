/* The options that keep ranks to a part of the machine. */
#ifndef HEARTH_LAUNCH_PLACE_LIMIT_H
#define HEARTH_LAUNCH_PLACE_LIMIT_H

#include "launch/place/plan.h"

/* Narrows the plan's usable CPUs. Returns an error class. */
int limit_apply(struct plan *plan, const struct placement_request *request);

#endif
