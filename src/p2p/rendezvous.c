#include "p2p/rendezvous.h"

#include "observe/hooks.h"
#include "p2p/budget.h"
#include "p2p/cell_copy.h"
#include "shm/heap.h"

static struct reach reach_of(const struct payload *payload, int64_t bytes)
{
    if (payload->type || bytes == 0)
        return (struct reach){0};
    return (struct reach){(uintptr_t)payload->base, job_address_of(own_job, payload->base, bytes)};
}

static void count_send(struct lane *lane, struct link *link, int change)
{
    lane->peers_awaited -= link->rendezvous_sends > 0;
    link->rendezvous_sends += change;
    lane->peers_awaited += link->rendezvous_sends > 0;
}

static struct copy_plan plan_send(struct lane *lane, struct link *link,
                                  const struct operation *send, struct reach buffer)
{
    bool is_to_self = link->peer == own_peer;
    unsigned traits = NEEDS_CTS | (is_to_self ? IS_TO_SELF : 0) |
                      (buffer.shared || (buffer.address && is_to_self) ? IS_SHARED : 0) |
                      (lane->peers_awaited > MANY_PEERS ? IS_ONE_OF_MANY : 0) |
                      (send->mode == SEND_TO_BUSY_RECEIVER ? HAS_BUSY_RECEIVER : 0) |
                      (send->mode == SEND_FROM_BUSY_SENDER ? HAS_BUSY_SENDER : 0);
    if (wait_is_oversubscribed && lane->staged_bytes < copy_plan_staging_room(copy_profile()))
        traits |= MAY_BE_STAGED;
    return link_plan(lane, link, &send->payload, traits);
}

/* Returns 0 if the heap has no room. Then the pipeline serves. */
static shared_address stage(struct lane *lane, const struct link *link,
                            const struct payload *payload)
{
    shared_address staging =
        heap_allocate(own_job, HEAP_BUFFERS, heap_coarse_size(payload->bytes), link->outbox.node);
    if (staging) {
        payload_read(payload, 0, job_at(own_job, staging), payload->bytes);
        lane->staged_bytes += payload->bytes;
    }
    return staging;
}

static int64_t charge_first_bytes(struct link *link, const struct payload *payload,
                                  const struct copy_plan *plan)
{
    int64_t bytes = plan->first_bytes;
    if (plan->has_whole_lines)
        bytes = max64(0, bytes - (int64_t)(((uintptr_t)payload->base + bytes) % CACHE_LINE));
    return bytes && budget_charge(link, bytes) ? bytes : 0;
}

ALWAYS_INLINE void publish_rts(struct lane *lane, struct link *link, const struct operation *send,
                               struct match_key envelope, const struct rts *rts,
                               const struct copy_plan *plan)
{
    int64_t carried = send->transfer.bytes_done;
    struct packet *packet = link_reserve(lane, link);
    if (carried > RTS_INLINE_BYTES)
        cell_fill(lane, link, &send->payload, (struct payload_range){0, carried}, plan);
    else if (carried)
        payload_read(&send->payload, 0, packet->data, carried);
    packet_seal(packet, PACKET_RTS, envelope, carried);
    packet->rts = *rts;
    link_send(link);
    counter_add(&lane->statistics[STATISTIC_PIPELINE_BYTES], carried);
}

static void send_short_rts(struct lane *lane, struct link *link, struct operation *send,
                           struct match_key envelope, const struct copy_plan *plan)
{
    struct rts rts;
    struct transfer *transfer = &send->transfer;
    transfer->own_cursor =
        cursor_open_short(&lane->cursors, &lane->records, send->payload.bytes, &rts);
    transfer->bytes_done = rts.bytes;
    rts.request = request_of(send)->object.index;
    publish_rts(lane, link, send, envelope, &rts, plan);
    transfer->link = link;
    transfer->cursor = job_at(own_job, rts.cursor);
    transfer->ticket = rts.ticket;
    transfer->bytes = 0;
    transfer->staging = 0;
    transfer->is_piped_receive = false;
    list_init(&transfer->active);
}

