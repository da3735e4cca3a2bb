/* Rendezvous: the sends that wait for their receive. packet.h shows the conversation.
 *
 * Either end may move the bytes, each in the best *way* that it has, and often both do. They share
 * the work through a claim. Each end counts the bytes that it moved or was told of, and is complete
 * when that is all of them.
 *
 * The pipeline is usually fastest but needs both ends inside MPI. An end that finds the other
 * stalled *takes over* with system calls. */
#include "base/clock.h"
#include "base/events.h"
#include "base/settings.h"
#include "p2p/claim.h"
#include "p2p/engine.h"
#include "p2p/inspector.h"
#include "shm/cross_copy.h"

enum { PATH_AUTO, PATH_DIRECT, PATH_SYSCALL, PATH_PIPELINE };

enum {
    SMALLEST_PACKED_PIECE = 8 * KIB,
    FEW_PIECES_BYTES = 64 * KIB,
    /* A larger message has left the caches before its receiver can use it. */
    CACHED_BYTES = 8 * MIB,
    SMALLEST_SHARED_PIECE = 32 * KIB,
    LARGEST_SHARED_PIECE = 1 * MIB,
    PIECES_PER_TRANSFER = 8,
    STALL_TIME = 150 * MICROSECOND,
    LONG_ABSENCE = MILLISECOND,
    TRANSFERS_PER_POLL = 16,
    BYTES_PER_POLL = 8 * MIB, /* so that a huge copy does not hold up everything else */
    /* With more transfers than this, each gets a short pipeline, to bound the cells in use. */
    FEW_TRANSFERS = 8,
    SHORT_PIPELINE = 2,
};

const struct inspector *rendezvous_inspector;

static bool may_use_direct(void)
{
    return settings.large_path == PATH_AUTO || settings.large_path == PATH_DIRECT;
}

static bool may_use_syscall(void)
{
    return settings.large_path == PATH_AUTO || settings.large_path == PATH_SYSCALL;
}

static struct reach reach_of(const struct payload *payload, int64_t bytes)
{
    if (payload->type || bytes == 0)
        return (struct reach){0};
    return (struct reach){(uintptr_t)payload->base,
                          may_use_direct() ? job_address_of(own_job, payload->base, bytes) : 0};
}

/* Small pieces let the receiver start sooner, but each has a fixed cost. Packing is slow enough to
 * hide that. */
static int64_t pipeline_piece(const struct payload *payload)
{
    if (!payload->type)
        return payload->bytes <= FEW_PIECES_BYTES ? LARGEST_CELL / 2 : LARGEST_CELL;
    int64_t even = INT64_C(1) << ceil_log2(payload->bytes / PIECES_PER_TRANSFER);
    return min64(max64(even, SMALLEST_PACKED_PIECE), LARGEST_CELL);
}

/* The bytes that go with the offer: all of a small send, and otherwise a first piece if the rest is
 * likely to follow through the pipeline. That hides the round trip. */
static int64_t bytes_to_carry(const struct payload *payload, struct reach buffer)
{
    if (payload->bytes <= settings.eager_limit)
        return payload->bytes;
    if (buffer.shared || settings.large_path == PATH_SYSCALL)
        return 0;
    if ((!payload->type || wait_is_crowded) &&
        payload->bytes <= min64(2 * settings.eager_limit, LARGEST_CELL))
        return payload->bytes;
    return wait_is_crowded ? 0 : min64(pipeline_piece(payload), settings.eager_limit);
}

void transfer_offer(struct lane *lane, struct link *link, struct operation *send,
                    struct match_key envelope)
{
    struct offer offer;
    struct claim_handle *handle = claim_open(&lane->spare_claims, send->payload.bytes, &offer);
    struct claim *claim = job_at(own_job, handle->address);
    struct reach buffer = reach_of(&send->payload, send->payload.bytes);
    struct outbox *outbox = link_outbox(lane, link);
    /* From far away the receiver would read the buffer more slowly than this end can stream it. */
    if (buffer.shared && link_is_distant(link, offer.bytes))
        buffer.shared = 0;
    int64_t carried = bytes_to_carry(&send->payload, buffer);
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
                                       .bytes_done = carried};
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
}

