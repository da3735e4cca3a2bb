#include "api/message.h"

void message_explain_tag(enum message_direction direction, int tag)
{
    error_describe(MPI_ERR_TAG, "tag is %d; pass a tag from 0 to %d%s", tag, INT_MAX,
                   direction == INCOMING ? ", or MPI_ANY_TAG" : "");
}

void message_explain_rank(enum message_direction direction, int rank, const struct comm *comm)
{
    error_describe(MPI_ERR_RANK, "%s is %d, but the communicator has ranks 0 to %d",
                   direction == OUTGOING ? "dest" : "source", rank, comm->peer_count - 1);
}
