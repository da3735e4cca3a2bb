/* How one end of a rendezvous moves bytes: see rendezvous.h.
 *
 * The pipeline is usually fastest but needs both ends inside MPI. An end that finds the other
 * stalled *takes over*: with CMA, unless it has the other's buffer mapped. */
#include "base/clock.h"
#include "copy/cma.h"
#include "p2p/rendezvous.h"

enum {
    /* Ends that both copy take a message in about this many ranges, so that they finish together.
     */
    RANGES_PER_MESSAGE = 8,
    LARGEST_RANGE = MIB,
    BYTES_PER_STALLED_NANOSECOND = 2,
    /* Two short ones in a row show a program that tests between pieces of its work. */
    LONG_ABSENCE = MILLISECOND,
    SHORT_ABSENCE = 50 * MICROSECOND,
    /* So that many transfers, or a huge one, do not hold up everything else. */
    TRANSFERS_PER_POLL = 16,
    BYTES_PER_POLL = 8 * LARGEST_RANGE,
};

static char *map_remote(struct peer *peer, struct reach remote)
{
    if (peer == own_peer)
        return (char *)(uintptr_t)remote.address;
    return remote.shared && job_try_map(peer->job, address_segment(remote.shared))
               ? job_at(peer->job, remote.shared)
               : NULL;
}

void transfer_connect(struct operation *operation, struct reach remote, bool receiver_copies)
{
    struct transfer *transfer = &operation->transfer;
    const struct copy_plan *plan = &transfer->plan;
    struct peer *peer = transfer->link->peer;
    bool are_contiguous = remote.address && !operation->payload.type;
    transfer->remote_address = remote.address;
    bool can_copy = are_contiguous ||
                    (remote.address && plan->protocol == PROTOCOL_STAGED && !operation->is_send);
    transfer->remote_mapping = can_copy && plan->may_map ? map_remote(peer, remote) : NULL;
    transfer->may_take_over =
        are_contiguous && (transfer->remote_mapping || (plan->may_use_cma && cma_works(peer)));
    if (transfer->remote_mapping && (operation->is_send || plan->protocol != PROTOCOL_PIPELINE))
        transfer->protocol = PROTOCOL_DIRECT;
    else if (transfer->may_take_over && plan->protocol == PROTOCOL_CMA &&
             (!operation->is_send || plan->sender_uses_cma))
        transfer->protocol = PROTOCOL_CMA;
    else
        transfer->protocol =
            operation->is_send && !receiver_copies ? PROTOCOL_PIPELINE : PROTOCOL_NONE;
}

void transfer_activate(struct lane *lane, struct transfer *transfer)
{
    list_append(&lane->transfers, &transfer->active);
    counter_add(&lane->transfer_count, 1);
}

void transfer_deactivate(struct lane *lane, struct transfer *transfer)
{
    if (list_is_empty(&transfer->active))
        return;
    list_remove(&transfer->active);
    list_init(&transfer->active);
    counter_add(&lane->transfer_count, -1);
    if (list_is_empty(&lane->transfers))
        lane->transfers_left_at = 0;
}

static void send_notice(struct lane *lane, struct transfer *transfer, enum packet_kind kind,
                        struct payload_range range)
{
    transfer_packet(lane, transfer, kind, range.offset)->bytes = range.bytes;
    link_send(transfer->link);
}

static bool copy_across(struct lane *lane, struct operation *operation, struct payload_range range)
{
    struct transfer *transfer = &operation->transfer;
    char *local = address_plus(operation->payload.base, range.offset);
    if (transfer->remote_mapping) {
        char *remote = transfer->remote_mapping + range.offset;
        if (operation->is_send)
            copy_with(transfer->plan.fill_lent, remote, local, range.bytes);
        else if (operation->payload.type)
            payload_write(&operation->payload, range.offset, remote, range.bytes);
        else
            copy_with(transfer->plan.empty, local, remote, range.bytes);
    } else if (cma_copy(transfer->link->peer, operation->is_send ? CMA_WRITE : CMA_READ, local,
                        transfer->remote_address + range.offset, range.bytes) != 0) {
        return false;
    }
    counter_add(
        &lane->statistics[transfer->remote_mapping ? STATISTIC_DIRECT_BYTES : STATISTIC_CMA_BYTES],
        range.bytes);
    return true;
}

/* Moves a range that this end has taken, and returns how many of its bytes it may count now. CMA
 * refuses some memory that the program can use, such as a device's, and any of a process that has
 * changed its user: then the pipeline serves. */
static int64_t move_range(struct lane *lane, struct operation *operation, enum protocol protocol,
                          struct payload_range range)
{
    struct transfer *transfer = &operation->transfer;
    if (protocol != PROTOCOL_PIPELINE) {
        if (copy_across(lane, operation, range)) {
            send_notice(lane, transfer, PACKET_COPIED, range);
            return range.bytes;
        }
        transfer->may_take_over = false;
        transfer->protocol = operation->is_send ? PROTOCOL_PIPELINE : PROTOCOL_NONE;
    }
    if (!operation->is_send) {
        send_notice(lane, transfer, PACKET_RESEND, range);
        return 0;
    }
    pipeline_send(lane, operation, range);
    return range.bytes;
}

