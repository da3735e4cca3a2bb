/* Starting, cancelling and freeing requests, and those that the program carries out itself. */
#include "api/call.h"
#include "api/status.h"
#include "base/memory.h"
#include "wait/wait.h"

#include <stdlib.h>

static int api_start(struct request **request)
{
    return call_blame_if(request_start(*request), (*request)->owner);
}

static int api_startall(int count, MPI_Request requests[])
{
    for (int i = 0; i < count; i++) {
        struct request *request = handle_object(requests[i], OBJECT_REQUEST);
        TRY(request ? api_start(&request)
                    : call_bad_handle("one of array_of_requests", requests[i], OBJECT_REQUEST));
    }
    return MPI_SUCCESS;
}

static int api_cancel(struct request **request)
{
    uint32_t owner = (*request)->owner;
    return call_blame_if(request_cancel(*request), owner);
}

static int api_request_free(struct request **request)
{
    uint32_t owner = (*request)->owner;
    int error = request_free(*request);
    *request = NULL;
    return call_blame_if(error, owner);
}

struct generalized {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *extra_state;
};

static int callback_result(int code, const char *callback)
{
    return code ? fail(code, "the generalized request's %s returned %d", callback, code)
                : MPI_SUCCESS;
}

static int query_generalized(struct request *request)
{
    const struct generalized *callbacks = request->state;
    MPI_Status status = {0};
    status_fill(&status, &OUTCOME_EMPTY);
    int code = callbacks->query ? callbacks->query(callbacks->extra_state, &status) : MPI_SUCCESS;
    request->outcome = (struct outcome){.source = status.MPI_SOURCE,
                                        .tag = status.MPI_TAG,
                                        .cancelled = status.MPI_internal[STATUS_CANCELLED],
                                        .bytes = status_bytes(&status)};
    return callback_result(code, "query_fn");
}

static int cancel_generalized(struct request *request)
{
    const struct generalized *callbacks = request->state;
    if (!callbacks->cancel)
        return MPI_SUCCESS;
    return callback_result(callbacks->cancel(callbacks->extra_state, request_is_complete(request)),
                           "cancel_fn");
}

static int free_generalized(struct request *request)
{
    struct generalized *callbacks = request->state;
    int code = callbacks->free ? callbacks->free(callbacks->extra_state) : MPI_SUCCESS;
    free(callbacks);
    return callback_result(code, "free_fn");
}

static const struct request_class generalized_class = {.cancel = cancel_generalized,
                                                       .report = query_generalized,
                                                       .destroy = free_generalized,
                                                       .is_external = true};

static int api_grequest_start(MPI_Grequest_query_function *query_fn,
                              MPI_Grequest_free_function *free_fn,
                              MPI_Grequest_cancel_function *cancel_fn, void *extra_state,
                              struct request **request)
{
    struct generalized callbacks = {query_fn, free_fn, cancel_fn, extra_state};
    *request = request_create(&generalized_class, NULL);
    (*request)->state = memory_copy(&callbacks, sizeof callbacks);
    return MPI_SUCCESS;
}

static int api_grequest_complete(struct request *request)
{
    if (!request->class->is_external || request_is_complete(request))
        return fail(MPI_ERR_REQUEST,
                    "the request is already complete, or MPI_Grequest_start did not make it");
    bool was_freed = request_is_orphan(request);
    request_complete(request);
    peer_wake(own_peer);
    return was_freed ? request_reap_orphans() : MPI_SUCCESS;
}

#include "entries/requests.inc"
