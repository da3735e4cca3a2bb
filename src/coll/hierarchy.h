/* How the members of a communicator are grouped by the hardware that they share.
 *
 * *Teams* nest: up to eight ranks of one L3, the L3, the NUMA node, the package, everyone. The last
 * to arrive in a team goes on to the team around it. Before that it computes those nodes of the
 * rank tree (see reduction.h) whose ranks all lie in the team but not in one of its parts. A node's
 * value replaces that of its last rank, so a node is a *merge* of two ranks' values.
 *
 *     L3s {0 1 2} and {3 4 5}:   the first merges 0>1, the second 4>5; everyone 2>3, 1>3, 3>5
 *
 * Any placement gives the same merges. A compact one has most of them done near their data. */
#ifndef HEARTH_COLL_HIERARCHY_H
#define HEARTH_COLL_HIERARCHY_H

#include "shm/segment.h"

enum { HIERARCHY_LEVELS = 5, HIERARCHY_FAN_IN = 8 };

struct merge {
    int left, right;
};

struct team {
    int level, leader; /* together these name the team; the leader is its lowest rank */
    int parts;         /* arrivals to expect: ranks, or teams of the level below */
    int merge_count;
    const struct merge *merges;
};

/* One rank's teams, smallest first, without those that have only one part. */
struct hierarchy {
    int team_count;
    struct team teams[HIERARCHY_LEVELS];
    struct merge *merges;
};

/* With NULL for `places`, everyone is in one team. */
void hierarchy_build(struct hierarchy *hierarchy, const struct place *places, int size, int rank);
void hierarchy_destroy(struct hierarchy *hierarchy);

#endif