bool transfer_withdraw(struct lane *lane, struct operation *send)
{
    if (send->stage != OPERATION_OFFERED ||
        !claim_settle(send->transfer.claim, send->transfer.ticket))
        return false;
    claim_close(&lane->spare_claims, send->transfer.own_claim);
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

static void activate(struct lane *lane, struct transfer *transfer)
{
    list_append(&lane->transfers, &transfer->active);
    counter_add(&lane->transfer_count, 1);
}

static void deactivate(struct lane *lane, struct transfer *transfer)
{
    if (list_is_empty(&transfer->active))
        return;
    list_remove(&transfer->active);
    list_init(&transfer->active);
    counter_add(&lane->transfer_count, -1);
    if (list_is_empty(&lane->transfers))
        lane->transfers_left_at = 0;
}

bool transfer_count_bytes(struct lane *lane, struct operation *operation, int64_t bytes)
{
    struct transfer *transfer = &operation->transfer;
    transfer->bytes_done += bytes;
    if (transfer->bytes_done < transfer->bytes)
        return false;
    deactivate(lane, transfer);
    if (transfer->own_claim)
        claim_close(&lane->spare_claims, transfer->own_claim);
    operation_complete(operation);
    return true;
}

static struct packet *address_packet(struct lane *lane, struct transfer *transfer,
                                     enum packet_kind kind, int64_t offset)
{
    struct packet *packet = outbox_packet(link_outbox(lane, transfer->link));
    packet->kind = kind;
    packet->request = transfer->remote_request;
    packet->offset = offset;
    return packet;
}

static void send_notice(struct lane *lane, struct transfer *transfer, enum packet_kind kind,
                        struct range range)
{
    address_packet(lane, transfer, kind, range.offset)->bytes = range.bytes;
    outbox_send(&transfer->link->outbox);
}

/* Picks this end's way, from where the two buffers lie. A receiver that copies by itself says so
 * by `pulls`, which spares the sender the pipeline. */
static void choose_way(struct operation *operation, struct reach remote, bool receiver_pulls)
{
    struct transfer *transfer = &operation->transfer;
    struct peer *peer = transfer->link->peer;
    bool adjacent = remote.address && !operation->payload.type;
    bool syscall = adjacent && may_use_syscall() && cross_copy_works(peer);
    transfer->remote_address = remote.address;
    if (adjacent && may_use_direct() && peer == own_peer)
        transfer->remote_mapping = (char *)(uintptr_t)remote.address;
    else if (adjacent && remote.shared && job_try_map(peer->job, address_segment(remote.shared)))
        transfer->remote_mapping = job_at(peer->job, remote.shared);

    if (transfer->remote_mapping)
        transfer->way = WAY_DIRECT;
    else if (syscall &&
             (settings.large_path == PATH_SYSCALL || (wait_is_crowded && !operation->is_send)))
        transfer->way = WAY_SYSCALL;
    else
        transfer->way = operation->is_send && !receiver_pulls ? WAY_PIPELINE : WAY_NONE;
    transfer->may_take_over = syscall;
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
        choose_way(receive, claim->buffer, false);
        acceptance.buffer = reach_of(&receive->payload, transfer->bytes);
        acceptance.pulls = transfer->way != WAY_NONE;
        if (acceptance.pulls || transfer->may_take_over)
            activate(lane, transfer);
    }
    event_raise(EVENT_RENDEZVOUS_MATCHED, outcome->source, outcome->tag, offer->bytes);

    struct packet *packet = address_packet(lane, transfer, PACKET_ACCEPT, 0);
    packet->bytes = transfer->bytes;
    packet->acceptance = acceptance;
    outbox_send(&link->outbox);
}

