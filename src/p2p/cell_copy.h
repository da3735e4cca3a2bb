/* Copying a range of a payload into a packet's cell, and out of it. All under the lane's lock. */
#ifndef HEARTH_P2P_CELL_COPY_H
#define HEARTH_P2P_CELL_COPY_H

#include "p2p/link.h"

/* Fills a cell, and notes it in the link's next packet, which it returns. The receiver is polling
 * that slot, so the packet's other fields are best stored after this. */
struct packet *cell_fill(struct lane *lane, struct link *link, const struct payload *payload,
                         struct payload_range range, const struct copy_plan *plan);

static inline const char *cell_of(const struct link *link, const struct packet *packet)
{
    return job_at(link->peer->job, packet->cell);
}

/* For an eager packet that has a cell. */
static inline void cell_foresee_next(struct prefetch_hint *hint, const struct link *link,
                                     const struct packet *packet)
{
    if (packet->cell_note.is_returned)
        prefetch_hint_note_returned(hint, cell_of(link, packet), packet->carried);
    else
        prefetch_hint_note_lent(hint, cell_of(link, packet),
                                job_at(link->peer->job, packet->next_cell), packet->carried);
}

void cell_unpack(const struct link *link, const struct packet *packet,
                 const struct payload *payload, struct payload_range range);

/* Copies the start of the packet's cell to a range of the payload. */
ALWAYS_INLINE void cell_empty(const struct link *link, const struct packet *packet,
                              const struct payload *payload, struct payload_range range)
{
    if (unlikely(payload->type))
        cell_unpack(link, packet, payload, range);
    else
        copy_with(packet->cell_note.kernel, address_plus(payload->base, range.offset),
                  cell_of(link, packet), range.bytes);
}

/* Call once the packet's cell has been read. */
static inline void cell_release(struct lane *lane, const struct link *link,
                                const struct packet *packet)
{
    if (packet->cell_note.is_returned)
        returned_keep(&lane->returned, packet->cell, packet->carried);
    else if (link->returns_buffers)
        returned_note_lent(&lane->returned, packet->carried);
}

#endif
