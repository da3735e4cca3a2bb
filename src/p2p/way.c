/* The ways in which one end of a rendezvous moves bytes: see transfer.h.
 *
 * The pipeline is usually fastest but needs both ends inside MPI. An end that finds the other
 * stalled *takes over* with system calls, or with a plain copy if it has the other's buffer mapped.
 */
#include "base/clock.h"
#include "base/settings.h"
#include "copy/cma.h"
#include "p2p/transfer.h"

enum {
    SMALLEST_SHARED_PIECE = 32 * KIB,
    LARGEST_SHARED_PIECE = 1 * MIB,
    LEAST_PIPED_SHARED_BYTES = 128 * KIB,
    /* The system calls are nearly as quick as the pipeline only between near caches. */
    STALL_TIME = 150 * MICROSECOND,
    NEAR_STALL_TIME = 20 * MICROSECOND,
    BYTES_PER_STALLED_NANOSECOND = 2,
    LONG_ABSENCE = MILLISECOND,
    TRANSFERS_PER_POLL = 16,
    BYTES_PER_POLL = 8 * MIB, /* so that a huge copy does not hold up everything else */
};

static bool may_use_direct(void)
{
    return settings.large_path == PATH_AUTO || settings.large_path == PATH_DIRECT;
}

static bool may_use_syscall(void)
{
    return settings.large_path == PATH_AUTO || settings.large_path == PATH_SYSCALL;
}

struct reach way_reach_of(const struct payload *payload, int64_t bytes)
{
    if (payload->type || bytes == 0)
        return (struct reach){0};
    return (struct reach){(uintptr_t)payload->base,
                          may_use_direct() ? job_address_of(own_job, payload->base, bytes) : 0};
}

/* A distant receiver finds the bytes of a direct copy in memory. Gifts bring them to its cache,
 * which with quick copies is worth making two. */
static bool prefers_pipeline(const struct operation *send)
{
    const struct payload *payload = &send->payload;
    const struct link *link = send->transfer.link;
    return settings.large_path == PATH_AUTO && link->takes_gifts &&
           payload->bytes >= LEAST_PIPED_SHARED_BYTES && !payload_is_cold(payload) &&
           streaming_pays(&link->streaming) && copy_has_quick_strings();
}

void way_choose(struct operation *operation, struct reach remote, bool receiver_pulls)
{
    struct transfer *transfer = &operation->transfer;
    struct peer *peer = transfer->link->peer;
    bool adjacent = remote.address && !operation->payload.type;
    bool syscall = adjacent && may_use_syscall() && cma_works(peer);
    transfer->remote_address = remote.address;
    if (adjacent && may_use_direct() && peer == own_peer)
        transfer->remote_mapping = (char *)(uintptr_t)remote.address;
    else if (adjacent && remote.shared && job_try_map(peer->job, address_segment(remote.shared)))
        transfer->remote_mapping = job_at(peer->job, remote.shared);

    bool may_pipe = operation->is_send && !receiver_pulls;
    if (transfer->remote_mapping)
        transfer->way = may_pipe && prefers_pipeline(operation) ? WAY_PIPELINE : WAY_DIRECT;
    else if (syscall && (settings.large_path == PATH_SYSCALL ||
                         (wait_is_oversubscribed && !operation->is_send)))
        transfer->way = WAY_SYSCALL;
    else
        transfer->way = may_pipe ? WAY_PIPELINE : WAY_NONE;
    transfer->may_take_over =
        syscall || (transfer->remote_mapping && transfer->way == WAY_PIPELINE);
}

static void send_notice(struct lane *lane, struct transfer *transfer, enum packet_kind kind,
                        struct range range)
{
    transfer_packet(lane, transfer, kind, range.offset)->bytes = range.bytes;
    outbox_send(&transfer->link->outbox);
}

