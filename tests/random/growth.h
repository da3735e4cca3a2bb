/* Whether a long-lived job's memory grows.
 *
 * The library keeps pools, which grow to the peak of their demand, so new programs can always add
 * to them. The job therefore repeats one *lap* of programs. After a warm-up it runs a *stretch* of
 * as many laps as it has run so far, and compares the memory before and after, at moments when the
 * programs hold none. A stretch that adds too much is followed by one twice as long: a pool then
 * adds less, and a leak twice as much. The check fails if the fourth stretch still adds too much.
 */
#ifndef RANDOM_GROWTH_H
#define RANDOM_GROWTH_H

#include "program.h"

/* Before any thread starts. */
void growth_prepare(void);
/* Collective over MPI_COMM_WORLD. Prints the figures of each stretch. */
void growth_check(double warm_up_seconds, void (*run_lap)(void));

#endif
