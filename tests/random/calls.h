/* The many ways to make one send or receive. */
#ifndef RANDOM_CALLS_H
#define RANDOM_CALLS_H

#include "pending.h"

enum mode { STANDARD, SYNCHRONOUS, BUFFERED, READY_MODE };

/* The other end, or for a receive its pattern. */
struct address {
    int rank, tag;
    MPI_Comm comm;
};

enum mode mode_draw(struct dice *dice); /* never READY_MODE */

/* These block, check the result and retire the operation. */
void call_send(struct pending *send, enum mode mode, struct address to);
void call_receive(struct pending *receive, struct address from);

/* These leave an active request, which is sometimes a persistent one. */
void call_start_send(struct pending *send, enum mode mode, struct address to);
void call_start_receive(struct pending *receive, struct address from);

void call_init_send(struct pending *send, enum mode mode, struct address to);
void call_init_receive(struct pending *receive, struct address from);

/* Blocks until there is a message. With `matched`, takes the message out of the queue. */
void call_probe(struct address from, MPI_Message *matched, MPI_Status *status);

#endif
