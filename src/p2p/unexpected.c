#include "p2p/unexpected.h"

#include "base/memory.h"
#include "p2p/eager.h"
#include "p2p/rendezvous.h"

#include <stdlib.h>

enum { FEW_RTS = 8 };
static_assert(2 * MESSAGE_SMALL_DATA == LINE_PAIR, "the larger sizes are those of cells");

static struct unexpected_message *message_create(struct lane *lane, int64_t carried)
{
    if (carried <= MESSAGE_SMALL_DATA && lane->spare_messages)
        return message_take_spare(lane);
    if (carried <= MESSAGE_SMALL_DATA) /* it will become a spare */
        trim_note_held(
            (int64_t)(counter_read(&lane->unexpected.depth) * sizeof(struct unexpected_message)));
    int size = carried <= MESSAGE_SMALL_DATA ? 0 : 1 + cell_size_for(carried);
    return slab_take(&lane->records, &lane->message_sizes[size],
                     round_up(sizeof(struct unexpected_message), CACHE_LINE) +
                         (MESSAGE_SMALL_DATA << size));
}

static void let_go_of_packet(struct lane *lane, struct link *link)
{
    const struct packet *packet = link_peek(link);
    cell_release(lane, link, packet);
    link_consume(link, packet);
    link->uncopied = NULL;
}

void unexpected_catch_up(struct lane *lane, struct link *link)
{
    struct unexpected_message *message = link->uncopied;
    copy_bytes(message->data, message_data(message), message->carried);
    let_go_of_packet(lane, link);
}

void message_destroy(struct lane *lane, struct unexpected_message *message)
{
    if (message_is_uncopied(message))
        let_go_of_packet(lane, message->link);
    if (slab_give(&lane->records, message))
        trim_note_held(slabs_idle_bytes(&lane->records));
    if (lane->spare_message_count == MESSAGE_MOST_SPARES)
        trim_request();
}

static void drop(struct lane *lane, struct unexpected_message *message)
{
    match_remove(&lane->unexpected, &message->unexpected.entry);
    budget_refund_kind(message->link, message->kind, message->carried);
    message_free(lane, message);
}

/* An RTS on a freed communicator stays, since its sender is still waiting and reports name it. */
static bool is_dead(struct lane *lane, const struct unexpected_message *message)
{
    uint64_t context = message->unexpected.entry.key.context;
    return message->kind == PACKET_RTS ? rendezvous_is_withdrawn(message->link, &message->rts)
                                       : *lane_freed_context(lane, context) == context;
}

/* No receive will ever look for these, so they would stay for good. */
static COLD void drop_dead(struct lane *lane)
{
    struct list *order = &lane->unexpected.order;
    for (struct list *at = order->next, *next; at != order; at = next) {
        struct unexpected_message *message =
            CONTAINER_OF(at, struct unexpected_message, unexpected.entry.order);
        next = at->next;
        if (is_dead(lane, message))
            drop(lane, message);
    }
}

/* Whenever the queue has doubled from its least depth, so that the search costs little for each. */
static void drop_dead_if_due(struct lane *lane)
{
    size_t depth = counter_read(&lane->unexpected.depth);
    if (depth >= 2 * lane->least_depth + FEW_RTS) {
        drop_dead(lane);
        lane->least_depth = counter_read(&lane->unexpected.depth);
    } else if (depth < lane->least_depth) {
        lane->least_depth = depth;
    }
}

/* Another job's cells go away with that job. */
static bool may_stay_uncopied(const struct link *link, const struct packet *packet)
{
    const struct route *probed = thread_self()->probed;
    return probed && packet->carried > MESSAGE_SMALL_DATA && link->peer->job == own_job &&
           match_fits(route_pattern(probed), packet->envelope);
}

bool unexpected_add_any(struct lane *lane, struct link *link, const struct packet *packet)
{
    bool is_rts = packet->kind == PACKET_RTS;
    if (unlikely(is_rts))
        drop_dead_if_due(lane);
    struct unexpected_message *message = message_create(lane, packet->carried);
    if (is_rts)
        message->rts = packet->rts;
    if (may_stay_uncopied(link, packet)) {
        link->uncopied = message;
        unexpected_enqueue(lane, link, message, packet);
        return false;
    }
    if (packet_has_cell(packet)) {
        copy_any(message->data, cell_of(link, packet), packet->carried);
        cell_release(lane, link, packet);
    } else {
        memcpy(message->data, packet->data, INLINE_BYTES);
    }
    unexpected_enqueue(lane, link, message, packet);
    link_consume(link, packet);
    if (!is_rts && unlikely(is_dead(lane, message)))
        drop(lane, message);
    return true;
}

bool unexpected_answer_short(struct lane *lane, struct unexpected_message *message)
{
    if (message->kind != PACKET_RTS || !message->rts.request || !message->carried ||
        !rendezvous_secure(message->link, &message->rts))
        return false;
    rendezvous_answer_short(lane, message->link, message->unexpected.entry.key, &message->rts);
    return true;
}

static bool is_available(struct unexpected_message *message, bool take)
{
    if (message->kind != PACKET_RTS)
        return true;
    return take ? rendezvous_secure(message->link, &message->rts)
                : !rendezvous_is_withdrawn(message->link, &message->rts);
}

struct unexpected_message *unexpected_find(struct lane *lane, struct match_key pattern, bool take)
{
    for (struct unexpected_entry *found;
         (found = match_find_unexpected(&lane->unexpected, pattern));) {
        struct unexpected_message *message =
            CONTAINER_OF(found, struct unexpected_message, unexpected);
        if (!is_available(message, take)) {
            drop(lane, message);
            continue;
        }
        if (take)
            match_remove(&lane->unexpected, &found->entry);
        return message;
    }
    return NULL;
}

static void note_freed(void *argument)
{
    uint64_t context = ((const struct comm *)argument)->context;
    struct lane *lane = &lanes[context_lane(context)];
    *lane_freed_context(lane, context) = context;
    if (match_is_empty(&lane->unexpected))
        return;
    struct match_key any = {context, MPI_ANY_SOURCE, MPI_ANY_TAG};
    struct unexpected_message *oldest;
    while ((oldest = unexpected_find(lane, any, false)) && oldest->kind != PACKET_RTS)
        drop(lane, oldest);
    if (oldest) /* an RTS that stays, and hides the rest from that search */
        drop_dead(lane);
}

static void end_freed_comm(struct comm_extension *extension)
{
    struct comm *comm = CONTAINER_OF(extension, struct comm, unread_messages);
    lane_run(lane_of(comm), note_freed, comm);
}

void p2p_abandon_messages(struct comm *comm)
{
    comm->unread_messages.destroy = end_freed_comm;
    comm->extensions[COMM_MESSAGES] = &comm->unread_messages;
}
