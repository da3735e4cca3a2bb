/* A rank may be a script that runs several MPI programs, one after the other. The ranks' first
 * programs are one job, their second programs another, and so on: each is a *turn*, with shared
 * memory and a door of its own. run->job is the latest, so that is the one the supervisor watches.
 */
#ifndef HEARTH_LAUNCH_RUN_TURNS_H
#define HEARTH_LAUNCH_RUN_TURNS_H

#include "launch/run/run.h"

struct turn {
    struct job *job;
    int door;         /* or -1 */
    int ranks_passed; /* that have gone on to the next */
    struct turn *next;
};

/* In the supervisor, before any rank starts. */
void turns_begin(struct run *run);

/* The first turn stays in the list, since the ranks' variables name it. Others leave it once every
 * rank has passed them. */
struct turn *turns_first(void);
struct turn *turn_of_rank(int rank);

/* Moves a rank on to its next turn, which the first to arrive creates. Returns an error class. */
int turns_advance(struct run *run, int rank);

#endif