static void stream_range(struct lane *lane, struct operation *send, struct range range)
{
    struct link *link = send->transfer.link;
    int64_t piece = pipeline_piece(&send->payload);
    for (int64_t end = range.offset + range.bytes, at = range.offset; at < end; at += piece) {
        link_load_cell(lane, link, &send->payload, at, min64(piece, end - at));
        address_packet(lane, &send->transfer, PACKET_DATA, at);
        outbox_send(&link->outbox);
        link->data_positions[link->data_packets++ % PIPELINE_DEPTH] = link->outbox.ring.published;
    }
    counter_add(&lane->bytes_moved[STATISTIC_PIPELINE_BYTES], range.bytes);
}

/* How many more pieces the link may have under way. Looks at the credit only if that seems none. */
static int pipeline_room(const struct lane *lane, struct link *link)
{
    int depth =
            counter_read(&lane->transfer_count) > FEW_TRANSFERS ? SHORT_PIPELINE : PIPELINE_DEPTH,
        room = 0;
    unsigned oldest = link->data_packets - depth;
    if (!ring_has_consumed(&link->outbox.ring, link->data_positions[oldest % PIPELINE_DEPTH]))
        return 0;
    while (room < depth &&
           link->data_positions[(oldest + room) % PIPELINE_DEPTH] <= link->outbox.ring.known_credit)
        room++;
    return room;
}

static bool copy_across(struct lane *lane, struct operation *operation, struct range range)
{
    struct transfer *transfer = &operation->transfer;
    char *local = address_plus(operation->payload.base, range.offset);
    if (transfer->remote_mapping) {
        char *remote = transfer->remote_mapping + range.offset;
        if (!operation->is_send)
            copy_bytes(local, remote, range.bytes);
        else if (range.bytes >= STREAMING_LEAST_BYTES && streaming_pays(&transfer->link->streaming))
            streaming_copy(remote, local, range.bytes);
        else
            copy_bytes(remote, local, range.bytes);
    } else if (cross_copy(transfer->link->peer, operation->is_send ? CROSS_WRITE : CROSS_READ,
                          local, transfer->remote_address + range.offset, range.bytes) != 0) {
        return false;
    }
    counter_add(&lane->bytes_moved[transfer->remote_mapping ? STATISTIC_DIRECT_BYTES
                                                            : STATISTIC_SYSCALL_BYTES],
                range.bytes);
    return true;
}

/* Moves a claimed range, and returns how many of its bytes this end may count now. The system
 * calls refuse some memory that the program can use, such as a device's: then the pipeline serves.
 */
static int64_t move_range(struct lane *lane, struct operation *operation, enum transfer_way way,
                          struct range range)
{
    struct transfer *transfer = &operation->transfer;
    if (way != WAY_PIPELINE) {
        if (copy_across(lane, operation, range)) {
            send_notice(lane, transfer, PACKET_COPIED, range);
            return range.bytes;
        }
        transfer->may_take_over = false;
        transfer->way = operation->is_send ? WAY_PIPELINE : WAY_NONE;
    }
    if (!operation->is_send) {
        send_notice(lane, transfer, PACKET_RESEND, range);
        return 0;
    }
    stream_range(lane, operation, range);
    return range.bytes;
}

static bool has_stalled(struct transfer *transfer)
{
    int64_t now = clock_now();
    if (!transfer->stalled_since)
        transfer->stalled_since = now;
    return now - transfer->stalled_since > STALL_TIME;
}

/* The way that this end can move a piece right now, if any. */
static enum transfer_way open_way(const struct lane *lane, struct transfer *transfer, bool hurries)
{
    if (hurries && transfer->may_take_over && transfer->way != WAY_DIRECT)
        return WAY_SYSCALL;
    if (transfer->way == WAY_PIPELINE ? pipeline_room(lane, transfer->link) > 0
                                      : transfer->way != WAY_NONE) {
        transfer->stalled_since = 0;
        return transfer->way;
    }
    return transfer->may_take_over && has_stalled(transfer) ? WAY_SYSCALL : WAY_NONE;
}

