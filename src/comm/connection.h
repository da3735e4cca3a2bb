/* Which other jobs this process is *connected* to: those with a member in one of its communicators
 * that was never disconnected. Freeing a communicator leaves the connection, as the standard says.
 *
 * A launcher ends only its own job. So that nobody waits for ever on the dead, a thread watches the
 * connected jobs, and aborts this one when one of them fails. */
#ifndef HEARTH_COMM_CONNECTION_H
#define HEARTH_COMM_CONNECTION_H

#include "object/comm.h"

/* Counts a new communicator that reaches beyond this job. */
void connections_add(const struct comm *comm);

/* Collective: waits for the communicator's traffic, ends its connections and frees it. Returns an
 * error class. */
int connections_disconnect(struct comm *comm);

/* Whether a job that shares a communicator with this process has been seen to end. */
bool connections_saw_end_of(const struct job *job);

/* The exit status of a launcher that has ended; 0 if this process is not connected to its job. */
int connections_status_of_launcher(int pid);

#endif
