/* Choosing cores for the ranks of a profile, so that those that exchange the most lie closest.
 *
 * A *seat* is the cores that a profiled rank was allowed. Ranks that shared cores of several L3s
 * divide those evenly. Ranks then change seats with others that have as many cores, so only who
 * sits where changes, and not how loaded a node is. Seats and ranks are halved together, first
 * between packages, then nodes, then L3 caches, and so on down. */
#ifndef HEARTH_TOOL_PROFILE_LAYOUT_H
#define HEARTH_TOOL_PROFILE_LAYOUT_H

#include "tool/profile/locality.h"
#include "tool/profile/partition.h"
#include "topo/id_set.h"

struct core {
    int number, package;
    struct spot spot;
};

/* What a profile says. */
struct profile_survey {
    struct graph traffic;   /* bytes, both ways together */
    struct spot *spots;     /* by rank */
    struct id_set *allowed; /* by rank: positions in `cores` */
    struct core *cores;     /* in the order of the topology */
    int core_count;
};

/* Completes a survey that is all zeros. Returns an error class; survey_free follows either way. */
int survey_read(struct profile_survey *survey, const char *path);
void survey_free(struct profile_survey *survey);

/* Seats by rank, as positions in survey->cores; the caller frees them. */
struct id_set *layout_choose(const struct profile_survey *survey);

struct distances {
    int64_t bytes[LOCALITIES];
};

/* With NULL for `seats`, as the ranks ran. */
struct distances layout_distances(const struct profile_survey *survey, const struct id_set *seats);

#endif
