/* Large sends between jobs that nobody will ever receive. Within a job the launcher reports such a
 * wait as a deadlock. Between jobs nothing would, so each end lets the send go: the receiver if it
 * is finalising, and the sender if the receiver has finalised. */
#ifndef HEARTH_P2P_FAREWELL_H
#define HEARTH_P2P_FAREWELL_H

#include "p2p/request.h"

/* Between these two the process posts no receive, and discards what other jobs offer it. */
void farewell_begin(void);
void farewell_end(void);

/* Completes the request if it is an unmatched send to a finalised process of another job. Returns
 * whether it is complete, for that or any reason. */
bool farewell_drop_if_futile(struct request *request);

#endif
