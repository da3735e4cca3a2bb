#include "p2p/stall.h"

#include "base/error.h"
#include "base/settings.h"
#include "p2p/message.h"
#include "shm/heap.h"

#include <execinfo.h>
#include <stdio.h>
#include <unistd.h>

enum {
    NAPS_BEFORE_EPISODE = 2,
    ROUNDS_OF_LONE_DEADLOCK = 6,
    MOST_MESSAGES_COMPARED = 10000,
};

/* What a wait is for, whether it says so itself or through its request. */
struct target {
    enum wait_kind kind;
    const struct comm *comm;
    int rank, tag;
};

static struct target target_of(const struct wait *wait)
{
    const struct request *request = wait->request;
    if (!request)
        return (struct target){wait->kind, wait->comm, wait->rank, wait->tag};
    const struct comm *comm = object_find(request->owner, OBJECT_COMM);
    if (!request->class->is_operation)
        return (struct target){WAIT_REQUESTS, comm, MPI_ANY_SOURCE, MPI_ANY_TAG};
    const struct operation *operation = &request->operation;
    return (struct target){operation->is_send ? WAIT_SEND : WAIT_RECEIVE, comm, operation->rank,
                           operation->tag};
}

static void describe_peer(const struct target *target, struct wait_description *description)
{
    static const char *const relations[WAIT_EXTERNAL + 1] = {
        [WAIT_SEND] = "a receive by",      [WAIT_RECEIVE] = "a message from",
        [WAIT_COLLECTIVE] = "the part of", [WAIT_LOCK] = "the lock at",
        [WAIT_EPOCH] = "the epoch of",
    };
    const struct comm *comm = target->comm;
    if (!relations[target->kind] || (target->rank < 0 && target->kind != WAIT_RECEIVE))
        return;
    snprintf(description->relation, sizeof description->relation, "%s", relations[target->kind]);
    if (target->rank < 0) {
        snprintf(description->peer, sizeof description->peer, "any rank");
        return;
    }
    snprintf(description->peer, sizeof description->peer, "rank %d", target->rank);
    /* A lock's holder need not be the rank that it is at. */
    if (comm && target->rank < comm->peer_count && comm->peers[target->rank]->job == own_job &&
        target->kind != WAIT_LOCK)
        description->awaited = peer_rank_in_job(comm->peers[target->rank]);
    if (description->awaited != STATUS_NOBODY && description->awaited != target->rank)
        snprintf(description->peer, sizeof description->peer, "rank %d (world rank %d)",
                 target->rank, description->awaited);
}

static void describe_place(const struct target *target, struct wait_description *description)
{
    char tag[24] = "";
    if (target->tag >= 0)
        snprintf(tag, sizeof tag, " with tag %d", target->tag);
    if (!target->comm)
        snprintf(description->where, sizeof description->where, "%s", tag);
    else if (*target->comm->name)
        snprintf(description->where, sizeof description->where, "%s on %s", tag,
                 target->comm->name);
    else
        snprintf(description->where, sizeof description->where, "%s in a group of %d", tag,
                 target->comm->size);
}

struct search {
    const struct target *target;
    struct lane *lane;
    struct wait_description *description;
};

/* How a waiting message differs from what the receive wants, if in one way only. */
static const char *sole_difference(const struct target *target, const struct message *message)
{
    struct match_key key = message->unexpected.entry.key;
    bool same_tag = target->tag == MPI_ANY_TAG || target->tag == key.tag;
    bool same_sender = target->rank < 0 || target->comm->peers[target->rank] == message->link->peer;
    if (key.context % (1 << CONTEXT_LANE_SHIFT) != TRAFFIC_USER)
        return NULL;
    if (key.context != target->comm->context)
        return same_tag && same_sender ? "communicator" : NULL;
    return same_tag == same_sender ? NULL : same_tag ? "source" : "tag";
}

static void find_near_miss(void *argument)
{
    const struct search *search = argument;
    struct list *order = &search->lane->unexpected.order, *at = order->next;
    for (int n = 0; at != order && n < MOST_MESSAGES_COMPARED; n++, at = at->next) {
        const struct message *message = CONTAINER_OF(at, struct message, unexpected.entry.order);
        const char *difference = sole_difference(search->target, message);
        if (difference) {
            snprintf(search->description->near_miss, sizeof search->description->near_miss,
                     "a message from rank %d with tag %d is waiting; only its %s differs",
                     message->unexpected.entry.key.source, message->unexpected.entry.key.tag,
                     difference);
            return;
        }
    }
}

