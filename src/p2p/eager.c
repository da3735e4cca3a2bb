#include "p2p/eager.h"

static const struct copy_plan small_plan = {.protocol = PROTOCOL_EAGER,
                                            .fill_lent = COPY_NEAR,
                                            .fill_returned = COPY_NEAR,
                                            .empty = COPY_NEAR};

void eager_send(struct lane *lane, struct link *link, const struct payload *payload,
                enum packet_kind kind, struct match_key envelope)
{
    struct payload_range all = {0, payload->bytes};
    struct packet *packet;
    if (all.bytes <= INLINE_BYTES) {
        packet = link_reserve(lane, link);
        payload_read(payload, 0, packet->data, all.bytes);
    } else if (all.bytes < LEAST_PLANNED_BYTES) {
        packet = cell_fill(lane, link, payload, all, &small_plan);
    } else {
        struct copy_plan plan = link_plan(link, payload, 0, link->outbox.ring.credit);
        packet = cell_fill(lane, link, payload, all, &plan);
    }
    packet_seal(packet, kind, envelope, all.bytes);
    link_send(link);
    counter_add(&lane->statistics[STATISTIC_EAGER_BYTES], all.bytes);
}

void eager_empty_cell(struct link *link, const struct packet *packet, const struct payload *payload,
                      int64_t bytes)
{
    enum copy_kernel kernel = small_plan.empty;
    if (bytes >= LEAST_PLANNED_BYTES)
        kernel = link_plan(link, &(struct payload){.bytes = bytes}, 0, NULL).empty;
    cell_empty(cell_of(link, packet), payload, (struct payload_range){0, bytes}, kernel);
}
