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
        struct copy_plan plan = link_plan(link, payload, 0);
        packet = cell_fill(lane, link, payload, all, &plan);
    }
    packet_seal(packet, kind, envelope, all.bytes);
    link_send(link);
    counter_add(&lane->statistics[STATISTIC_EAGER_BYTES], all.bytes);
}
