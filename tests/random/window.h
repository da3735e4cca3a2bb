/* A window, and a model of every member's part of it.
 *
 * Within an epoch each access gets a fresh range of its target, so that the outcome is certain.
 * Only those that MPI makes atomic, or that hold an exclusive lock, share a range. */
#ifndef RANDOM_WINDOW_H
#define RANDOM_WINDOW_H

#include "buffer.h"

enum epoch { FENCE, POST_START, LOCK_ALL, LOCKS, EPOCHS };

struct part {
    char *model;
    size_t bytes;
    size_t used;   /* in this epoch */
    MPI_Aint base; /* an address in a dynamic window, and otherwise 0 */
};

struct window {
    MPI_Win win;
    MPI_Comm comm;
    int size, rank; /* the rank is -1 outside the window's group */
    struct element element;
    int unit; /* of displacements */
    struct part *parts;
    char *memory;
    struct buffer *buffer; /* holds `memory`, unless MPI allocated that */
    bool is_dynamic;

    enum epoch epoch;
    bool *is_origin, *is_target; /* in this epoch */
    struct pending **unfinished; /* this rank's accesses whose buffers are in use */
    size_t unfinished_count;
};

enum { MOST_UNFINISHED = 64 };

/* Plans some accesses to one fresh range, and makes those that are this rank's. */
void access_some(struct window *window);
/* Checks and frees the buffers of accesses that a synchronisation has completed. */
void accesses_retire(struct window *window);
/* Collective, in a LOCKS epoch: all members race to increment a counter. */
void access_counter(struct window *window);

#endif
