/* The meeting that the tree algorithms are made of, for others to build on. */
#ifndef HEARTH_COLL_TREE_H
#define HEARTH_COLL_TREE_H

#include "coll/slots.h"

/* Counts this rank into its teams, on behalf of a reduction whose post has its note. The values of
 * `count` elements are merged on the way; the notes are compared even if that is 0. */
void tree_arrive(struct run *run, int64_t count);

/* Once everyone has arrived, gives the last rank's post, or a copy of it. If the ranks disagree
 * about the call's size, it also fails the run. Until then it gives NULL. */
const struct post *tree_await(struct run *run);

#endif
