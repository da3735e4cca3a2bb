/* The meeting that the tree algorithms are made of, for others to build on. */
#ifndef HEARTH_COLL_TREE_H
#define HEARTH_COLL_TREE_H

#include "coll/slots.h"

/* For a reduction that has reserved room in this step: puts `count` elements of input there, and
 * counts this rank into its teams. The merges on the way compare the ranks' sizes, even if `count`
 * is 0. */
void tree_arrive(struct coll_run *run, const char *input, int64_t count);

/* Once everyone has arrived, gives the last rank's flag, or a copy of it. If the ranks disagree
 * about the call's size, it also fails the run. Until then it gives NULL. */
const struct flag_line *tree_await(struct coll_run *run);

#endif
