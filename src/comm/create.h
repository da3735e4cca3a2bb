/* Making communicators out of others, and freeing them.
 *
 * Each call is collective and returns an error class. A caller that is not a member of the result
 * gets NULL. The result has its parent's error handler. Creation takes one or two small collectives
 * and no search, because any one member can pick a context that was never used. */
#ifndef HEARTH_COMM_CREATE_H
#define HEARTH_COMM_CREATE_H

#include "object/comm.h"

struct request;

/* The same members under a new context, with no attributes, hints, topology or error handler: for
 * windows and files. Give it up with comm_release. */
int comm_duplicate_bare(struct comm *comm, struct comm **duplicate);

/* These copy the attributes and the topology too. */
int comm_duplicate(struct comm *comm, struct comm **duplicate);
int comm_start_duplicate(struct comm *comm, struct comm **duplicate, struct request **request);

/* `color` is not negative, or is MPI_UNDEFINED. */
int comm_split(struct comm *comm, int color, int key, struct comm **part);

/* `group` is part of comm's own group. All members of `comm` call the first, and only those of
 * `group` the second. */
int comm_subset(struct comm *comm, struct group *group, struct comm **subset);
int comm_subset_among(struct comm *comm, struct group *group, int tag, struct comm **subset);

int comm_from_group(struct group *group, const char *string_tag, struct errhandler *errhandler,
                    struct comm **comm);

/* The last step in making a communicator for the program. Passes NULL through. */
struct comm *comm_adopt(struct comm *comm, const struct comm *parent);

/* Gives up the program's reference, unless an attribute's callback fails. Not collective. */
int comm_free(struct comm *comm);

#endif
