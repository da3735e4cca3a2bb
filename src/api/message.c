#include "api/message.h"

int message_explain_route(enum direction direction, int rank, int tag, const struct comm *comm)
{
    if (tag < 0 && (direction == OUTGOING || tag != MPI_ANY_TAG))
        return fail(MPI_ERR_TAG, "tag is %d; pass a tag from 0 to %d%s", tag, INT_MAX,
                    direction == INCOMING ? ", or MPI_ANY_TAG" : "");
    return fail(MPI_ERR_RANK, "%s is %d, but the communicator has ranks 0 to %d",
                direction == OUTGOING ? "dest" : "source", rank, comm->peer_count - 1);
}