static int64_t bytes_to_claim(const struct lane *lane, enum transfer_way way,
                              const struct operation *operation)
{
    int64_t bytes = operation->transfer.bytes;
    if (way == WAY_PIPELINE)
        return pipeline_room(lane, operation->transfer.link) * pipeline_piece(&operation->payload);
    if (wait_is_crowded) /* the other end is probably not running */
        return LARGEST_SHARED_PIECE;
    int64_t even = (int64_t)round_up(bytes / PIECES_PER_TRANSFER, SMALLEST_SHARED_PIECE);
    return min64(max64(even, SMALLEST_SHARED_PIECE), LARGEST_SHARED_PIECE);
}

/* A program that tests seldom would move one pipeline's worth with each test, so it `hurries`. */
static bool advance(struct lane *lane, struct operation *operation, bool hurries)
{
    struct transfer *transfer = &operation->transfer;
    int64_t moved = 0;
    for (enum transfer_way way;
         (moved < BYTES_PER_POLL || hurries) && (way = open_way(lane, transfer, hurries));) {
        struct range range = claim_range(transfer->claim, transfer->ticket, transfer->bytes,
                                         bytes_to_claim(lane, way, operation));
        if (range.bytes == 0) {
            deactivate(lane, transfer);
            break;
        }
        bool took_over = way != transfer->way && !hurries;
        moved += range.bytes;
        /* After taking over, look for news first: the other end may be back. */
        if (transfer_count_bytes(lane, operation, move_range(lane, operation, way, range)) ||
            took_over)
            break;
    }
    return moved > 0;
}

bool transfer_advance(struct lane *lane, bool all)
{
    bool moved = false;
    bool hurries = lane->transfers_left_at && clock_now() - lane->transfers_left_at > LONG_ABSENCE;
    int64_t count = (int64_t)counter_read(&lane->transfer_count);
    for (count = all ? count : min64(count, TRANSFERS_PER_POLL); count > 0; count--) {
        struct list *first = lane->transfers.next;
        list_remove(first);
        list_append(&lane->transfers, first);
        moved |= advance(lane, CONTAINER_OF(first, struct operation, transfer.active), hurries);
    }
    lane->transfers_left_at = counter_read(&lane->transfer_count) ? clock_now() : 0;
    return moved;
}

static void begin_sending(struct lane *lane, struct operation *send, const struct packet *packet)
{
    struct transfer *transfer = &send->transfer;
    send->stage = OPERATION_MATCHED;
    transfer->bytes = packet->bytes;
    transfer->remote_request = packet->acceptance.request;
    if (transfer_count_bytes(lane, send, 0))
        return;
    choose_way(send, packet->acceptance.buffer, packet->acceptance.pulls);
    activate(lane, transfer);
    if (transfer->way == WAY_PIPELINE)
        advance(lane, send, false);
}

static void resend(struct lane *lane, struct operation *send, struct range range)
{
    if (send->transfer.way == WAY_NONE)
        send->transfer.way = WAY_PIPELINE;
    stream_range(lane, send, range);
    transfer_count_bytes(lane, send, range.bytes);
}

static void take_piece(struct lane *lane, struct link *link, struct operation *receive,
                       const struct packet *packet)
{
    const struct payload *payload = &receive->payload;
    const char *cell = link_cell(link, packet);
    ring_read_ahead(&link->inbox.ring, 1);
    if (receive->transfer.bytes > CACHED_BYTES && !payload->type &&
        packet->carried >= STREAMING_LEAST_BYTES)
        streaming_copy(address_plus(payload->base, packet->offset), cell, packet->carried);
    else
        payload_write(payload, packet->offset, cell, packet->carried);
    link_leave_cell(lane, link, packet);
    transfer_count_bytes(lane, receive, packet->carried);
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
        take_piece(lane, link, operation, packet);
        break;
    case PACKET_COPIED:
        transfer_count_bytes(lane, operation, packet->bytes);
        break;
    default:
        resend(lane, operation, (struct range){packet->offset, packet->bytes});
    }
}
