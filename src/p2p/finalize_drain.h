/* Large sends between jobs that nobody will ever receive. Within a job the launcher reports such a
 * wait as a deadlock. Between jobs nothing would, so each end lets the send go: the receiver if it
 * is finalising, and the sender if the receiver has finalised. */
#ifndef HEARTH_P2P_FINALIZE_DRAIN_H
#define HEARTH_P2P_FINALIZE_DRAIN_H

#include "p2p/request.h"

/* Between these two the process posts no receive, and discards other jobs' RTS. */
void finalize_drain_begin(void);
void finalize_drain_end(void);

/* Lets the sender of an RTS go, once that has been taken as by a matched probe. */
struct message;
void finalize_drain_discard(struct message *message);

/* Completes the request if it is an unmatched send to a finalised process of another job. Returns
 * whether it is complete, for that or any reason. */
bool finalize_drain_drop_if_futile(struct request *request);

#endif