static bool copy_across(struct lane *lane, struct operation *operation, struct range range)
{
    struct transfer *transfer = &operation->transfer;
    char *local = address_plus(operation->payload.base, range.offset);
    if (transfer->remote_mapping) {
        char *remote = transfer->remote_mapping + range.offset;
        if (!operation->is_send)
            link_fetch(transfer->link, local, remote, range.bytes);
        else if (range.bytes >= STREAMING_LEAST_BYTES && streaming_pays(&transfer->link->streaming))
            streaming_copy(remote, local, range.bytes);
        else
            copy_bytes(remote, local, range.bytes);
    } else if (cma_copy(transfer->link->peer, operation->is_send ? CMA_WRITE : CMA_READ, local,
                        transfer->remote_address + range.offset, range.bytes) != 0) {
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
    pipeline_send(lane, operation, range);
    return range.bytes;
}

static bool has_stalled(struct transfer *transfer)
{
    int64_t now = clock_now();
    if (!transfer->stalled_since)
        transfer->stalled_since = now;
    bool is_near = transfer->link->distance == DISTANCE_NEAR;
    return now - transfer->stalled_since > (is_near ? NEAR_STALL_TIME : STALL_TIME);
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
    const struct transfer *transfer = &operation->transfer;
    if (way == WAY_PIPELINE)
        return pipeline_room(lane, transfer->link) * (int64_t)transfer->piece_bytes;
    if (wait_is_oversubscribed) /* the other end is probably not running */
        return LARGEST_SHARED_PIECE;
    int64_t bytes = transfer->bytes / PIECES_PER_TRANSFER;
    /* A long answer to a brief stall would stall the other end in turn. */
    if (transfer->stalled_since)
        bytes =
            min64(bytes, (clock_now() - transfer->stalled_since) * BYTES_PER_STALLED_NANOSECOND);
    bytes = (int64_t)round_up(bytes, SMALLEST_SHARED_PIECE);
    return min64(max64(bytes, SMALLEST_SHARED_PIECE), LARGEST_SHARED_PIECE);
}

bool way_advance(struct lane *lane, struct operation *operation, bool hurries)
{
    struct transfer *transfer = &operation->transfer;
    int64_t moved = 0;
    for (enum transfer_way way;
         (moved < BYTES_PER_POLL || hurries) && (way = open_way(lane, transfer, hurries));) {
        struct range range = claim_range(transfer->claim, transfer->ticket, transfer->bytes,
                                         bytes_to_claim(lane, way, operation));
        if (range.bytes == 0) {
            transfer_deactivate(lane, transfer);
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

void way_send_in_return(struct lane *lane, const struct link *link)
{
    struct list *item = lane->transfers.next;
    for (int i = 0; i < TRANSFERS_PER_POLL && item != &lane->transfers; i++, item = item->next) {
        struct operation *send = CONTAINER_OF(item, struct operation, transfer.active);
        struct transfer *transfer = &send->transfer;
        if (transfer->link != link || transfer->way != WAY_PIPELINE)
            continue;
        struct range range =
            claim_range(transfer->claim, transfer->ticket, transfer->bytes, transfer->piece_bytes);
        if (range.bytes > 0) {
            transfer->stalled_since = 0;
            transfer_count_bytes(lane, send, move_range(lane, send, WAY_PIPELINE, range));
            return;
        }
    }
}

bool transfer_is_overdue(const struct lane *lane)
{
    return clock_now() - lane->transfers_left_at > LONG_ABSENCE;
}

bool transfer_advance(struct lane *lane, bool all, bool were_overdue)
{
    /* Those may all have ended since. */
    bool moved = false, hurries = were_overdue && lane->transfers_left_at;
    int64_t count = (int64_t)counter_read(&lane->transfer_count);
    for (count = all ? count : min64(count, TRANSFERS_PER_POLL); count > 0; count--) {
        struct list *first = lane->transfers.next;
        list_remove(first);
        list_append(&lane->transfers, first);
        moved |= way_advance(lane, CONTAINER_OF(first, struct operation, transfer.active), hurries);
    }
    lane->transfers_left_at = counter_read(&lane->transfer_count) ? clock_now() : 0;
    return moved;
}