static NOINLINE void send_planned_rts(struct lane *lane, struct link *link, struct operation *send,
                                      struct match_key envelope)
{
    const struct payload *payload = &send->payload;
    struct reach buffer = reach_of(payload, payload->bytes);
    struct copy_plan plan = plan_send(lane, link, send, buffer);
    int64_t carried = charge_first_bytes(link, payload, &plan);
    if (carried == payload->bytes && !hooks.rendezvous_sending) {
        send_short_rts(lane, link, send, envelope, &plan);
        return;
    }

    struct rts rts;
    struct cursor_handle *handle =
        cursor_open(&lane->cursors, &lane->records, payload->bytes, &rts);
    struct cursor *cursor = job_at(own_job, handle->address);
    shared_address staging = plan.protocol == PROTOCOL_STAGED ? stage(lane, link, payload) : 0;
    cursor->buffer =
        staging ? (struct reach){(uintptr_t)job_at(own_job, staging), staging} : buffer;
    cursor->plan = plan;
    cursor->request = request_of(send)->object.index;
    if (unlikely(hooks.rendezvous_sending))
        hooks.rendezvous_sending(cursor, envelope);
    send->transfer = (struct transfer){.link = link,
                                       .cursor = cursor,
                                       .own_cursor = handle,
                                       .staging = staging,
                                       .ticket = rts.ticket,
                                       .bytes_done = carried,
                                       .plan = plan};
    list_init(&send->transfer.active);
    publish_rts(lane, link, send, envelope, &rts, &plan);
}

void rendezvous_send_rts(struct lane *lane, struct link *link, struct operation *send,
                         struct match_key envelope)
{
    int64_t bytes = send->payload.bytes;
    if (unlikely(!link->outbox.channel))
        link_open_outbox(lane, link);
    count_send(lane, link, 1);
    send->stage = OPERATION_AWAITS_CTS;
    if (bytes < LEAST_PLANNED_BYTES && bytes <= settings.eager_limit && !hooks.rendezvous_sending &&
        send->mode != SEND_FROM_BUSY_SENDER && (bytes == 0 || budget_charge(link, bytes)))
        send_short_rts(lane, link, send, envelope, &copy_plan_small);
    else
        send_planned_rts(lane, link, send, envelope);
}

static void end_send(struct lane *lane, struct operation *send)
{
    struct transfer *transfer = &send->transfer;
    if (transfer->staging) {
        heap_free(own_job, transfer->staging, heap_coarse_size(send->payload.bytes));
        lane->staged_bytes -= send->payload.bytes;
    }
    cursor_close(&lane->cursors, transfer->own_cursor);
    transfer->link->last_rendezvous_packet = transfer->link->outbox.ring.published;
    count_send(lane, transfer->link, -1);
}

bool rendezvous_withdraw(struct lane *lane, struct operation *send)
{
    if (send->stage != OPERATION_AWAITS_CTS ||
        !cursor_settle(send->transfer.cursor, send->transfer.ticket))
        return false;
    send->transfer.own_cursor->was_withdrawn = true;
    end_send(lane, send);
    return true;
}

void rendezvous_hand_over(struct lane *lane, struct operation *send, struct operation *heir,
                          const struct payload *copy)
{
    struct transfer *transfer = &heir->transfer;
    *heir = *send;
    heir->payload = *copy;
    list_init(&transfer->active);
    transfer->cursor->buffer = reach_of(copy, copy->bytes);
    transfer->plan = plan_send(lane, transfer->link, heir, transfer->cursor->buffer);
    transfer->cursor->plan = transfer->plan;
    transfer->cursor->request = request_of(heir)->object.index;
    operation_complete(send);
}

static struct cursor *cursor_of(struct link *link, const struct rts *rts)
{
    return job_at(link->peer->job, rts->cursor);
}

bool rendezvous_secure(struct link *link, const struct rts *rts)
{
    return cursor_settle(cursor_of(link, rts), rts->ticket);
}

bool rendezvous_is_withdrawn(struct link *link, const struct rts *rts)
{
    return cursor_is_settled(cursor_of(link, rts), rts->ticket);
}

bool rendezvous_count_bytes(struct lane *lane, struct operation *operation, int64_t bytes)
{
    struct transfer *transfer = &operation->transfer;
    transfer->bytes_done += bytes;
    if (transfer->bytes_done < transfer->bytes)
        return false;
    transfer_deactivate(lane, transfer);
    transfer->link->piped_receives -= transfer->is_piped_receive;
    if (transfer->own_cursor)
        end_send(lane, operation);
    operation_complete(operation);
    return true;
}

