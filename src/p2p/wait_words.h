/* Putting a wait into words, for a hang report. */
#ifndef HEARTH_P2P_WAIT_WORDS_H
#define HEARTH_P2P_WAIT_WORDS_H

#include "observe/status.h"
#include "p2p/progress.h"

/* Fills in the kind, communicator, rank and tag of a wait for a request. */
struct wait wait_resolve(struct wait wait);

void wait_describe(const struct wait *wait, bool has_threads, struct wait_description *description);

/* As "MPI_Recv waits for a message from rank 0 with tag 3 on MPI_COMM_WORLD". */
struct wait_sentence {
    char text[320];
};
struct wait_sentence wait_sentence(const struct wait_description *description);

/* A poll does not say what it is for, so this gives the lane's oldest unmatched receive. */
void wait_describe_poll(int lane, bool has_threads, struct wait_description *description);

#endif
