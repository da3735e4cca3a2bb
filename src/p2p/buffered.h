/* Buffered sends, and the buffers that a program attaches for them. */
#ifndef HEARTH_P2P_BUFFERED_H
#define HEARTH_P2P_BUFFERED_H

#include "p2p/p2p.h"

/* A buffer hangs in a *holder*: this one, or the place for it in a communicator or a session.
 * Destroying the extension waits for its messages to leave. */
extern struct comm_extension *buffered_process_holder;

/* These return an error class. `memory` may be MPI_BUFFER_AUTOMATIC. */
int buffered_attach(struct comm_extension **holder, void *memory, int64_t bytes);
int buffered_detach(struct comm_extension **holder, void **memory, int64_t *bytes);
/* Uses the communicator's buffer, or else its session's, or else the process's. */
int buffered_send(const struct payload *payload, const struct route *route);

/* Completes when the messages that are now in the buffer have left. */
struct request *buffered_start_flush(struct comm_extension **holder, const struct object *owner);

/* Detaches the communicator's buffer, if it has one. */
void buffered_detach_all(struct comm *comm);

#endif
