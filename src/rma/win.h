/* Windows.
 *
 * An *origin* acts on the memory of a *target*. That memory is *direct* if the origin can map
 * it: the origin's own, and whatever lies in a job's shared memory. All else is *remote*.
 *
 *     access.h --+-- direct:  loads, stores and atomics (direct.c, gate.h)
 *                +-- remote:  commands (remote.c) queue in a batch (batch.c), which is run by the
 *                             target (mailbox_origin.c, mailbox.c) or with system calls (command.c)
 *
 * Locks and epochs (epoch.h) are words in each member's shared record (member.h). */
#ifndef HEARTH_RMA_WIN_H
#define HEARTH_RMA_WIN_H

#include "object/comm.h"
#include "rma/member.h"
#include "rma/user_memory.h"

#include <pthread.h>

/* The origin's state for the whole window. */
enum epoch {
    EPOCH_NONE,
    EPOCH_FENCED,  /* after a fence; no operation has yet shown that this opened an epoch */
    EPOCH_LOCKS,   /* since MPI_Win_lock; the targets tell whether any lock is still held */
    EPOCH_STARTED, /* from MPI_Win_start to MPI_Win_complete */
    /* From here on, every target may be accessed. */
    EPOCH_FENCE_USED,
    EPOCH_LOCK_ALL,
};

/* The origin's state for one target. */
enum right {
    RIGHT_NONE,
    RIGHT_AWAITING_POST,
    /* From here on, the target may be accessed. */
    RIGHT_POSTED,
    /* From here on, it is locked. */
    RIGHT_UNCHECKED, /* with MPI_MODE_NOCHECK */
    RIGHT_SHARED,
    RIGHT_EXCLUSIVE,
};

struct win_target {
    /* Where this process has mapped the memory. 0 bytes if it is remote, or not mapped yet. */
    _Atomic(char *) direct;
    _Atomic int64_t direct_bytes;
    int64_t disp_unit;
    _Atomic(enum right) right;
    bool used_notices[NOTICES]; /* from this rank: see active.c */
    struct win_member *member;
    struct mailbox *mailbox; /* NULL if all of its memory is direct */
    uint64_t base; /* in the target's address space, or its shared address if it is direct */
    int64_t bytes;
};

static inline int64_t target_direct_bytes(const struct win_target *target)
{
    /* Pairs with the release in target_set_direct. */
    return atomic_load_explicit(&target->direct_bytes, memory_order_acquire);
}

static inline char *target_direct(const struct win_target *target)
{
    return atomic_load_explicit(&target->direct, memory_order_relaxed);
}

static inline void target_set_direct(struct win_target *target, char *memory)
{
    atomic_store_explicit(&target->direct, memory, memory_order_relaxed);
    atomic_store_explicit(&target->direct_bytes, target->bytes, memory_order_release);
}

/* The ranks that an epoch of post, start, complete and wait involves. */
struct partners {
    int *ranks;
    int count, room;
};

enum { BATCHES_PER_WINDOW = 16 };

struct win {
    struct object object;
    int rank, size;
    _Atomic(enum epoch) epoch;
    bool holds_all;         /* under MPI_Win_lock_all, unless with MPI_MODE_NOCHECK */
    bool is_oversubscribed; /* at any rank */
    struct win_member *own, *first;
    struct comm *comm; /* the window's own; it bears the window's name */

    shared_address *members; /* by rank, each in its own job; NULL if no target is remote */
    _Atomic(struct rma_batch *) batches[BATCHES_PER_WINDOW];

    struct partners started, posted;
    bool is_exposed;

    /* The predefined attributes point at these. */
    void *base;
    MPI_Aint bytes;
    int disp_unit, flavor, model;

    struct attribute *attributes;
    pthread_mutex_t mutex; /* for the hints and the attached regions */
    struct info *hints;
    int empty_regions;

    struct user_memory memory;   /* what this rank allocated for the program, if anything */
    shared_address own_address;  /* of `own` */
    struct mailbox *own_mailbox; /* NULL unless others need it */

    _Alignas(CACHE_LINE) struct win_target targets[];
};

struct win_request {
    int flavor; /* MPI_WIN_FLAVOR_... */
    void *base; /* for MPI_WIN_FLAVOR_CREATE */
    int64_t bytes, disp_unit;
    const struct info *info;
};

/* These are collective, and return an error class. Creation fails on all ranks or on none. */
int win_create(struct comm *comm, const struct win_request *request, struct win **made);
int win_free(struct win *win);

/* Releases all that belongs to this rank alone, also of a window that is half made. */
void win_destroy(struct win *win);

/* If `keyval` is MPI_WIN_BASE, _SIZE, _DISP_UNIT, _CREATE_FLAVOR or _MODEL, gives true, the value
 * as C sees it (the base itself; otherwise a pointer into the window) and as Fortran sees it. */
bool win_predefined_attribute(struct win *win, int keyval, void **for_c, intptr_t *for_fortran);

/* Maps the target's memory, unless it is remote or mapped already. Returns an error class. */
int win_map_target(struct win *win, int rank);

/* Describes the fault, and returns MPI_ERR_RANK. */
COLD int win_bad_rank(const struct win *win, int rank);

static inline bool win_has_rank(const struct win *win, int rank)
{
    return (unsigned)rank < (unsigned)win->size;
}

static inline struct peer *win_peer(const struct win *win, int rank)
{
    return win->comm->peers[rank];
}

#endif