static void describe_near_miss(const struct target *target, struct wait_description *description)
{
    unsigned open = atomic_load_explicit(&lanes_open, memory_order_relaxed);
    for (int lane = 0; lane < LANES && !*description->near_miss; lane++)
        if (open >> lane & 1)
            lane_run(&lanes[lane], find_near_miss,
                     &(struct search){target, &lanes[lane], description});
}

static void describe(const struct wait *wait, struct wait_description *description)
{
    struct target target = target_of(wait);
    *description = (struct wait_description){.awaited = STATUS_NOBODY};
    snprintf(description->call, sizeof description->call, "%s",
             this_thread.call ? this_thread.call : "MPI");
    describe_peer(&target, description);
    describe_place(&target, description);
    if (target.kind == WAIT_RECEIVE && target.comm && target.rank < target.comm->peer_count)
        describe_near_miss(&target, description);
    void *frames[STATUS_FRAMES];
    description->frame_count = backtrace(frames, STATUS_FRAMES);
    for (int i = 0; i < description->frame_count; i++)
        description->frames[i] = (uintptr_t)frames[i];
}

static struct wait_status *create_status(void)
{
    shared_address address = heap_allocate_zeroed(own_job, sizeof(struct wait_status), NODE_ANY);
    struct wait_status *status = status_at_address(own_job, address);
    if (!status)
        return NULL;
    _Atomic shared_address *first = &own_peer->record->statuses;
    status->next = atomic_load_explicit(first, memory_order_relaxed);
    while (!atomic_compare_exchange_weak_explicit(first, &status->next, address,
                                                  memory_order_release, memory_order_relaxed))
        continue;
    return status;
}

static void count_round(struct wait_status *status, bool starts_episode, bool has_threads)
{
    uint64_t progress = atomic_load_explicit(&status->progress, memory_order_relaxed);
    if (starts_episode) {
        atomic_store_explicit(&status->thread_id, gettid(), memory_order_relaxed);
        progress = ((progress >> STATUS_EPISODE_SHIFT) + 1) << STATUS_EPISODE_SHIFT;
    }
    atomic_store_explicit(&status->other_threads_may_call, has_threads, memory_order_relaxed);
    atomic_store_explicit(&status->progress, progress + 1, memory_order_release);
}

/* With no launcher to notice, a lone thread that waits for itself says so. */
static _Noreturn void report_lone_deadlock(const struct wait *wait)
{
    struct wait_description is;
    describe(wait, &is);
    die("deadlock: %s waits%s%s%s%s%s, but this is the job's only rank; was mpiexec left out?",
        is.call, *is.peer ? " for " : "", is.relation, *is.peer ? " " : "", is.peer, is.where);
}

void stall_note(const struct wait *wait, bool is_external, bool has_threads)
{
    struct thread *self = thread_self();
    uint32_t naps = wait->waiter.naps;
    uint32_t question = atomic_load_explicit(&own_job->header->question, memory_order_relaxed);
    if (wait->kind == WAIT_BACKGROUND || (naps < NAPS_BEFORE_EPISODE && !question))
        return;
    if (!self->status && !(self->status = create_status()))
        return;
    if (question &&
        question != atomic_load_explicit(&self->status->answered, memory_order_relaxed)) {
        describe(wait, &self->status->description);
        atomic_store_explicit(&self->status->answered, question, memory_order_release);
    }
    is_external |= job_knows_others() || (wait->request && wait->request->class->is_external);
    if (naps >= NAPS_BEFORE_EPISODE)
        count_round(self->status, naps == NAPS_BEFORE_EPISODE || is_external, has_threads);
    bool is_alone = !own_job->header->launcher_pid && !has_threads && !is_external;
    if (is_alone && settings.detect_deadlock &&
        (uint32_t)atomic_load_explicit(&self->status->progress, memory_order_relaxed) >=
            ROUNDS_OF_LONE_DEADLOCK &&
        naps >= NAPS_BEFORE_EPISODE)
        report_lone_deadlock(wait);
}
