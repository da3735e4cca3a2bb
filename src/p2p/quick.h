/* Standard sends and receives of adjacent bytes. These take their arguments in registers, and call
 * almost nothing if the thread has the lane to itself and has talked to the peer before. When
 * anything is out of the ordinary they pass the operation to its general form. */
#ifndef HEARTH_P2P_QUICK_H
#define HEARTH_P2P_QUICK_H

#include "object/comm.h"
#include "p2p/request.h"

/* `rank` is a real rank. May return request_already_complete. */
struct request *quick_start_send(const void *data, int64_t bytes, struct comm *comm, int rank,
                                 int tag, enum traffic traffic);

/* `rank` is not MPI_PROC_NULL. */
struct request *quick_start_receive(void *data, int64_t room, struct comm *comm, int rank, int tag,
                                    enum traffic traffic);

struct quick_result {
    struct request *pending; /* if not NULL, the receive goes on as this, and the rest is unset */
    int tag, bytes;
};

/* `rank` is a real rank. Spins briefly for the message, which then needs no request. */
struct quick_result quick_receive(void *data, int64_t room, struct comm *comm, int rank, int tag,
                                  enum traffic traffic);

#endif
