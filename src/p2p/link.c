#include "p2p/link.h"

#include "base/memory.h"
#include "base/settings.h"
#include "p2p/payload.h"

enum {
    MOST_BUDGET_SHARES = 32,
    MOST_PREFETCHED_BYTES = 8 * KIB,
    LEAST_TIMED_BYTES = 8 * KIB,
    BYTES_BETWEEN_TIMINGS = 512 * KIB,
};

struct link *link_create(struct lane *lane, struct peer *peer)
{
    struct link *link = memory_aligned(sizeof *link);
    link->peer = peer;
    link->takes_gifts = gifts_suit(peer);
    return peer->links[lane->number] = link;
}

void link_open_outbox(struct lane *lane, struct link *link)
{
    int64_t shares = min64(max64(1, link->peer->job->header->size - 1), MOST_BUDGET_SHARES);
    outbox_open(&link->outbox, link->peer, lane->number, settings.eager_budget / shares,
                !wait_is_oversubscribed);
    channels_pair_up(&link->outbox, &link->inbox);
}

bool link_is_distant(struct link *link, int64_t bytes)
{
    if (wait_is_oversubscribed)
        return false;
    if ((link->streaming.bytes_until_probe -= bytes) < 0)
        streaming_probe(&link->streaming, link->outbox.ring.credit);
    return streaming_pays(&link->streaming);
}

/* Packing moves a few bytes at a time, which is slow on lines that must come from another cache.
 * So large pieces pass through this. */
static char *scratch_of(struct lane *lane)
{
    if (!lane->scratch)
        lane->scratch = memory_aligned(LARGEST_CELL);
    return lane->scratch;
}

/* These two return how far into the cell the bytes begin. */
static size_t fill_cell(char *cell, const struct payload *payload, int64_t offset, int64_t bytes)
{
    if (payload->type) {
        payload_read(payload, offset, cell, bytes);
        return 0;
    }
    const char *from = address_plus(payload->base, offset);
    size_t shift = bytes >= COPY_LARGE_BYTES ? copy_best_shift(from, bytes) : 0; /* saves a call */
    if (payload_is_cold(payload))
        copy_cold_bytes(cell + shift, from, bytes);
    else
        copy_any_near(cell + shift, from, bytes);
    return shift;
}

static size_t fill_lent_cell(struct lane *lane, struct link *link, char *cell,
                             const struct payload *payload, int64_t offset, int64_t bytes)
{
    if (bytes < STREAMING_LEAST_BYTES || !link_is_distant(link, bytes))
        return fill_cell(cell, payload, offset, bytes);
    if (!payload->type) {
        streaming_copy(cell, address_plus(payload->base, offset), bytes);
    } else {
        payload_read(payload, offset, scratch_of(lane), bytes);
        streaming_copy(cell, lane->scratch, bytes);
    }
    return 0;
}

shared_address link_fill_gift(struct lane *lane, const struct link *link,
                              const struct payload *payload, int64_t offset, int64_t bytes)
{
    /* With a cold payload, only the gifts that are arriving right now are still warm. */
    bool gives = link->takes_gifts && (!payload_is_cold(payload) || link->piped_receives > 0);
    shared_address gift = gives ? gift_take(&lane->gifts, bytes) : 0;
    return gift ? gift + fill_cell(job_at(own_job, gift), payload, offset, bytes) : 0;
}

void link_load_cell(struct lane *lane, struct link *link, const struct payload *payload,
                    int64_t offset, int64_t bytes)
{
    shared_address gift = link_fill_gift(lane, link, payload, offset, bytes);
    if (gift) {
        link_load_gift(link, gift, bytes);
        return;
    }
    const struct cell *cell =
        cell_take(&lane->cells, &link->outbox, bytes, payload_is_cold(payload));
    size_t shift = fill_lent_cell(lane, link, cell->bytes, payload, offset, bytes);
    struct packet *packet = outbox_packet(&link->outbox);
    packet->cell = cell->address + shift;
    packet->next_cell = cell->next->address;
    packet->is_gift = false;
    packet->carried = (uint16_t)bytes;
}

void link_fetch(struct link *link, void *to, const char *from, int64_t bytes)
{
    link->fetched_since_offer = true;
    if (bytes >= LEAST_TIMED_BYTES && (link->bytes_until_timing -= bytes) < 0) {
        link->distance = streaming_distance_of(from + bytes / 2);
        link->bytes_until_timing = BYTES_BETWEEN_TIMINGS;
    }
    if (link->distance == DISTANCE_NEAR)
        copy_near_bytes(to, from, bytes);
    else
        copy_far_bytes(to, from, bytes);
}

void link_fetch_payload(struct link *link, const struct payload *payload, int64_t offset,
                        const char *from, int64_t bytes)
{
    if (!payload->type) {
        link_fetch(link, address_plus(payload->base, offset), from, bytes);
        return;
    }
    /* Unpacking takes so many steps for each line that it would await the lines one by one. */
    for (int64_t at = 0; at < min64(bytes, MOST_PREFETCHED_BYTES); at += CACHE_LINE)
        __builtin_prefetch(from + at, 0, 2);
    payload_write(payload, offset, from, bytes);
}

void link_unload_cell(struct lane *lane, struct link *link, const struct packet *packet, void *to)
{
    link_fetch(link, to, link_cell(link, packet), packet->carried);
    link_leave_cell(lane, link, packet);
}
