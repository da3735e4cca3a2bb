/* What the collectives share: running one a few times, in one of its three forms. */
#ifndef RANDOM_COLLECTIVE_H
#define RANDOM_COLLECTIVE_H

#include "pending.h"
#include "team.h"

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };

struct collective {
    const struct team *team;
    enum form form;
    size_t rounds;
    int root;
    bool in_place;
    uint64_t key;
    struct pending *pending;
    /* Fills the buffers and their images for one round. */
    void (*load)(struct collective *collective, uint64_t key);
    void (*call)(struct collective *collective);
};

/* Makes the call in the collective's form; the arguments end before the communicator. */
#define CALL_IN_FORM(collective, blocking, nonblocking, ...)                                       \
    ((collective)->form == BLOCKING ? blocking(__VA_ARGS__, (collective)->team->comm)              \
     : (collective)->form == NONBLOCKING                                                           \
         ? nonblocking(__VA_ARGS__, (collective)->team->comm, &(collective)->pending->request)     \
         : blocking##_init(__VA_ARGS__, (collective)->team->comm, MPI_INFO_NULL,                   \
                           &(collective)->pending->request))

struct collective collective_draw(void);
/* The last round may be left pending. */
void collective_run(struct collective *collective);

#endif