static struct cts begin_receiving(struct lane *lane, struct operation *receive, int64_t carried)
{
    struct transfer *transfer = &receive->transfer;
    cursor_skip(transfer->cursor, transfer->ticket, carried);
    transfer->plan = transfer->cursor->plan;
    transfer_connect(receive, transfer->cursor->buffer, false);
    transfer->is_piped_receive = transfer->protocol == PROTOCOL_NONE;
    transfer->link->piped_receives += transfer->is_piped_receive;
    if (!transfer->is_piped_receive || transfer->may_take_over)
        transfer_activate(lane, transfer);
    return (struct cts){.buffer = reach_of(&receive->payload, transfer->bytes),
                        .receiver_copies = !transfer->is_piped_receive};
}

void rendezvous_send_cts(struct lane *lane, struct link *link, struct operation *receive,
                         const struct rts *rts, int64_t carried)
{
    const struct outcome *outcome = &request_of(receive)->outcome;
    struct cursor *cursor = cursor_of(link, rts);
    struct transfer *transfer = &receive->transfer;
    if (unlikely(hooks.rendezvous_matched))
        hooks.rendezvous_matched(receive, link->peer, cursor);
    receive->stage = OPERATION_MATCHED;
    *transfer = (struct transfer){.link = link,
                                  .cursor = cursor,
                                  .ticket = rts->ticket,
                                  .bytes = outcome->bytes,
                                  .remote_request = cursor->request};
    list_init(&transfer->active);
    struct cts cts =
        carried < transfer->bytes ? begin_receiving(lane, receive, carried) : (struct cts){0};
    cts.request = request_of(receive)->object.index;
    hooks_raise_event(EVENT_RENDEZVOUS_MATCHED, outcome->source, outcome->tag, rts->bytes);

    struct packet *packet = transfer_packet(lane, transfer, PACKET_CTS, 0);
    packet->bytes = transfer->bytes;
    packet->cts = cts;
    link_send(link);
}

void rendezvous_answer_short(struct lane *lane, struct link *link, struct match_key envelope,
                             const struct rts *rts)
{
    struct packet *packet = link_reserve(lane, link);
    packet->kind = PACKET_CTS;
    packet->request = rts->request;
    packet->bytes = 0;
    link_send(link);
    hooks_raise_event(EVENT_RENDEZVOUS_MATCHED, envelope.source, envelope.tag, rts->bytes);
}

static void begin_sending(struct lane *lane, struct operation *send, const struct packet *packet)
{
    struct transfer *transfer = &send->transfer;
    send->stage = OPERATION_MATCHED;
    transfer->bytes = packet->bytes;
    transfer->remote_request = packet->cts.request;
    if (rendezvous_count_bytes(lane, send, 0))
        return;
    transfer_connect(send, packet->cts.buffer, packet->cts.receiver_copies);
    transfer_activate(lane, transfer);
    if (transfer->protocol == PROTOCOL_PIPELINE)
        transfer_advance(lane, send, false);
}

static void resend(struct lane *lane, struct operation *send, struct payload_range range)
{
    if (send->transfer.protocol == PROTOCOL_NONE)
        send->transfer.protocol = PROTOCOL_PIPELINE;
    pipeline_send(lane, send, range);
    rendezvous_count_bytes(lane, send, range.bytes);
}

void rendezvous_handle(struct lane *lane, struct link *link, const struct packet *packet)
{
    struct operation *operation =
        &((struct request *)object_find(packet->request, OBJECT_REQUEST))->operation;
    operation->transfer.stalled_since = 0;
    switch (packet->kind) {
    case PACKET_CTS:
        begin_sending(lane, operation, packet);
        break;
    case PACKET_FRAGMENT:
        pipeline_receive(lane, link, operation, packet);
        rendezvous_count_bytes(lane, operation, packet->carried);
        if (packet->cell_note.is_returned)
            transfer_send_in_return(lane, link);
        break;
    case PACKET_COPIED:
        rendezvous_count_bytes(lane, operation, packet->bytes);
        break;
    default:
        resend(lane, operation, (struct payload_range){packet->offset, packet->bytes});
    }
}
