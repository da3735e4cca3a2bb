/* How the members of a communicator are grouped by the hardware that they share.
 *
 * *Teams* nest: up to eight ranks of one L3, the L3, the NUMA node, the package, everyone. A rank's
 * teams, smallest first, are its *ancestor chain*. Its *domain* is those who share both its L3 and
 * its node.
 *
 * In a reduction, a team computes those nodes of the rank tree (see reduction.h) whose ranks all
 * lie in the team but not in one of its parts. A node's value replaces that of its last rank, so a
 * node is a *merge* of two ranks' values.
 *
 *     L3s {0 1 2} and {3 4 5}:   the first merges 0>1, the second 4>5; everyone 2>3, 1>3, 3>5
 *
 * Any placement gives the same merges. A compact one has most of them done near their data. A
 * scattered one would leave them all to the largest team, so there reductions use a second ancestor
 * chain, whose teams are 8, 64 and 512 consecutive ranks. */
#ifndef HEARTH_COLL_HIERARCHY_H
#define HEARTH_COLL_HIERARCHY_H

#include "shm/segment.h"

enum { HIERARCHY_LEVELS = 5, HIERARCHY_FAN_IN = 8, FEW_DOMAINS = 2 };

struct merge {
    int left, right;
};

struct team {
    int level, leader; /* together these name the team; the leader is its lowest rank */
    int size, index;   /* its ranks, and how many of them are below this one */
    int parts;         /* ranks, or teams of the level below */
    int merge_count;
    struct merge *merges;
};

/* Teams of only one part are left out. The last team is everyone. */
struct ancestors {
    int height;
    struct team teams[HIERARCHY_LEVELS];
};

struct domain {
    int size;
    const int *members;
};

enum { UPSTREAM_ROOT = -1 };

/* One rank's view. */
struct hierarchy {
    struct ancestors ancestors, reduction_ancestors;
    int domain_count, largest_domain;
    bool is_spread;         /* over several domains, with two or more ranks to each on average */
    struct domain *domains; /* by their lowest ranks */
    int *domain_numbers;    /* by rank */
    int *ranks_by_domain;   /* which the domains point into */
    struct domain domain;   /* this rank's */
    int index_in_domain;
    /* The other ranks, in the order to read from them: domain by domain from this rank's on, and in
     * each from this rank's index on. So each domain has one other as its reader at a time, and the
     * ranks of that one bring different lines into their cache, where the others find them. Each
     * brings its own a domain ahead, and at a moment of its own, while the others copy. */
    int *reading_order;
    int *gathering_order; /* for a rank that reads alone: simply domain by domain */
    /* A broadcast goes from its root to the leaders of the largest team's parts, and from each
     * leader to those of its own teams' parts. */
    int upstream;
    bool has_downstream;
};

/* With NULL for `places`, everyone is in one domain and one team, but reductions use small teams of
 * consecutive ranks. */
void hierarchy_build(struct hierarchy *hierarchy, const struct place *places, int size, int rank);
void hierarchy_destroy(struct hierarchy *hierarchy);

#endif
