/* A *team* is the model of a communicator. Every rank models every team, member or not. */
#ifndef RANDOM_TEAM_H
#define RANDOM_TEAM_H

#include "program.h"

struct team {
    MPI_Comm comm;
    int size, rank;    /* the rank is -1 outside the team */
    int *members;      /* their ranks in MPI_COMM_WORLD */
    bool is_shared;    /* with other strands, which rules out collectives and MPI_ANY_TAG */
    struct half *open; /* unmatched sends and receives, oldest first: see messages.c */
};

void teams_start(void);
void teams_finish(void);

struct team *team_draw(void);
struct team *team_draw_unshared(void);
/* Favours a few ranks, so that some pairs are busy even in a large job. */
int team_draw_rank(const struct team *team);

/* Starts the other half of each unmatched send and receive. */
void team_settle(struct team *team);

/* A word from one rank of MPI_COMM_WORLD to another, for which both may block. Other ranks, and the
 * sender, get their own `word` back. */
int pass_note(int from, int to, int word);

#endif
