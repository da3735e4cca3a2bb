#include "p2p/payload.h"

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

int payload_duplicate(const struct payload *payload, struct payload *copy)
{
    *copy = payload_of_bytes(malloc(max64(payload->bytes, 1)), payload->bytes);
    if (!copy->base)
        return fail(MPI_ERR_NO_MEM, "no memory for a copy of the message's %" PRId64 " bytes",
                    payload->bytes);
    payload_read(payload, 0, copy->base, payload->bytes);
    return MPI_SUCCESS;
}
