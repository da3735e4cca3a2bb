/* The sender fills cells while the receiver empties them: see transfer.h.
 *
 * While pieces flow both ways, each end sends one for each that it gets, in the same cell. Then the
 * pipelines can be short, and their few cells stay in the nearest caches. */
#include "p2p/transfer.h"

enum {
    SMALLEST_PACKED_PIECE = 8 * KIB,
    FEW_PIECES_BYTES = 64 * KIB,
    MANY_PIECES_BYTES = 512 * KIB,
    LARGE_PIECE = LARGEST_CELL - CACHE_LINE,
    LARGE_PIECES_BYTES = 768 * KIB,
    /* A larger message has left the caches before its receiver can use it. */
    CACHED_BYTES = 6 * MIB,
    /* With more transfers than this, each gets a short pipeline, to bound the cells in use. */
    FEW_TRANSFERS = 8,
    SHORT_PIPELINE = 2,
};

static_assert(LARGE_PIECE <= UINT16_MAX, "a packet counts its bytes in 16 bits");

/* Whether a payload fills its sender's own cache, but not the one behind it. */
static bool takes_large_pieces(const struct payload *payload)
{
    return !payload->type && payload->bytes >= LARGE_PIECES_BYTES && !payload_is_cold(payload);
}

int64_t pipeline_piece(const struct payload *payload, bool waits_nearby)
{
    if (takes_large_pieces(payload))
        return LARGE_PIECE;
    if (!payload->type)
        return payload->bytes <= FEW_PIECES_BYTES && waits_nearby ? USUAL_PIECE / 2 : USUAL_PIECE;
    /* Packing is slow enough to hide the fixed cost of each piece. */
    int64_t even = INT64_C(1) << ceil_log2(payload->bytes / PIECES_PER_TRANSFER);
    return min64(max64(even, SMALLEST_PACKED_PIECE), USUAL_PIECE);
}

/* In a long message the first piece ends with a cache line, so that the others are copied in whole
 * lines. */
int64_t pipeline_first_piece(const struct payload *payload, int64_t most)
{
    int64_t bytes = min64(most, payload->bytes);
    if (payload->type || payload->bytes < MANY_PIECES_BYTES)
        return bytes;
    return max64(0, bytes - (int64_t)(((uintptr_t)payload->base + bytes) % CACHE_LINE));
}

int pipeline_room(const struct lane *lane, struct link *link)
{
    bool is_short = link->piped_receives > 0 || counter_read(&lane->transfer_count) > FEW_TRANSFERS;
    int depth = is_short ? SHORT_PIPELINE : PIPELINE_DEPTH, room = 0;
    unsigned oldest = link->data_packets - depth;
    if (!ring_has_consumed(&link->outbox.ring, link->data_positions[oldest % PIPELINE_DEPTH]))
        return 0;
    while (room < depth &&
           link->data_positions[(oldest + room) % PIPELINE_DEPTH] <= link->outbox.ring.known_credit)
        room++;
    return room;
}

/* The open outbox's next packet already has its cell. */
static void send_piece(struct lane *lane, struct transfer *transfer, struct range piece)
{
    struct link *link = transfer->link;
    transfer_packet(lane, transfer, PACKET_DATA, piece.offset);
    outbox_send(&link->outbox);
    link->data_positions[link->data_packets++ % PIPELINE_DEPTH] = link->outbox.ring.published;
    counter_add(&lane->bytes_moved[STATISTIC_PIPELINE_BYTES], piece.bytes);
}

static struct range piece_at(const struct operation *send, int64_t offset, int64_t end)
{
    return (struct range){offset, min64(send->transfer.piece_bytes, end - offset)};
}

/* Within a range, large pieces go last first: programs mostly write the end of a buffer last and
 * read its start first, so those are the parts to find and to leave in the nearest caches. */
void pipeline_send(struct lane *lane, struct operation *send, struct range range)
{
    const struct payload *payload = &send->payload;
    int64_t step = send->transfer.piece_bytes, at = range.offset, end = at + range.bytes;
    if (takes_large_pieces(payload)) {
        at += (range.bytes - 1) / step * step;
        step = -step;
    }
    for (; at >= range.offset && at < end; at += step) {
        struct range piece = piece_at(send, at, end);
        link_load_cell(lane, send->transfer.link, payload, at, piece.bytes);
        send_piece(lane, &send->transfer, piece);
    }
}

static struct range early_piece(const struct operation *send)
{
    return piece_at(send, send->transfer.bytes_done, send->payload.bytes);
}

void pipeline_fill_early(struct lane *lane, struct operation *send)
{
    struct range piece = early_piece(send);
    send->transfer.early_piece =
        link_fill_gift(lane, send->transfer.link, &send->payload, piece.offset, piece.bytes);
}

int64_t pipeline_send_early(struct lane *lane, struct operation *send)
{
    struct transfer *transfer = &send->transfer;
    if (!transfer->early_piece)
        return 0;
    struct range piece = early_piece(send);
    if (piece.offset + piece.bytes > transfer->bytes ||
        !claim_exactly(transfer->claim, transfer->ticket, piece)) {
        pipeline_drop_early(lane, send);
        return 0;
    }
    link_load_gift(transfer->link, transfer->early_piece, piece.bytes);
    send_piece(lane, transfer, piece);
    return piece.bytes;
}

void pipeline_drop_early(struct lane *lane, struct operation *send)
{
    if (send->transfer.early_piece)
        gift_keep(&lane->gifts, send->transfer.early_piece, early_piece(send).bytes);
}

void pipeline_receive(struct lane *lane, struct link *link, struct operation *receive,
                      const struct packet *packet)
{
    const struct payload *payload = &receive->payload;
    const char *cell = link_cell(link, packet);
    ring_read_ahead(&link->inbox.ring, (const struct ring_slot *)packet);
    if (receive->transfer.bytes > CACHED_BYTES && !payload->type &&
        packet->carried >= STREAMING_LEAST_BYTES)
        streaming_copy(address_plus(payload->base, packet->offset), cell, packet->carried);
    else
        link_fetch_payload(link, payload, packet->offset, cell, packet->carried);
    link_leave_cell(lane, link, packet);
}
