#include "p2p/cell_copy.h"

#include "base/memory.h"

/* Packing stores a few bytes at a time, which cannot be non-temporal. */
static NOINLINE void pack_by_way_of_scratch(struct lane *lane, char *cell,
                                            const struct payload *payload,
                                            struct payload_range range)
{
    if (!lane->scratch)
        lane->scratch = memory_aligned(MOST_FRAGMENT);
    payload_read(payload, range.offset, lane->scratch, range.bytes);
    copy_with(COPY_NONTEMPORAL, cell, lane->scratch, range.bytes);
}

ALWAYS_INLINE void copy_in(struct lane *lane, char *cell, const struct payload *payload,
                           struct payload_range range, enum copy_kernel kernel)
{
    if (likely(!payload->type))
        copy_with(kernel, cell, address_plus(payload->base, range.offset), range.bytes);
    else if (kernel == COPY_NONTEMPORAL)
        pack_by_way_of_scratch(lane, cell, payload, range);
    else
        payload_read(payload, range.offset, cell, range.bytes);
}

HOT struct packet *cell_fill(struct lane *lane, struct link *link, const struct payload *payload,
                             struct payload_range range, const struct copy_plan *plan)
{
    struct packet *packet = link_reserve(lane, link);
    /* A cold payload pushes everything out of the caches but the buffers that are arriving now. */
    bool may_return =
        link->returns_buffers && !plan->lends_only && (!plan->is_cold || link->piped_receives > 0);
    shared_address returned =
        may_return ? returned_take(&lane->returned, &lane->cells, &link->outbox, range.bytes) : 0;
    if (returned) {
        copy_in(lane, job_at(own_job, returned), payload, range, plan->fill_returned);
        packet->cell = returned;
        counter_add(&lane->statistics[STATISTIC_RETURNED_BYTES], range.bytes);
    } else {
        const struct cell *cell =
            cell_take(&lane->cells, &link->outbox, range.bytes, plan->is_cold);
        copy_in(lane, cell->bytes, payload, range, plan->fill_lent);
        packet->cell = cell->address;
        packet->next_cell = cell->next->address;
        if (plan->fill_lent == COPY_NONTEMPORAL)
            counter_add(&lane->statistics[STATISTIC_NONTEMPORAL_BYTES], range.bytes);
    }
    packet->cell_note = (struct cell_note){returned != 0, plan->empty};
    packet->carried = (uint16_t)range.bytes;
    return packet;
}

/* Unpacking takes so many steps for each line that it would await a far cell's lines one by one. */
void cell_unpack(const struct link *link, const struct packet *packet,
                 const struct payload *payload, struct payload_range range)
{
    const char *cell = cell_of(link, packet);
    int64_t prefetched =
        packet->cell_note.kernel == COPY_FAR ? min64(range.bytes, MOST_FRAGMENT / 2) : 0;
    for (int64_t at = 0; at < prefetched; at += CACHE_LINE)
        prefetch(cell + at);
    payload_write(payload, range.offset, cell, range.bytes);
}
