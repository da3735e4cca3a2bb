/* The commonest sends and receives: adjacent bytes, a lane that this thread has to itself, and a
 * peer that it has talked to before. These take their arguments in registers and call almost
 * nothing. Each declines, having done nothing, when anything is out of the ordinary. */
#ifndef HEARTH_P2P_QUICK_H
#define HEARTH_P2P_QUICK_H

#include "object/comm.h"
#include "p2p/request.h"

/* The most that a ring's slot carries. */
enum { INLINE_BYTES = 40 };

/* `rank` is a real rank, and there are at most INLINE_BYTES. */
bool quick_send(const void *data, size_t bytes, const struct comm *comm, int rank, int tag,
                enum traffic traffic);

/* `rank` is not MPI_PROC_NULL. Declines with NULL. */
struct request *quick_post(void *data, size_t room, const struct comm *comm, int rank, int tag,
                           enum traffic traffic);

/* `rank` is a real rank. Spins briefly for the message, and needs no request. The result holds the
 * message's tag in its high half and its length in the low; or it is QUICK_DECLINED. */
int64_t quick_receive(void *data, size_t room, const struct comm *comm, int rank, int tag,
                      enum traffic traffic);
enum { QUICK_DECLINED = -1 };

#endif
