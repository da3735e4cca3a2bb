/* Partitioned communication: one match, and after that no messages at all.
 *
 * The sender allocates a *board* in shared memory, and sends its address once. Marking a partition
 * ready copies it to the board and appends its number, and that of the *round*, to the board's log;
 * any thread may do that, with no lock. The receiver follows the log and copies each partition out,
 * and acknowledges the round when it has them all. That completes the send, so the board is free
 * for the next. Requests match in the order that they were made, even if freed unstarted. */
#ifndef HEARTH_P2P_PARTITIONED_H
#define HEARTH_P2P_PARTITIONED_H

#include "p2p/p2p.h"

/* All return an error class. The payload is that of all the partitions together. */
int partitioned_create_send(const struct payload *payload, int partitions,
                            const struct route *route, struct request **request);
int partitioned_create_receive(const struct payload *payload, int partitions,
                               const struct route *route, struct request **request);

/* The program's buffer, from the receive of a board's address. */
const struct payload *partitioned_payload_behind(const struct operation *invitation);

int partitioned_ready(struct request *request, int partition);
int partitioned_arrived(struct request *request, int partition, bool *arrived);

#endif