/* The first look comes right after the latest news, and the next news may be waiting. So it does
 * not stop for the clock. */
static bool has_stalled(struct transfer *transfer)
{
    enum { LOOKED_ONCE = 1 };
    if (!transfer->stalled_since) {
        transfer->stalled_since = LOOKED_ONCE;
        return false;
    }
    int64_t now = clock_now();
    if (transfer->stalled_since == LOOKED_ONCE)
        transfer->stalled_since = now;
    return now - transfer->stalled_since > (int64_t)transfer->plan.patience * MICROSECOND;
}

/* The protocol by which this end can move a range right now, if any. */
static enum protocol protocol_now(struct transfer *transfer, bool is_overdue)
{
    enum protocol alone = transfer->remote_mapping ? PROTOCOL_DIRECT : PROTOCOL_CMA;
    if (is_overdue && transfer->may_take_over)
        return alone;
    if (transfer->protocol == PROTOCOL_PIPELINE ? pipeline_room(transfer->link, &transfer->plan) > 0
                                                : transfer->protocol != PROTOCOL_NONE) {
        transfer->stalled_since = 0;
        return transfer->protocol;
    }
    return transfer->may_take_over && has_stalled(transfer) ? alone : PROTOCOL_NONE;
}

static int64_t bytes_to_take(const struct transfer *transfer, enum protocol protocol)
{
    int64_t fragment = transfer->plan.fragment_bytes;
    if (protocol == PROTOCOL_PIPELINE)
        return pipeline_room(transfer->link, &transfer->plan) * fragment;
    if (wait_is_oversubscribed) /* the other end is probably not running */
        return LARGEST_RANGE;
    int64_t bytes = transfer->bytes / RANGES_PER_MESSAGE;
    /* A long answer to a brief stall would stall the other end in turn. */
    if (transfer->stalled_since)
        bytes =
            min64(bytes, (clock_now() - transfer->stalled_since) * BYTES_PER_STALLED_NANOSECOND);
    return min64((int64_t)round_up(max64(bytes, 1), fragment), LARGEST_RANGE);
}

static struct payload_range take_range(struct transfer *transfer, int64_t most)
{
    return cursor_take(transfer->cursor, transfer->ticket, transfer->bytes, most);
}

bool transfer_advance(struct lane *lane, struct operation *operation, bool is_overdue)
{
    struct transfer *transfer = &operation->transfer;
    int64_t moved = 0;
    for (enum protocol protocol; (moved < BYTES_PER_POLL || is_overdue) &&
                                 (protocol = protocol_now(transfer, is_overdue));) {
        struct payload_range range = take_range(transfer, bytes_to_take(transfer, protocol));
        if (range.bytes == 0) {
            transfer_deactivate(lane, transfer);
            break;
        }
        bool took_over = protocol != transfer->protocol && !is_overdue;
        moved += range.bytes;
        /* After taking over, look for news first: the other end may be back. */
        if (rendezvous_count_bytes(lane, operation, move_range(lane, operation, protocol, range)) ||
            took_over)
            break;
    }
    return moved > 0;
}

void transfer_send_in_return(struct lane *lane, const struct link *link)
{
    struct list *item = lane->transfers.next;
    for (int i = 0; i < TRANSFERS_PER_POLL && item != &lane->transfers; i++, item = item->next) {
        struct operation *send = CONTAINER_OF(item, struct operation, transfer.active);
        struct transfer *transfer = &send->transfer;
        if (transfer->link != link || transfer->protocol != PROTOCOL_PIPELINE)
            continue;
        struct payload_range range = take_range(transfer, transfer->plan.fragment_bytes);
        if (range.bytes > 0) {
            transfer->stalled_since = 0;
            pipeline_send(lane, send, range);
            rendezvous_count_bytes(lane, send, range.bytes);
            return;
        }
    }
}

bool transfers_are_overdue(struct lane *lane)
{
    int64_t absence = clock_now() - lane->transfers_left_at;
    bool is_overdue = absence > (lane->was_absent ? SHORT_ABSENCE : LONG_ABSENCE);
    lane->was_absent = absence > SHORT_ABSENCE;
    return is_overdue;
}

bool transfers_advance(struct lane *lane, bool all, bool were_overdue)
{
    /* Those may all have ended since. */
    bool moved = false, are_overdue = were_overdue && lane->transfers_left_at;
    int64_t count = (int64_t)counter_read(&lane->transfer_count);
    for (count = all ? count : min64(count, TRANSFERS_PER_POLL); count > 0; count--) {
        struct list *first = lane->transfers.next;
        list_remove(first);
        list_append(&lane->transfers, first);
        moved |= transfer_advance(lane, CONTAINER_OF(first, struct operation, transfer.active),
                                  are_overdue);
    }
    return moved;
}
