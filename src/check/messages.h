/* Checking point-to-point messages.
 *
 * Every send is a rendezvous, so none is buffered, and each has a cursor in shared memory. The
 * sender hangs a *label* on the cursor, and the receiver reads it at the match. Messages thus match
 * exactly as they would unchecked, whatever the wildcards, probes and cancellations.
 *
 * A receive remembers its datatype only if that has gaps. So it is given a *stand-in*: a duplicate
 * that claims to have some, and that also carries the site of the call. */
#ifndef HEARTH_CHECK_MESSAGES_H
#define HEARTH_CHECK_MESSAGES_H

#include "check/digest.h"
#include "observe/finding.h"
#include "p2p/operation.h"

struct label {
    struct site site; /* has no `call` if the message is the library's own */
    struct digest data;
};

void messages_start_checking(void);

/* These are for the next messages that this thread sends for the program, in that order. The array
 * must stay until the next call, which may pass none. */
void messages_use_labels(const struct label *labels, int count);

/* A committed type with one reference, or NULL if none can be made. */
struct datatype *messages_make_stand_in(struct datatype *type, const struct site *site);

/* Whether the send behind an RTS is one that could have been buffered. */
bool messages_is_standard_send(const struct operation *send);

/* Once every rank has reached MPI_Finalize. */
void messages_check_none_is_left(void);

#endif
