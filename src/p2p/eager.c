#include "p2p/eager.h"

#include "p2p/progress.h"

#include <sched.h>

HOT bool eager_send(struct lane *lane, struct link *link, const struct payload *payload,
                    enum packet_kind kind, struct match_key envelope)
{
    struct payload_range all = {0, payload->bytes};
    struct packet *packet;
    shared_address next_cell = 0;
    if (all.bytes <= INLINE_BYTES) {
        packet = link_reserve(lane, link);
        payload_read(payload, 0, packet->data, all.bytes);
    } else if (all.bytes < LEAST_PLANNED_BYTES) {
        packet = cell_fill(lane, link, payload, all, &copy_plan_small);
        if (!packet->cell_note.is_returned && !wait_is_oversubscribed)
            next_cell = packet->next_cell;
    } else {
        struct copy_plan plan = link_plan(lane, link, payload, 0);
        packet = cell_fill(lane, link, payload, all, &plan);
    }
    packet_seal(packet, kind, envelope, all.bytes);
    link_send(link);
    /* That cell is in the cache of its last reader. Fetching it now overlaps with whatever the
     * program does before its next send. */
    if (next_cell)
        prefetch_range_for_writing(job_at(own_job, next_cell), all.bytes);
    counter_add(&lane->statistics[STATISTIC_EAGER_BYTES], all.bytes);
    if (likely(!lane->cells.is_backlogged))
        return false;
    lane->cells.is_backlogged = false;
    return wait_is_oversubscribed;
}

/* The kernel picks the next rank as it likes, so one yield does not give each a turn. This goes on
 * while the others are sending too, and not for ranks that compute. */
void eager_relieve_backlog(int lane)
{
    enum { MOST_YIELDS = 8 };
    const struct job_header *header = own_job->header;
    progress_advance(lane);
    for (int yields = 0; yields < MOST_YIELDS; yields++) {
        uint32_t misses = atomic_load_explicit(&header->buffer_misses, memory_order_relaxed);
        sched_yield();
        if (!progress_advance(lane) &&
            misses == atomic_load_explicit(&header->buffer_misses, memory_order_relaxed))
            break;
    }
}
