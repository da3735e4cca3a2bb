/* The conversation of a rendezvous, from its offer to its completion: see transfer.h. */
#include "p2p/transfer.h"

#include "base/events.h"
#include "base/settings.h"
#include "p2p/inspector.h"

const struct inspector *rendezvous_inspector;

/* The bytes that go with the offer: all of a small send, and otherwise a first piece if the rest is
 * likely to follow through the pipeline. That hides the round trip. */
static int64_t bytes_to_carry(const struct payload *payload, struct reach buffer, int64_t piece)
{
    if (payload->bytes <= settings.eager_limit)
        return payload->bytes;
    if (buffer.shared || settings.large_path == PATH_SYSCALL)
        return 0;
    int64_t most = min64(2 * settings.eager_limit, USUAL_PIECE);
    if ((!payload->type || wait_is_oversubscribed) && payload->bytes <= most)
        return payload->bytes;
    return wait_is_oversubscribed ? 0 : pipeline_first_piece(payload, min64(piece, most));
}

/* An end that expects bytes has better uses for its time and its gifts than to work ahead. */
static bool expects_bytes(const struct lane *lane, const struct link *link)
{
    return !match_is_empty(&lane->posted) || link->piped_receives > 0;
}

static int64_t choose_piece(struct link *link, const struct payload *payload, bool is_busy)
{
    bool is_answer = link->fetched_since_offer && !is_busy;
    link->fetched_since_offer = false;
    return pipeline_piece(payload, is_answer && link->distance != DISTANCE_FAR);
}

void transfer_offer(struct lane *lane, struct link *link, struct operation *send,
                    struct match_key envelope)
{
    struct offer offer;
    struct claim_handle *handle = claim_open(&lane->spare_claims, send->payload.bytes, &offer);
    struct claim *claim = job_at(own_job, handle->address);
    struct reach buffer = way_reach_of(&send->payload, send->payload.bytes);
    struct outbox *outbox = link_outbox(lane, link);
    /* From far away the receiver would read the buffer more slowly than this end can stream it. */
    if (buffer.shared && link_is_distant(link, offer.bytes))
        buffer.shared = 0;
    bool is_busy = expects_bytes(lane, link);
    int64_t piece = choose_piece(link, &send->payload, is_busy);
    int64_t carried = bytes_to_carry(&send->payload, buffer, piece);
    if (carried && !outbox_charge(outbox, packet_charge(carried)))
        carried = 0;

    claim->buffer = buffer;
    claim->request = request_of(send)->object.index;
    if (unlikely(rendezvous_inspector))
        rendezvous_inspector->offering(claim, envelope);
    send->stage = OPERATION_OFFERED;
    send->transfer = (struct transfer){.link = link,
                                       .claim = claim,
                                       .own_claim = handle,
                                       .ticket = offer.ticket,
                                       .bytes_done = carried,
                                       .piece_bytes = (uint16_t)piece};
    list_init(&send->transfer.active);

    struct packet *packet = outbox_packet(outbox);
    if (carried)
        link_load_cell(lane, link, &send->payload, 0, carried);
    packet->kind = PACKET_OFFER;
    packet->carried = (uint16_t)carried;
    packet->envelope = envelope;
    packet->offer = offer;
    outbox_send(outbox);
    counter_add(&lane->bytes_moved[STATISTIC_PIPELINE_BYTES], carried);
    if (carried && carried < offer.bytes && !is_busy && link->peer != own_peer)
        pipeline_fill_early(lane, send);
}

bool transfer_withdraw(struct lane *lane, struct operation *send)
{
    if (send->stage != OPERATION_OFFERED ||
        !claim_settle(send->transfer.claim, send->transfer.ticket))
        return false;
    claim_close(&lane->spare_claims, send->transfer.own_claim);
    pipeline_drop_early(lane, send);
    return true;
}

static struct claim *claim_of(struct link *link, const struct offer *offer)
{
    return job_at(link->peer->job, offer->claim);
}

