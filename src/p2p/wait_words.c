#include "p2p/wait_words.h"

#include "object/comm_title.h"
#include "observe/hooks.h"
#include "p2p/engine.h"
#include "p2p/unexpected.h"

#include <stdio.h>
#include <string.h>

enum { MOST_MESSAGES_COMPARED = 10000 };

struct wait wait_resolve(struct wait wait)
{
    if (!wait.request)
        return wait;
    wait.comm = object_find(wait.request->owner, OBJECT_COMM);
    if (wait.request->class->explain)
        wait.request->class->explain(wait.request, &wait);
    if (wait.request->class->is_operation) {
        const struct operation *operation = &wait.request->operation;
        wait.kind = operation->is_send ? WAIT_SEND : WAIT_RECEIVE;
        if (operation->stage == OPERATION_MATCHED)
            wait.kind = WAIT_TRANSFER;
        wait.rank = operation->rank;
        wait.tag = operation->tag;
    }
    return wait;
}

static void describe_peer(const struct wait *wait, struct wait_description *description)
{
    static const char *const relations[WAIT_EXTERNAL + 1] = {
        [WAIT_SEND] = "a receive by",
        [WAIT_RECEIVE] = "a message from",
        [WAIT_TRANSFER] = "the end of a transfer with",
        [WAIT_PARTITIONS] = "partitions from",
        [WAIT_PARTITIONS_TAKEN] = "its partitions to reach",
        [WAIT_COLLECTIVE] = "the part of",
        [WAIT_LOCK] = "the lock at",
        [WAIT_EPOCH] = "the epoch of",
    };
    const struct comm *comm = wait->comm;
    bool is_message = wait->kind == WAIT_RECEIVE || wait->kind == WAIT_SEND;
    description->is_collective = wait->kind == WAIT_COLLECTIVE;
    if (!relations[wait->kind] || (wait->rank < 0 && !is_message))
        return;
    snprintf(description->relation, sizeof description->relation, "%s", relations[wait->kind]);
    if (wait->rank < 0) {
        snprintf(description->peer, sizeof description->peer, "%s",
                 wait->kind == WAIT_SEND ? "each rank that it sent to" : "any rank");
        return;
    }
    const struct peer *peer =
        comm && wait->rank < comm->peer_count ? comm->peers[wait->rank] : NULL;
    int in_job = peer && peer->job == own_job ? peer_rank_in_job(peer) : STATUS_NOBODY;
    if (in_job != STATUS_NOBODY && in_job != wait->rank)
        snprintf(description->peer, sizeof description->peer, "rank %d (world rank %d)", wait->rank,
                 in_job);
    else
        snprintf(description->peer, sizeof description->peer, "rank %d%s", wait->rank,
                 peer && in_job == STATUS_NOBODY ? " (in another job)" : "");
    /* A lock's holder need not be the rank that it is at. */
    if (wait->kind == WAIT_LOCK && comm)
        description->wanted_lock = (struct lock_name){comm->context, wait->rank};
    else if (wait->kind != WAIT_TRANSFER)
        description->awaited = in_job;
}

/* A window has a communicator of the library's own, and only those have no error handler. */
static bool is_on_window(const struct wait *wait, const char *call)
{
    return !wait->comm->object.errhandler && (wait->kind == WAIT_LOCK || wait->kind == WAIT_EPOCH ||
                                              strncmp(call, "MPI_Win_", strlen("MPI_Win_")) == 0);
}

static void describe_place(const struct wait *wait, struct wait_description *description)
{
    description->tag = wait->tag;
    if (wait->comm)
        snprintf(
            description->where, sizeof description->where, " on %s",
            (is_on_window(wait, description->call) ? window_title : comm_title)(wait->comm).text);
}

struct wait_search {
    const struct wait *wait;
    struct lane *lane;
    struct wait_description *description;
};

/* How a waiting message differs from what the receive wants, if in one way only. */
static const char *sole_difference(const struct wait *wait,
                                   const struct unexpected_message *message)
{
    struct match_key key = message->unexpected.entry.key;
    bool same_tag = wait->tag == MPI_ANY_TAG || wait->tag == key.tag;
    bool same_sender = wait->rank < 0 || wait->comm->peers[wait->rank] == message->link->peer;
    if (context_traffic(key.context) != TRAFFIC_USER)
        return NULL;
    if (key.context != wait->comm->context)
        return same_tag && same_sender ? "communicator" : NULL;
    return same_tag == same_sender ? NULL : same_tag ? "source" : "tag";
}

