/* Rendezvous: the sends that wait for their receive. packet.h shows the conversation.
 *
 * Either end may move the bytes, each by the best protocol that it has, and often both do. They
 * share the work through a cursor. Each end counts the bytes that it moved or was told of, and is
 * complete when that is all of them. Everything here runs under the lane's lock.
 *
 * A *short* RTS has all of its message, in one fragment. Its CTS only says that it was matched.
 *
 *     rendezvous.c   RTS, CTS and completion
 *     transfer.c     moving ranges by an end's protocol, and taking over from an absent end
 *     pipeline.c     the protocol through cells, which always works */
#ifndef HEARTH_P2P_RENDEZVOUS_H
#define HEARTH_P2P_RENDEZVOUS_H

#include "p2p/cursor.h"
#include "p2p/engine.h"

void rendezvous_send_rts(struct lane *lane, struct link *link, struct operation *send,
                         struct match_key envelope);
/* True if the RTS was withdrawn before any receive took it. */
bool rendezvous_withdraw(struct lane *lane, struct operation *send);
/* For --check: lets `heir` carry on with a copy of the data, and completes the send. The caller
 * keeps the receiver from reading the cursor meanwhile, and knows that it has not yet. */
void rendezvous_hand_over(struct lane *lane, struct operation *send, struct operation *heir,
                          const struct payload *copy);

/* A receiver first secures an RTS, which fails if the sender has withdrawn it. */
bool rendezvous_secure(struct link *link, const struct rts *rts);
bool rendezvous_is_withdrawn(struct link *link, const struct rts *rts);
/* The receive's outcome is filled in. The caller goes on to write and count the `carried` bytes. */
void rendezvous_send_cts(struct lane *lane, struct link *link, struct operation *receive,
                         const struct rts *rts, int64_t carried);

/* Instead of that, for a short RTS. Then the receive goes on as for an eager message. */
void rendezvous_answer_short(struct lane *lane, struct link *link, struct match_key envelope,
                             const struct rts *rts);

/* Handles a packet of a rendezvous that is under way. */
void rendezvous_handle(struct lane *lane, struct link *link, const struct packet *packet);

/* Returns true if that completed the operation, which must then not be touched. */
bool rendezvous_count_bytes(struct lane *lane, struct operation *operation, int64_t bytes);

/* Addresses the link's next packet to the other end. The caller completes and sends it. */
static inline struct packet *transfer_packet(struct lane *lane, const struct transfer *transfer,
                                             enum packet_kind kind, int64_t offset)
{
    struct packet *packet = link_reserve(lane, transfer->link);
    packet->kind = kind;
    packet->request = transfer->remote_request;
    packet->offset = offset;
    return packet;
}

/* Settles this end's protocol: the plan's, as far as the other end's buffer can be reached. */
void transfer_connect(struct operation *operation, struct reach remote, bool receiver_copies);

/* A transfer is *active* while this end may have ranges to move. */
void transfer_activate(struct lane *lane, struct transfer *transfer);
void transfer_deactivate(struct lane *lane, struct transfer *transfer);

/* Moves what it can without waiting, and returns true if that was anything. It may complete the
 * operation. A program that tests seldom would move one pipeline's worth with each test, so when it
 * `is_overdue` this end copies all that it can by itself. */
bool transfer_advance(struct lane *lane, struct operation *operation, bool is_overdue);

/* For an end that has just got a returned buffer: sends a fragment back in it, if one is waiting.
 */
void transfer_send_in_return(struct lane *lane, const struct link *link);

/* For a lane whose `transfers_left_at` is set. Ask before handling packets, which can take long. */
bool transfers_are_overdue(struct lane *lane);
/* Advances a few of the lane's transfers, or all. Returns true if any moved. */
bool transfers_advance(struct lane *lane, bool all, bool were_overdue);

/* How many more fragments the link may have under way. */
int pipeline_room(struct link *link, const struct copy_plan *plan);

/* These leave the counting of the bytes to their caller. */
void pipeline_send(struct lane *lane, struct operation *send, struct payload_range range);
void pipeline_receive(struct lane *lane, struct link *link, struct operation *receive,
                      const struct packet *packet);

#endif
