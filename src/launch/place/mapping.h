/* --map-by, --rank-by and --bind-to.
 *
 * The machine is cut into *units*: cores, or hardware threads. Each object that ranks are mapped by
 * is a *pile* of units, the fastest on top. Ranks are dealt round-robin over the piles, and each
 * takes the next unit of its pile, or the next PE units. A pile that is used up is passed over
 * until all are; then the deal starts again. With ppr, a pile gets all its ranks at once. A rank is
 * bound to the objects that hold its units.
 *
 *     -n 5 --map-by numa --bind-to core       numa 0: 0 2 4 .    numa 1: 1 3 . .
 *     the same with --rank-by fill            numa 0: 0 1 2 .    numa 1: 3 4 . .
 */
#ifndef HEARTH_LAUNCH_PLACE_MAPPING_H
#define HEARTH_LAUNCH_PLACE_MAPPING_H

#include "launch/place/plan.h"

/* How many ranks fit before any has to share a unit; at least 1. */
int mapping_capacity(const struct machine *machine, const struct placement_request *request);

/* Deals from `free_cpus` alone if they have room. Sets plan->cpus, unless the request names nothing
 * to bind to. Returns an error class. */
int mapping_make(struct plan *plan, const struct placement_request *request,
                 const struct id_set *free_cpus);

#endif
