/* A thread that has waited for a while shows that in a *status block*, for the launcher to read.
 *
 * A *round* is one check of everything that could end the wait, followed by a nap. An *episode* is
 * a series of rounds with no wake-up between them. The thread only counts those. It describes the
 * wait when someone raises the job's `question`, so a healthy job never pays for that. */
#ifndef HEARTH_OBSERVE_STATUS_H
#define HEARTH_OBSERVE_STATUS_H

#include "base/process_threads.h"
#include "observe/stack.h"

enum { STATUS_LOCKS = 16, STATUS_NOBODY = -1, LOCK_AT_EVERY_RANK = -1 };

struct lock_name {
    uint64_t window; /* its context, or 0 for no lock */
    int32_t rank;
};

struct wait_description {
    char call[48];
    char relation[32]; /* to the peer, such as "a message from" */
    char peer[40];     /* such as "rank 3" or "any rank"; empty if there is none */
    int32_t tag;       /* negative if there is none */
    char where[144];   /* such as " on MPI_COMM_WORLD" */
    char near_miss[240];
    char remark[280];   /* on why it may be waiting */
    bool is_poll;       /* the call returns at once, and the rest describes a posted receive */
    bool is_collective; /* the peer is only the next that the algorithm needs */
    struct lock_name wanted_lock, held_locks[STATUS_LOCKS];
    int32_t held_lock_count;
    int32_t awaited;          /* the peer's rank in the job, or STATUS_NOBODY */
    shared_address suspicion; /* see finding.h; 0 if none */
    struct stack stack;
};

/* Written by its thread alone. A block is never freed, and stays as it is when its wait ends. */
struct wait_status {
    shared_address next;    /* of the same rank */
    uint64_t pid_namespace; /* in which `thread_id` and the rank's pid hold */
    /* The episode's number in the high half and its rounds in the low. If something outside the job
     * could end the wait, each round is an episode of its own. */
    _Atomic uint64_t progress;
    _Atomic int32_t thread_id;
    atomic_bool expects_threads; /* several may be in MPI at once */
    _Atomic uint32_t answered;   /* the question that `description` is for */
    struct wait_description description;
};

enum { STATUS_EPISODE_SHIFT = 32 };

static inline struct wait_status *status_at_address(struct job *job, shared_address address)
{
    return address ? job_at(job, address) : NULL;
}

static inline struct wait_status *status_first(struct job *job, int rank)
{
    /* Pairs with the release in create_status. */
    return status_at_address(
        job, atomic_load_explicit(&job->header->ranks[rank].statuses, memory_order_acquire));
}

static inline struct wait_status *status_next(struct job *job, const struct wait_status *status)
{
    return status_at_address(job, status->next);
}

/* The rank's pid as the caller's /proc has it, or -1. */
int status_find_process(const struct rank_record *rank, const struct wait_status *status);

/* Whether a thread that is not waiting in MPI can do nothing until one that is goes on. At any
 * thread level it could otherwise open a session of its own. */
bool status_is_bystander(const struct thread_view *thread, bool expects_threads);

#endif
