/* A rank may be a script that runs several MPI programs, one after the other. The ranks' first
 * programs are one job, their second programs another, and so on: each is a *turn*, with shared
 * memory and a door of its own. run->job is the latest, and the one that the supervisor watches. */
#ifndef HEARTH_LAUNCH_RUN_TURNS_H
#define HEARTH_LAUNCH_RUN_TURNS_H

#include "launch/run/run.h"

struct run_turn {
    struct job *job;
    int door;         /* or -1 */
    int ranks_passed; /* that have gone on to the next */
    struct run_turn *next;
};

/* In the supervisor, before any rank starts. */
void turns_begin(struct launch_run *run);

/* The first turn stays in the list, since the ranks' variables name it. Others leave it once every
 * rank has passed them. */
struct run_turn *turns_first(void);
struct run_turn *turn_of_rank(int rank);

/* Moves a rank on to its next turn, which the first to arrive creates. Returns an error class. */
int turns_advance(struct launch_run *run, int rank);

#endif
