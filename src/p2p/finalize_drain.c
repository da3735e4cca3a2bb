#include "p2p/finalize_drain.h"

#include "p2p/rendezvous.h"
#include "p2p/unexpected.h"

static _Atomic enum { ABSENT, DISCARDING, LEAVING } task_state;

struct drain_search {
    struct lane *lane;
    struct unexpected_message *found;
};

static void take_foreign_rts(void *argument)
{
    struct drain_search *search = argument;
    struct match_queue *unexpected = &search->lane->unexpected;
    for (struct list *at = unexpected->order.next; at != &unexpected->order; at = at->next) {
        struct unexpected_message *message =
            CONTAINER_OF(at, struct unexpected_message, unexpected.entry.order);
        if (message->kind == PACKET_RTS && message->link->peer->job != own_job &&
            rendezvous_secure(message->link, &message->rts)) {
            match_remove(unexpected, &message->unexpected.entry);
            search->found = message;
            return;
        }
    }
}

/* A receive with no room completes the send, and moves nothing. */
void finalize_drain_discard(struct message *message)
{
    request_recycle(p2p_start_matched_receive(&(struct payload){0}, message));
}

static bool discard_rts(struct lane *lane)
{
    struct drain_search search = {lane, NULL};
    lane_run(lane, take_foreign_rts, &search);
    if (!search.found)
        return false;
    finalize_drain_discard(message_adopt(search.found, NULL));
    return true;
}

static enum task_result discard_all_rts(struct task *task)
{
    (void)task;
    if (atomic_load_explicit(&task_state, memory_order_relaxed) == LEAVING) {
        atomic_store_explicit(&task_state, ABSENT, memory_order_relaxed);
        return TASK_FINISHED;
    }
    bool has_discarded = false;
    for (unsigned open = atomic_load_explicit(&lanes_open, memory_order_acquire); open;
         open &= open - 1)
        has_discarded |= discard_rts(&lanes[__builtin_ctz(open)]);
    return has_discarded ? TASK_ADVANCED : TASK_IDLE;
}

void finalize_drain_begin(void)
{
    static struct task task = {.advance = discard_all_rts};
    if (!job_knows_others())
        return;
    atomic_store_explicit(&task_state, DISCARDING, memory_order_relaxed);
    progress_add_task(&task);
}

void finalize_drain_end(void)
{
    if (atomic_load_explicit(&task_state, memory_order_relaxed) == ABSENT)
        return;
    atomic_store_explicit(&task_state, LEAVING, memory_order_relaxed);
    struct wait wait = wait_for(WAIT_EXTERNAL, NULL, MPI_ANY_SOURCE, MPI_ANY_TAG);
    while (atomic_load_explicit(&task_state, memory_order_relaxed) != ABSENT)
        progress_wait(&wait);
}

static bool is_futile(const struct operation *operation)
{
    if (operation->stage != OPERATION_AWAITS_CTS)
        return false;
    const struct peer *receiver = operation->transfer.link->peer;
    return receiver->job != own_job &&
           atomic_load_explicit(&receiver->record->state, memory_order_relaxed) == RANK_FINALIZED;
}

static void withdraw_if_futile(void *argument)
{
    struct request *request = argument;
    struct operation *send = &request->operation;
    if (!request_is_complete(request) && is_futile(send) &&
        rendezvous_withdraw(&lanes[send->lane], send))
        operation_complete(send);
}

bool finalize_drain_drop_if_futile(struct request *request)
{
    if (!request_is_complete(request) && request->class->is_operation)
        lane_run(&lanes[request->operation.lane], withdraw_if_futile, request);
    return request_is_complete(request);
}
