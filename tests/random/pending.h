/* This rank's operations that have started, with what each must have done when it completes. */
#ifndef RANDOM_PENDING_H
#define RANDOM_PENDING_H

#include "buffer.h"

/* A message, as the model knows it. */
struct message {
    int source, tag;
    struct amount amount;
    uint64_t key;
};

enum pending_state {
    UNMATCHED, /* waiting for it could deadlock */
    READY,     /* the steps so far are enough for it to complete */
    DECOY,     /* a receive that nothing matches; it ends by being cancelled */
    ABANDONED, /* its request was freed, so its buffer stays until the strand ends */
};

struct pending {
    MPI_Request request;
    enum pending_state state;
    struct label label;
    bool is_persistent;
    struct buffer *sent, *received;
    bool has_message; /* then the status must describe `message` */
    struct message message;
    void *arrays; /* arguments that must outlive the call */
};

struct pending *pending_new(struct buffer *sent, struct buffer *received);
/* Says which message a receive gets. */
void pending_expect(struct pending *pending, struct message message);

/* An operation ends in one of these three ways: it is over, and is checked and freed; it is waited
 * for now; or it is left for a later step. */
void pending_retire(struct pending *pending, const MPI_Status *status);
void pending_wait(struct pending *pending);
void pending_keep(struct pending *pending, enum pending_state state);

/* Checks the results of an operation that may be run again. */
void pending_check(struct pending *pending, const MPI_Status *status);
/* By a wait or by a loop of tests. */
void request_complete(MPI_Request *request, MPI_Status *status);
void expect_status(struct label label, const MPI_Status *status, struct message message,
                   MPI_Datatype type);
bool was_cancelled(const MPI_Status *status);

/* Collective. Completes everything. */
void pending_finish(void);

#endif
