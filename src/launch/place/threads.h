/* Fitting OpenMP's threads to the CPUs that a plan gives each rank. */
#ifndef HEARTH_LAUNCH_PLACE_THREADS_H
#define HEARTH_LAUNCH_PLACE_THREADS_H

#include "launch/place/plan.h"

/* Sets plan->default_threads, and warns where the user's own variables overload CPUs. */
void threads_fit(struct plan *plan);

#endif
