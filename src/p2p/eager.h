/* Eager messages: one packet, with the payload in it or in a cell. All under the lane's lock. */
#ifndef HEARTH_P2P_EAGER_H
#define HEARTH_P2P_EAGER_H

#include "p2p/budget.h"
#include "p2p/cell_copy.h"

/* The message has been charged to the budget, in the way that its kind says. If this returns true,
 * call eager_relieve_backlog after leaving the lane. */
bool eager_send(struct lane *lane, struct link *link, const struct payload *payload,
                enum packet_kind kind, struct match_key envelope);

/* When ranks take turns on the cores, each would otherwise send all that it has before any receiver
 * runs, and an all-to-all would hold all its bytes at once. */
void eager_relieve_backlog(int lane);

/* Copies all of a PACKET_EAGER to contiguous memory, and is done with the packet. */
ALWAYS_INLINE void eager_receive(struct lane *lane, struct link *link, const struct packet *packet,
                                 void *to, int64_t bytes)
{
    if (likely(bytes <= INLINE_BYTES)) {
        copy_small(to, packet->data, bytes);
    } else {
        cell_empty(link, packet, &(struct payload){to, bytes, NULL},
                   (struct payload_range){0, bytes});
        cell_release(lane, link, packet);
    }
    budget_refund(link, bytes);
    link_consume(link, packet);
}

#endif