static void find_near_miss(void *argument)
{
    const struct wait_search *search = argument;
    struct list *order = &search->lane->unexpected.order, *at = order->next;
    for (int n = 0; at != order && n < MOST_MESSAGES_COMPARED; n++, at = at->next) {
        const struct unexpected_message *message =
            CONTAINER_OF(at, struct unexpected_message, unexpected.entry.order);
        const char *difference = sole_difference(search->wait, message);
        if (difference) {
            snprintf(search->description->near_miss, sizeof search->description->near_miss,
                     "a message from rank %d with tag %d is waiting; only its %s differs",
                     message->unexpected.entry.key.source, message->unexpected.entry.key.tag,
                     difference);
            return;
        }
    }
}

static void describe_near_miss(const struct wait *wait, struct wait_description *description)
{
    unsigned open = atomic_load_explicit(&lanes_open, memory_order_relaxed);
    for (int lane = 0; lane < LANES && !*description->near_miss; lane++)
        if (open >> lane & 1)
            lane_run(&lanes[lane], find_near_miss,
                     &(struct wait_search){wait, &lanes[lane], description});
}

static void describe_caller(bool has_threads, struct wait_description *description)
{
    *description = (struct wait_description){.tag = MPI_ANY_TAG, .awaited = STATUS_NOBODY};
    snprintf(description->call, sizeof description->call, "%s",
             this_thread.call ? this_thread.call : "MPI");
    if (hooks.list_held_locks && !has_threads)
        hooks.list_held_locks(description);
    stack_capture(&description->stack);
}

/* With no budget at all, as under --check, every send waits by design. */
static void describe_budget(const struct wait *wait, struct wait_description *description)
{
    if (wait->request && wait->request->class->is_operation &&
        wait->request->operation.is_over_budget && settings.eager_budget > 0)
        snprintf(description->near_miss, sizeof description->near_miss,
                 "the receiver's unread messages have used up HEARTH_EAGER_BUDGET; receive sooner, "
                 "or raise it");
}

static void describe_aim(const struct wait *wait, struct wait_description *description)
{
    describe_peer(wait, description);
    describe_place(wait, description);
    if (wait->kind == WAIT_RECEIVE && wait->comm && wait->rank < wait->comm->peer_count)
        describe_near_miss(wait, description);
    if (wait->kind == WAIT_SEND)
        describe_budget(wait, description);
}

void wait_describe(const struct wait *wait, bool has_threads, struct wait_description *description)
{
    struct wait resolved = wait_resolve(*wait);
    describe_caller(has_threads, description);
    describe_aim(&resolved, description);
    if (hooks.post_suspicion)
        description->suspicion = hooks.post_suspicion(&resolved);
    if (hooks.remark_on_wait)
        snprintf(description->remark, sizeof description->remark, "%s",
                 hooks.remark_on_wait(&resolved, description->call));
}

struct wait_sentence wait_sentence(const struct wait_description *description)
{
    char aim[sizeof description->relation + sizeof description->peer + 8] = "", tag[24] = "";
    if (*description->peer)
        snprintf(aim, sizeof aim, " for %s %s", description->relation, description->peer);
    if (description->tag >= 0)
        snprintf(tag, sizeof tag, " with tag %d", description->tag);
    struct wait_sentence sentence;
    snprintf(sentence.text, sizeof sentence.text, "%s waits%s%s%s", description->call, aim, tag,
             description->where);
    return sentence;
}

struct oldest_receive {
    struct lane *lane;
    struct wait wait;
};

static void find_oldest_receive(void *argument)
{
    struct oldest_receive *oldest = argument;
    struct list *order = &oldest->lane->posted.order;
    for (struct list *at = order->next; at != order && !oldest->wait.request; at = at->next) {
        struct operation *receive = CONTAINER_OF(at, struct operation, posted.entry.order);
        if (context_traffic(receive->posted.entry.key.context) == TRAFFIC_USER)
            oldest->wait = wait_resolve(wait_for_request(request_of(receive)));
    }
}

void wait_describe_poll(int lane, bool has_threads, struct wait_description *description)
{
    struct oldest_receive oldest = {.lane = &lanes[lane]};
    describe_caller(has_threads, description);
    description->is_poll = true;
    /* Another thread could free the communicator of a receive that is not this one's. */
    if (!has_threads && atomic_load_explicit(&lanes_open, memory_order_acquire) >> lane & 1)
        lane_run(oldest.lane, find_oldest_receive, &oldest);
    if (oldest.wait.request)
        describe_aim(&oldest.wait, description);
    description->awaited = STATUS_NOBODY;
}
