/* The info keys that a communicator keeps. Others are ignored, as the standard allows. */
#ifndef HEARTH_COMM_HINTS_H
#define HEARTH_COMM_HINTS_H

#include "object/comm.h"

/* Changes the hints that `info` has. Either may be NULL. */
void hints_apply(struct comm *comm, const struct info *info);

/* A new info object with every hint and its value. */
struct info *hints_describe(const struct comm *comm);

#endif
