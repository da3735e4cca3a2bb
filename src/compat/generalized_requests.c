/* Generalized requests. The entry point gets this file's native callbacks, and as their state a
 * record of the program's. */
#include "compat/glue.h"

struct generalized_request {
    FOREIGN_Grequest_query_function *query;
    FOREIGN_Grequest_free_function *release;
    FOREIGN_Grequest_cancel_function *cancel;
    void *state;
};

static int query_request(void *state, MPI_Status *native)
{
    const struct generalized_request *request = state;
    FOREIGN_Status status = {.FOREIGN_SOURCE = FOREIGN_ANY_SOURCE, .FOREIGN_TAG = FOREIGN_ANY_TAG};
    int code = request->query(request->state, &status);
    status_to_native(&status, native);
    native->MPI_SOURCE = rank_to_native(status.FOREIGN_SOURCE);
    native->MPI_TAG = tag_to_native(status.FOREIGN_TAG);
    native->MPI_ERROR = error_to_native(status.FOREIGN_ERROR);
    return error_to_native(code);
}

static int release_request(void *state)
{
    struct generalized_request request = *(struct generalized_request *)state;
    free(state);
    return request.release ? error_to_native(request.release(request.state)) : MPI_SUCCESS;
}

static int cancel_request(void *state, int complete)
{
    const struct generalized_request *request = state;
    return error_to_native(request->cancel(request->state, complete));
}

int FOREIGN_Grequest_start(FOREIGN_Grequest_query_function *query_fn,
                           FOREIGN_Grequest_free_function *free_fn,
                           FOREIGN_Grequest_cancel_function *cancel_fn, void *extra_state,
                           FOREIGN_Request *request)
{
    struct generalized_request *record = memory_new(sizeof *record);
    *record = (struct generalized_request){query_fn, free_fn, cancel_fn, extra_state};
    int code = plain_Grequest_start(query_fn ? (void *)query_request : NULL, release_request,
                                    cancel_fn ? cancel_request : NULL, record, request);
    if (code != FOREIGN_SUCCESS)
        free(record);
    return code;
}
FOREIGN_EXPORT(Grequest_start)
