/* Choosing cores for the ranks of a profile, so that those that exchange the most lie closest.
 *
 * The cores are those that the profiled ranks were allowed, and each gets an equal share of the
 * ranks: only who sits where changes, and not how loaded a node is. Cores and ranks are halved
 * together, first between packages, then nodes, then L3 caches, and so on down. */
#ifndef HEARTH_TOOL_PROFILE_LAYOUT_H
#define HEARTH_TOOL_PROFILE_LAYOUT_H

#include "tool/profile/locality.h"
#include "tool/profile/partition.h"

struct core {
    int number, package;
    struct spot spot;
};

/* What a profile says. */
struct profile_survey {
    struct graph traffic; /* bytes, both ways together */
    struct spot *spots;   /* by rank */
    struct core *cores;   /* in the order of the topology */
    int core_count;
};

/* A range of the survey's cores. */
struct layout_seat {
    int first, count;
};

/* Completes a survey that is all zeros. Returns an error class; survey_free follows either way. */
int survey_read(struct profile_survey *survey, const char *path);
void survey_free(struct profile_survey *survey);

/* By rank; the caller frees them. */
struct layout_seat *layout_choose(const struct profile_survey *survey);

struct distances {
    int64_t bytes[LOCALITIES];
};

/* With NULL for `seats`, as the ranks ran. */
struct distances layout_distances(const struct profile_survey *survey,
                                  const struct layout_seat *seats);

#endif
