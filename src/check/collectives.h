/* Checking that the members of a communicator agree about each collective.
 *
 * Ahead of the collective, the members allgather a *statement* of what they have called. Where
 * blocks differ from partner to partner, an alltoall of digests follows. Both run among the
 * communicator's nonblocking collectives, so all forms are held to one order, and a nonblocking one
 * queues behind its check. A communicator that spans jobs is passed over, as the other job may not
 * be checking. */
#ifndef HEARTH_CHECK_COLLECTIVES_H
#define HEARTH_CHECK_COLLECTIVES_H

#include "check/buffers.h"
#include "check/statement.h"
#include "coll/collective.h"

/* The datatypes of one side of a call: `one` for all blocks, unless there is a list. */
struct block_types {
    MPI_Datatype one;
    const MPI_Datatype *list;
};

/* What the description of a collective leaves out. */
struct collective_extras {
    const struct site *site;
    struct block_types send, receive;
};

/* With `blocks`, these return once all members have called. */
void collectives_check(const struct collective *call, const struct collective_extras *extras,
                       bool blocks);
/* For a call that moves none of the program's data, such as one that makes a communicator. */
void collectives_check_plain(struct comm *comm, const struct site *site, int root, bool blocks);
/* For a call on a window or a file. `terms` has, in words, what all must pass alike. */
void collectives_check_terms(struct comm *comm, const struct site *site, const char *terms,
                             bool blocks);

/* Collective. A duplicate on which to check such calls, or NULL if they are not checked. */
struct comm *collectives_make_comm(struct comm *comm);

/* Adds the buffers that a call reads and writes on this rank. */
void collectives_list_buffers(const struct collective *call, struct buffers *buffers);

#endif
