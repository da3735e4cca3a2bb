/* Requests of every kind. A *class* supplies what differs between them.
 *
 * Whoever carries the operation out fills in the outcome, calls request_complete, and never
 * touches the request again. So the program may free an active request at any time: its reference
 * passes to a list of orphans, which are released once they are complete. */
#ifndef HEARTH_P2P_REQUEST_H
#define HEARTH_P2P_REQUEST_H

#include "base/object.h"
#include "base/thread.h"
#include "p2p/operation.h"
#include "wait/wait.h"

#include <mpi.h>

/* What an MPI_Status says. */
struct outcome {
    int source, tag;
    int error;
    bool cancelled;
    int64_t bytes;
};

#define OUTCOME_EMPTY ((struct outcome){.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG})

enum request_state { REQUEST_INACTIVE, REQUEST_ACTIVE, REQUEST_COMPLETE };

struct wait;

/* Each function may be NULL. Those that return a value return an error class. A request may be
 * given a copy of its class (check/ledger.h), so do not tell classes apart by their addresses. */
struct request_class {
    /* Only persistent requests have it. The request is already active. */
    int (*start)(struct request *request);
    /* NULL makes MPI_Cancel an error. */
    int (*cancel)(struct request *request);
    /* Runs in the program's thread each time it is shown the completed request, and may change the
     * outcome. This is the place to describe outcome.error with fail(). */
    int (*report)(struct request *request);
    /* Releases what `state` holds, just before the request is recycled. */
    int (*destroy)(struct request *request);
    /* For a hang report: sets the wait's kind, rank and tag, or its request to a part of this. */
    void (*explain)(const struct request *request, struct wait *wait);
    bool
        has_task; /* `state` begins with a task, which is in the progress loop while it is active */
    bool is_external;         /* the program completes it, by means of its own */
    bool is_operation;        /* a single send or receive */
    bool is_plain;            /* an operation that needs none of these functions unless it fails */
    bool is_plain_persistent; /* likewise, but for `start` and `destroy` */
};

struct request {
    struct object object;
    _Atomic int state_now; /* enum request_state */
    uint32_t owner;        /* the index of the object whose error handler serves it */
    const struct request_class *class;
    _Atomic(struct thread *) sleeper; /* that is parked until it completes */
    struct outcome outcome;
    struct request *next;       /* among spares or orphans */
    struct operation operation; /* if the class is_operation */
    void *state;                /* the class's own */
};

static_assert(offsetof(struct request, operation.posted) + sizeof(struct posted_entry) <=
                  (size_t)3 * CACHE_LINE,
              "a posted receive touches only three lines");

/* See request_pool.c. */
enum { MOST_SPARE_REQUESTS = 160 };
void request_refill_spares(struct thread *thread);
void request_shed_spares(struct thread *thread);

/* The thread has a spare. The outcome is left for whoever completes the request to fill in. */
static inline struct request *request_take_spare(struct thread *thread,
                                                 const struct request_class *class, uint32_t owner)
{
    struct request *request = thread->spare_requests;
    thread->spare_requests = request->next;
    thread->spare_request_count--;
    request->object.kind = OBJECT_REQUEST;
    request->class = class;
    request->owner = owner;
    atomic_store_explicit(&request->state_now, REQUEST_ACTIVE, memory_order_relaxed);
    return request;
}

/* An active request with an empty outcome. `owner` may be NULL. */
static inline struct request *request_create(const struct request_class *class,
                                             const struct object *owner)
{
    struct thread *thread = thread_self();
    if (unlikely(!thread->spare_requests))
        request_refill_spares(thread);
    struct request *request = request_take_spare(thread, class, owner ? owner->index : 0);
    request->outcome = OUTCOME_EMPTY;
    return request;
}

/* The same, but inactive until request_start. */
struct request *request_create_persistent(const struct request_class *class,
                                          const struct object *owner, void *state);

/* One shared, complete request with an empty outcome, for operations that finish at once. */
extern struct request request_already_complete HIDDEN;

static inline enum request_state request_state(const struct request *request)
{
    /* Pairs with the release in request_complete. */
    return atomic_load_explicit(&request->state_now, memory_order_acquire);
}

static inline bool request_is_complete(const struct request *request)
{
    return request_state(request) == REQUEST_COMPLETE;
}

/* Outside the progress loop, follow it with peer_wake(own_peer): another thread may be waiting. */
static inline void request_complete(struct request *request)
{
    /* A thread that parks at this very moment is missed, and finds out after its first nap. */
    struct thread *sleeper = atomic_load_explicit(&request->sleeper, memory_order_relaxed);
    atomic_store_explicit(&request->state_now, REQUEST_COMPLETE, memory_order_release);
    if (unlikely(sleeper))
        thread_wake(sleeper);
}

static inline void request_set_sleeper(struct request *request, struct thread *sleeper)
{
    atomic_store_explicit(&request->sleeper, sleeper, memory_order_relaxed);
}

/* These return an error class. */
int request_start(struct request *request);
int request_cancel(struct request *request);

/* Blocks until the request is no longer active. */
void request_wait(struct request *request);

/* Gives a complete request's outcome, if `outcome` is not NULL, and returns its error. */
int request_report(struct request *request, struct outcome *outcome);

/* request_report; then a persistent request becomes inactive, and any other is released and
 * *request set to NULL. */
int request_finish(struct request **request, struct outcome *outcome);

/* request_wait and request_finish, for a request that is not persistent. */
int request_await(struct request *request, struct outcome *outcome);

/* Puts a request with no `destroy` left to run among the calling thread's spares. */
static inline void request_recycle(struct request *request)
{
    struct thread *thread = thread_self();
    request->object.kind = OBJECT_NONE;
    request->next = thread->spare_requests;
    thread->spare_requests = request;
    if (unlikely(++thread->spare_request_count > MOST_SPARE_REQUESTS))
        request_shed_spares(thread);
}

static inline bool request_is_orphan(const struct request *request)
{
    return atomic_load_explicit(&request->object.references, memory_order_relaxed) == 0;
}

/* True if request_finish would only copy the outcome of this complete request and recycle it. */
static inline bool request_is_plain(const struct request *request)
{
    return request->class->is_plain && !request->outcome.error && !request_is_orphan(request);
}

/* For a complete request that is persistent and has nothing to report but its outcome: does what
 * request_finish would. Otherwise returns false. */
static inline bool request_finish_if_plain_persistent(struct request *request)
{
    if (!request->class->is_plain_persistent || request->outcome.error ||
        request_is_orphan(request))
        return false;
    atomic_store_explicit(&request->state_now, REQUEST_INACTIVE, memory_order_relaxed);
    return true;
}

/* Gives up the caller's reference, whether or not the request is still active. */
int request_free(struct request *request);

/* The lane that is most likely to complete the request. */
static inline int request_lane(const struct request *request)
{
    return request->class->is_operation ? request->operation.lane : 0;
}

/* Releases the orphans that are complete. Returns the first error of a class's `destroy`. */
int request_reap_orphans(void);

/* Waits for the orphans that other processes depend on: those that have been matched, sends to
 * running processes of other jobs, and with `unmatched_sends` those to this job's as well. */
void request_drain_orphans(bool unmatched_sends);
/* Waits for every orphan of one communicator. */
void request_drain_orphans_of(const struct object *owner);

#endif
