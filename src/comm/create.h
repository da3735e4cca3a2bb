/* Making communicators out of others. Each call is collective and returns an error class. */
#ifndef HEARTH_COMM_CREATE_H
#define HEARTH_COMM_CREATE_H

#include "object/comm.h"

/* The same members under a new context, with no attributes, hints, topology or error handler: for
 * windows and files. Give it up with comm_release. */
int comm_duplicate_bare(struct comm *comm, struct comm **duplicate);

#endif
