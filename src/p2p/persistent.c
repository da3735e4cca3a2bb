#include "p2p/persistent.h"

#include "base/memory.h"
#include "p2p/buffered.h"
#include "p2p/engine.h"

#include <stdlib.h>

struct p2p_persistent {
    enum persistent_kind kind;
    struct payload payload;
    struct route route;
};

static int start(struct request *request)
{
    const struct p2p_persistent *persistent = request->state;
    const struct payload *payload = &persistent->payload;
    switch (persistent->kind) {
    case PERSISTENT_SEND:
        send_start(request, payload, &persistent->route, SEND_STANDARD);
        break;
    case PERSISTENT_SYNCHRONOUS_SEND:
        send_start(request, payload, &persistent->route, SEND_SYNCHRONOUS);
        break;
    case PERSISTENT_BUFFERED_SEND:
        TRY(buffered_send(payload, &persistent->route));
        request_complete(request);
        break;
    case PERSISTENT_RECEIVE:
        receive_start(request, payload, &persistent->route);
        break;
    }
    return MPI_SUCCESS;
}

static int cancel(struct request *request)
{
    return request->operation.is_send ? send_cancel(request) : receive_cancel(request);
}

static int destroy(struct request *request)
{
    struct p2p_persistent *persistent = request->state;
    payload_release(&persistent->payload);
    comm_release(persistent->route.comm);
    free(persistent);
    return MPI_SUCCESS;
}

struct request *persistent_create(enum persistent_kind kind, const struct payload *payload,
                                  const struct route *route)
{
    static const struct request_class class = {.start = start,
                                               .cancel = cancel,
                                               .report = receive_report,
                                               .destroy = destroy,
                                               .is_operation = true,
                                               .is_plain_persistent = true};
    struct p2p_persistent persistent = {kind, payload_retain(payload), *route};
    struct request *request = request_create_persistent(
        &class, &comm_retain(route->comm)->object, memory_copy(&persistent, sizeof persistent));
    request->operation.lane = context_lane(route->comm->context);
    return request;
}
