/* What a communicator consists of. Creating one takes collectives, and so is in comm/. */
#ifndef HEARTH_OBJECT_COMM_H
#define HEARTH_OBJECT_COMM_H

#include "object/group.h"

#include <mpi.h>

/* A *context* keeps a communicator's messages apart from all others, for ever:
 *
 *     | a number never used before: 59 bits | lane: 3 bits | traffic: 2 bits |
 *
 * One member picks it with context_new and tells the others. Communicators that share no member,
 * such as the parts of a split, may share a context. */
enum traffic {
    TRAFFIC_USER,
    TRAFFIC_COLLECTIVE,
    TRAFFIC_SETUP, /* agreements among some of the members, under the user's tags */
    TRAFFIC_PARTITIONED,
};

enum { CONTEXT_LANE_SHIFT = 2, CONTEXT_NUMBER_SHIFT = 5 };
/* Each process's lane 0 has these from the start. CONTEXT_BOOTSTRAP is for processes that share no
 * communicator yet. */
enum {
    CONTEXT_WORLD = 1 << CONTEXT_NUMBER_SHIFT,
    CONTEXT_SELF = 2 << CONTEXT_NUMBER_SHIFT,
    CONTEXT_BOOTSTRAP = 3 << CONTEXT_NUMBER_SHIFT,
};

uint64_t context_new(void);
/* From now on context_new deals contexts over all lanes, for the sake of concurrent threads. */
void context_use_all_lanes(void);

static inline int context_lane(uint64_t context)
{
    return (int)((context >> CONTEXT_LANE_SHIFT) % LANES);
}

/* State that a higher layer hangs on a communicator. It starts with this header. */
struct comm_extension {
    void (*destroy)(struct comm_extension *extension); /* runs with the communicator's end */
};

enum comm_extension_kind {
    COMM_COLLECTIVES,
    COMM_TOPOLOGY,
    COMM_SEND_BUFFER,
    COMM_CHECKS,
    COMM_MESSAGES,
    COMM_EXTENSIONS,
};

struct comm {
    struct object object;
    uint64_t context;
    int rank, size;      /* in the local group */
    int peer_count;      /* the ranks that a message may name */
    struct peer **peers; /* remote's members */
    struct group *group;
    struct group *remote;    /* the same as `group` in an intracommunicator */
    struct comm *local_comm; /* an intercommunicator's own side; otherwise NULL */
    struct session *session; /* its group's; NULL in the world model */
    struct attribute *attributes;
    struct info *hints;
    bool is_freed; /* by the program; operations that are under way may still hold it */
    struct comm_extension *extensions[COMM_EXTENSIONS];
    struct comm_extension unread_messages; /* that of COMM_MESSAGES, which needs no more */
    char name[MPI_MAX_OBJECT_NAME];
};

/* An intracommunicator with no error handler, as the library uses for itself. Retains the group. */
struct comm *comm_create(struct group *group, uint64_t context);
/* An intercommunicator. It takes two contexts: the second serves its `local_comm`. */
struct comm *comm_create_inter(struct group *local, struct group *remote, uint64_t context,
                               uint64_t local_context);
void comm_release(struct comm *comm);

static inline struct comm *comm_retain(struct comm *comm)
{
    object_retain(&comm->object);
    return comm;
}

static inline bool comm_is_inter(const struct comm *comm)
{
    return comm->local_comm != NULL;
}

/* MPI_COMM_WORLD and MPI_COMM_SELF, valid between these two calls. */
extern struct comm comm_world, comm_self;
void comm_open_predefined(void);
/* Runs the attributes' delete callbacks, MPI_COMM_SELF's first. Returns an error class. */
int comm_delete_predefined_attributes(void);
void comm_close_predefined(void);

#endif