bool transfer_secure(struct link *link, const struct offer *offer)
{
    return claim_settle(claim_of(link, offer), offer->ticket);
}

bool transfer_is_withdrawn(struct link *link, const struct offer *offer)
{
    return claim_is_settled(claim_of(link, offer), offer->ticket);
}

bool transfer_count_bytes(struct lane *lane, struct operation *operation, int64_t bytes)
{
    struct transfer *transfer = &operation->transfer;
    transfer->bytes_done += bytes;
    if (transfer->bytes_done < transfer->bytes)
        return false;
    transfer_deactivate(lane, transfer);
    transfer->link->piped_receives -= transfer->is_piped_receive;
    if (transfer->own_claim)
        claim_close(&lane->spare_claims, transfer->own_claim);
    operation_complete(operation);
    return true;
}

void transfer_accept(struct lane *lane, struct link *link, struct operation *receive,
                     const struct offer *offer, int64_t carried)
{
    const struct outcome *outcome = &request_of(receive)->outcome;
    struct claim *claim = claim_of(link, offer);
    struct transfer *transfer = &receive->transfer;
    if (unlikely(rendezvous_inspector))
        rendezvous_inspector->matched(receive, link->peer, claim);
    receive->stage = OPERATION_MATCHED;
    *transfer = (struct transfer){.link = link,
                                  .claim = claim,
                                  .ticket = offer->ticket,
                                  .bytes = outcome->bytes,
                                  .remote_request = claim->request};
    list_init(&transfer->active);
    struct acceptance acceptance = {.request = request_of(receive)->object.index};
    if (carried < transfer->bytes) {
        claim_skip(claim, offer->ticket, carried);
        way_choose(receive, claim->buffer, false);
        acceptance.buffer = way_reach_of(&receive->payload, transfer->bytes);
        acceptance.pulls = transfer->way != WAY_NONE;
        transfer->is_piped_receive = !acceptance.pulls;
        link->piped_receives += transfer->is_piped_receive;
        if (acceptance.pulls || transfer->may_take_over)
            transfer_activate(lane, transfer);
    }
    event_raise(EVENT_RENDEZVOUS_MATCHED, outcome->source, outcome->tag, offer->bytes);

    struct packet *packet = transfer_packet(lane, transfer, PACKET_ACCEPT, 0);
    packet->bytes = transfer->bytes;
    packet->acceptance = acceptance;
    outbox_send(&link->outbox);
}

static void begin_sending(struct lane *lane, struct operation *send, const struct packet *packet)
{
    struct transfer *transfer = &send->transfer;
    send->stage = OPERATION_MATCHED;
    transfer->bytes = packet->bytes;
    transfer->remote_request = packet->acceptance.request;
    if (transfer_count_bytes(lane, send, pipeline_send_early(lane, send)))
        return;
    way_choose(send, packet->acceptance.buffer, packet->acceptance.pulls);
    transfer_activate(lane, transfer);
    if (transfer->way == WAY_PIPELINE)
        way_advance(lane, send, false);
}

static void resend(struct lane *lane, struct operation *send, struct range range)
{
    if (send->transfer.way == WAY_NONE)
        send->transfer.way = WAY_PIPELINE;
    pipeline_send(lane, send, range);
    transfer_count_bytes(lane, send, range.bytes);
}

void transfer_handle(struct lane *lane, struct link *link, const struct packet *packet)
{
    struct operation *operation =
        &((struct request *)object_find(packet->request, OBJECT_REQUEST))->operation;
    operation->transfer.stalled_since = 0;
    switch (packet->kind) {
    case PACKET_ACCEPT:
        begin_sending(lane, operation, packet);
        break;
    case PACKET_DATA:
        pipeline_receive(lane, link, operation, packet);
        transfer_count_bytes(lane, operation, packet->carried);
        if (packet->is_gift)
            way_send_in_return(lane, link);
        break;
    case PACKET_COPIED:
        transfer_count_bytes(lane, operation, packet->bytes);
        break;
    default:
        resend(lane, operation, (struct range){packet->offset, packet->bytes});
    }
}
