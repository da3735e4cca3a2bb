/* A plan, for people and for scripts. */
#ifndef HEARTH_LAUNCH_PLACE_SHOW_H
#define HEARTH_LAUNCH_PLACE_SHOW_H

#include "launch/place/plan.h"

#include <stdio.h>

/* The topology, with the ranks on it. A plan of size 0 draws the machine alone. */
void plan_draw(const struct plan *plan, FILE *out);
/* A header, and a row for each rank. */
void plan_write_csv(const struct plan *plan, FILE *out);
/* A sentence for each rank. */
void plan_report(const struct plan *plan, FILE *out);

#endif
