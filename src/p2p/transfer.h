/* Rendezvous: the sends that wait for their receive. packet.h shows the conversation.
 *
 * Either end may move the bytes, each in the best *way* that it has, and often both do. They share
 * the work through a claim. Each end counts the bytes that it moved or was told of, and is complete
 * when that is all of them.
 *
 * This is what its three files share, all under the lane's lock. engine.h has their entry points.
 *
 *     transfer.c   offering, accepting and completing
 *     way.c        choosing a way, and moving pieces in it
 *     pipeline.c   the way through cells, which always works */
#ifndef HEARTH_P2P_TRANSFER_H
#define HEARTH_P2P_TRANSFER_H

#include "p2p/claim.h"
#include "p2p/engine.h"

/* In the order of the words of HEARTH_LARGE_PATH. */
enum { PATH_AUTO, PATH_DIRECT, PATH_SYSCALL, PATH_PIPELINE };
enum { PIECES_PER_TRANSFER = 8 };

/* A transfer is *active* while this end may have pieces to move. */
static inline void transfer_activate(struct lane *lane, struct transfer *transfer)
{
    list_append(&lane->transfers, &transfer->active);
    counter_add(&lane->transfer_count, 1);
}

static inline void transfer_deactivate(struct lane *lane, struct transfer *transfer)
{
    if (list_is_empty(&transfer->active))
        return;
    list_remove(&transfer->active);
    list_init(&transfer->active);
    counter_add(&lane->transfer_count, -1);
    if (list_is_empty(&lane->transfers))
        lane->transfers_left_at = 0;
}

/* The next packet for the other end, which the caller completes and sends. */
static inline struct packet *transfer_packet(struct lane *lane, struct transfer *transfer,
                                             enum packet_kind kind, int64_t offset)
{
    struct packet *packet = outbox_packet(link_outbox(lane, transfer->link));
    packet->kind = kind;
    packet->request = transfer->remote_request;
    packet->offset = offset;
    return packet;
}

/* How the other end may reach the payload's first `bytes`. */
struct reach way_reach_of(const struct payload *payload, int64_t bytes);
/* Picks this end's way, from where the two buffers lie. A receiver that copies by itself says so
 * by `pulls`, which spares the sender the pipeline. */
void way_choose(struct operation *operation, struct reach remote, bool receiver_pulls);
/* Moves what it can without waiting, and returns true if that was anything. It may complete the
 * operation. A program that tests seldom would move one pipeline's worth with each test, so it
 * `hurries`. */
bool way_advance(struct lane *lane, struct operation *operation, bool hurries);
/* For an end that has just been given a cell: sends a piece back, if the link has one waiting. */
void way_send_in_return(struct lane *lane, const struct link *link);

/* Small pieces let the receiver start sooner, but each has a fixed cost. So they pay only where an
 * idle receiver `waits_nearby`. */
int64_t pipeline_piece(const struct payload *payload, bool waits_nearby);
int64_t pipeline_first_piece(const struct payload *payload, int64_t most);
/* How many more pieces the link may have under way. Looks at the credit only if that seems none. */
int pipeline_room(const struct lane *lane, struct link *link);

/* The *early piece* follows the carried one. The sender puts it in a gift while its offer and the
 * acceptance cross, and then either sends or drops it. */
void pipeline_fill_early(struct lane *lane, struct operation *send);
void pipeline_drop_early(struct lane *lane, struct operation *send);

/* These leave the counting of the bytes to their caller. The first returns how many it sent: none
 * if there is no early piece, or the receiver has no room for it or has fetched it already. */
int64_t pipeline_send_early(struct lane *lane, struct operation *send);
void pipeline_send(struct lane *lane, struct operation *send, struct range range);
void pipeline_receive(struct lane *lane, struct link *link, struct operation *receive,
                      const struct packet *packet);

#endif
