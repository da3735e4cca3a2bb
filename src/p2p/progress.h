/* The progress loop. Every wait in the library is written as
 *
 *     struct wait wait = wait_for(WAIT_COLLECTIVE, comm, rank, tag);
 *     while (!condition)
 *         progress_wait(&wait);
 *
 * and whoever makes the condition true for another process then calls peer_wake or group_wake. */
#ifndef HEARTH_P2P_PROGRESS_H
#define HEARTH_P2P_PROGRESS_H

#include "base/list.h"
#include "object/comm.h"
#include "p2p/request.h"
#include "wait/wait.h"

/* What a wait is for, as a hang report would tell it. */
enum wait_kind {
    WAIT_SEND,
    WAIT_RECEIVE,
    WAIT_TRANSFER, /* of a message that has been matched */
    WAIT_PARTITIONS,
    WAIT_PARTITIONS_TAKEN,
    WAIT_REQUESTS,
    WAIT_COLLECTIVE,
    WAIT_LOCK,
    WAIT_EPOCH,
    WAIT_BACKGROUND, /* a thread of the library's own, with nothing to do */
    WAIT_EXTERNAL,   /* for something outside the job, which brings no wake-up */
};

struct wait {
    struct waiter waiter;
    enum wait_kind kind;
    const struct comm *comm; /* may be NULL */
    int rank, tag;           /* whom it waits for, or the wildcards */
    int lane;                /* the lane to poll first and most */
    /* For WAIT_REQUESTS: one request that is still active. */
    const struct request *request;
    bool ends_with_request; /* and with nothing else */
    /* For a wait that can park (parking.h): makes whatever would end it wake this thread, or none.
     */
    void (*watch)(struct wait *wait, struct thread *sleeper);
    bool has_slept;
};

static inline struct wait wait_for(enum wait_kind kind, const struct comm *comm, int rank, int tag)
{
    int lane = comm ? context_lane(comm->context) : 0;
    return (struct wait){.kind = kind, .comm = comm, .rank = rank, .tag = tag, .lane = lane};
}

static inline struct wait wait_for_request(const struct request *request)
{
    return (struct wait){.kind = WAIT_REQUESTS,
                         .rank = MPI_ANY_SOURCE,
                         .tag = MPI_ANY_TAG,
                         .lane = request_lane(request),
                         .request = request};
}

/* Advances all traffic; if there was none, spins, yields or naps a little. */
void progress_wait(struct wait *wait);

/* Advances all traffic once, for a call that returns to the program whatever it finds. When such
 * calls keep finding nothing and the core is wanted by others, it gives the core away. */
bool progress_poll(int lane);

/* The same, but it keeps the core. Both return true if anything happened. */
bool progress_advance(int lane);

/* Work of a higher layer that goes on whenever any thread waits or polls. */
enum task_result { TASK_IDLE, TASK_ADVANCED, TASK_FINISHED };

struct task {
    /* Never runs in two threads at once, nor within another task, and never waits. It may start
     * sends and receives, and add tasks. After TASK_FINISHED the loop does not touch the task
     * again, so `advance` may free it or complete the request that holds it. */
    enum task_result (*advance)(struct task *task);
    bool is_external;  /* waits for the kernel, which brings no wake-up */
    struct task *next; /* among the newly added */
    struct list in_loop;
};

/* Tasks run in the order that they were added. */
void progress_add_task(struct task *task);

/* For a task: the wait that it is being run from, or NULL if the caller only polls. */
const struct wait *progress_task_wait(void);

/* Call before starting a thread of the library's own that sends, receives or waits. */
void progress_expect_threads(void);

/* Whether that has been called, or the program may call from several threads at once. */
bool progress_has_threads(void);

/* The optional thread that makes progress while the program computes. It stops with the library.
 * Returns an error class. */
int progress_thread_start(void);

#endif
