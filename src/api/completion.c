/* Waiting for requests, testing them, and looking at them without finishing them. */
#include "api/call.h"
#include "api/status.h"
#include "p2p/progress.h"

#include <stdio.h>

/* The requests of one call. `finished` is the same array, or NULL if the call only looks. */
struct batch {
    int count;
    const MPI_Request *handles;
    MPI_Request *finished;
};

/* NULL for the null request and for an inactive one. */
static inline struct request *started(MPI_Request handle)
{
    struct request *request = handle_object(handle, OBJECT_REQUEST);
    return request && request_state(request) != REQUEST_INACTIVE ? request : NULL;
}

static COLD int refuse_handle(struct batch batch, int i)
{
    char argument[40];
    snprintf(argument, sizeof argument, "array_of_requests[%d]", i);
    return call_bad_handle(argument, batch.handles[i], OBJECT_REQUEST);
}

static int check_handles(struct batch batch)
{
    for (int i = 0; i < batch.count; i++)
        if (unlikely(!handle_object(batch.handles[i], OBJECT_REQUEST) &&
                     batch.handles[i] != MPI_REQUEST_NULL))
            return refuse_handle(batch, i);
    return MPI_SUCCESS;
}

static void fill_empty(MPI_Status *status)
{
    status_fill(status, &OUTCOME_EMPTY);
    if (status)
        status->MPI_ERROR = MPI_SUCCESS;
}

static NOINLINE int conclude_in_full(struct request **request, bool finish, MPI_Status *status)
{
    struct outcome outcome;
    uint32_t owner = (*request)->owner;
    int error = finish ? request_finish(request, &outcome) : request_report(*request, &outcome);
    status_fill(status, &outcome);
    return call_blame_if(error, owner);
}

/* Reports on a complete request. With `finish`, that ends it, and *request may become NULL. */
ALWAYS_INLINE int conclude(struct request **request, bool finish, MPI_Status *status)
{
    bool is_shared = *request == &request_already_complete;
    if (unlikely(!finish || !(is_shared || request_is_plain(*request))))
        return conclude_in_full(request, finish, status);
    status_fill(status, &(*request)->outcome);
    if (!is_shared)
        request_recycle(*request);
    *request = NULL;
    return MPI_SUCCESS;
}

ALWAYS_INLINE int conclude_at(struct batch batch, int i, struct request *request,
                              MPI_Status *status)
{
    int error = conclude(&request, batch.finished, status);
    if (!request)
        batch.finished[i] = MPI_REQUEST_NULL;
    return error;
}

static inline MPI_Status *status_at(MPI_Status *statuses, int i)
{
    return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[i];
}

/* From the first failure on, every status must carry its error. Returns MPI_ERR_IN_STATUS. */
static COLD int note_error(MPI_Status *statuses, int position, int request_index, int error,
                           bool is_first)
{
    for (int i = 0; statuses && is_first && i < position; i++)
        statuses[i].MPI_ERROR = MPI_SUCCESS;
    if (statuses)
        statuses[position].MPI_ERROR = error;
    if (!error)
        return MPI_ERR_IN_STATUS;
    return fail(MPI_ERR_IN_STATUS, "request %d failed with error %d: %s", request_index, error,
                error_detail(error));
}

/* Concludes each request from `first` on, waiting for those that are still active. */
static NOINLINE int conclude_all(struct batch batch, int first, MPI_Status *statuses)
{
    int result = MPI_SUCCESS;
    for (int i = first; i < batch.count; i++) {
        struct request *request = started(batch.handles[i]);
        int error = MPI_SUCCESS;
        if (request) {
            request_wait(request);
            error = conclude_at(batch, i, request, status_at(statuses, i));
        } else {
            fill_empty(status_at(statuses, i));
        }
        if (statuses) /* more than the standard asks, but programs rely on it */
            statuses[i].MPI_ERROR = error;
        if (error)
            result = note_error(statuses, i, i, error, !result);
    }
    return result;
}

/* Finishes requests for as long as they are ordinary sends and receives. Returns how many. */
static inline int finish_plain_requests(int count, MPI_Request requests[], MPI_Status *statuses)
{
    MPI_Request already_complete = handle_of(&request_already_complete);
    for (int i = 0; i < count; i++) {
        struct request *request = &request_already_complete;
        if (requests[i] != already_complete) {
            request = handle_object(requests[i], OBJECT_REQUEST);
            if (unlikely(!request))
                return i;
            if (!request_is_complete(request))
                request_wait(request);
            if (unlikely(!request_is_plain(request)))
                return i;
        }
        if (statuses) {
            status_fill(&statuses[i], &request->outcome);
            statuses[i].MPI_ERROR = MPI_SUCCESS;
        }
        if (request != &request_already_complete)
            request_recycle(request);
        requests[i] = MPI_REQUEST_NULL;
    }
    return count;
}

struct survey {
    int first_complete;           /* or MPI_UNDEFINED */
    struct request *first_active; /* or NULL; not looked for beyond the first complete one */
};

static struct survey survey_of(struct batch batch)
{
    struct survey survey = {MPI_UNDEFINED, NULL};
    for (int i = 0; i < batch.count; i++) {
        struct request *request = started(batch.handles[i]);
        if (request && request_is_complete(request))
            return (struct survey){i, NULL};
        if (!survey.first_active)
            survey.first_active = request;
    }
    return survey;
}

/* Until some request is complete or none is active; without `block`, for at most one pass. */
static struct survey seek_complete(struct batch batch, bool block)
{
    struct survey survey = survey_of(batch);
    if (!survey.first_active)
        return survey;
    if (!block)
        return progress_poll(request_lane(survey.first_active)) ? survey_of(batch) : survey;
    struct wait wait = wait_for_request(survey.first_active);
    do {
        progress_wait(&wait);
        survey = survey_of(batch);
    } while (survey.first_active);
    return survey;
}

static int conclude_any(struct batch batch, bool block, int *index, int *flag, MPI_Status *status)
{
    TRY(check_handles(batch));
    struct survey survey = seek_complete(batch, block);
    *index = survey.first_complete;
    *flag = !survey.first_active;
    if (*index != MPI_UNDEFINED)
        return conclude_at(batch, *index, started(batch.handles[*index]), status);
    if (*flag)
        fill_empty(status);
    return MPI_SUCCESS;
}

static struct request *first_active(struct batch batch)
{
    for (int i = 0; i < batch.count; i++) {
        struct request *request = started(batch.handles[i]);
        if (request && !request_is_complete(request))
            return request;
    }
    return NULL;
}

static int conclude_some(struct batch batch, bool block, int *outcount, int *indices,
                         MPI_Status *statuses)
{
    TRY(check_handles(batch));
    /* Even if one is complete: a request that is always so must not starve the others. */
    struct request *active = first_active(batch);
    progress_advance(active ? request_lane(active) : 0);
    struct survey survey = seek_complete(batch, block);
    if (survey.first_complete == MPI_UNDEFINED) {
        *outcount = survey.first_active ? 0 : MPI_UNDEFINED;
        return MPI_SUCCESS;
    }
    int result = MPI_SUCCESS, found = 0;
    for (int i = survey.first_complete; i < batch.count; i++) {
        struct request *request = started(batch.handles[i]);
        if (!request || !request_is_complete(request))
            continue;
        int error = conclude_at(batch, i, request, status_at(statuses, found));
        if (error || result)
            result = note_error(statuses, found, i, error, !result);
        indices[found++] = i;
    }
    *outcount = found;
    return result;
}

static int conclude_if_all_complete(struct batch batch, int *flag, MPI_Status *statuses)
{
    TRY(check_handles(batch));
    struct request *active = first_active(batch);
    *flag = !active || (progress_poll(request_lane(active)) && !first_active(batch));
    return *flag ? conclude_all(batch, 0, statuses) : MPI_SUCCESS;
}

static inline int conclude_if_complete(struct request **request, bool finish, int *flag,
                                       MPI_Status *status)
{
    if (!*request || request_state(*request) == REQUEST_INACTIVE) {
        *flag = true;
        fill_empty(status);
        return MPI_SUCCESS;
    }
    if (!request_is_complete(*request))
        progress_poll(request_lane(*request));
    *flag = request_is_complete(*request);
    return *flag ? conclude(request, finish, status) : MPI_SUCCESS;
}

static int api_wait(struct request **request, MPI_Status *status)
{
    int flag;
    if (*request)
        request_wait(*request);
    return conclude_if_complete(request, true, &flag, status);
}

static int api_test(struct request **request, int *flag, MPI_Status *status)
{
    return conclude_if_complete(request, true, flag, status);
}

static int api_request_get_status(struct request *request, int *flag, MPI_Status *status)
{
    return conclude_if_complete(&request, false, flag, status);
}

static int api_waitall(int count, MPI_Request requests[], MPI_Status *statuses)
{
    struct batch batch = {count, requests, requests};
    int finished = finish_plain_requests(count, requests, statuses);
    if (likely(finished == count))
        return MPI_SUCCESS;
    TRY(check_handles(batch));
    return conclude_all(batch, finished, statuses);
}

static int api_testall(int count, MPI_Request requests[], int *flag, MPI_Status *statuses)
{
    return conclude_if_all_complete((struct batch){count, requests, requests}, flag, statuses);
}

static int api_request_get_status_all(int count, const MPI_Request requests[], int *flag,
                                      MPI_Status *statuses)
{
    return conclude_if_all_complete((struct batch){count, requests, NULL}, flag, statuses);
}

static int api_waitany(int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    int flag;
    return conclude_any((struct batch){count, requests, requests}, true, index, &flag, status);
}

static int api_testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status)
{
    return conclude_any((struct batch){count, requests, requests}, false, index, flag, status);
}

static int api_request_get_status_any(int count, const MPI_Request requests[], int *index,
                                      int *flag, MPI_Status *status)
{
    return conclude_any((struct batch){count, requests, NULL}, false, index, flag, status);
}

static int api_waitsome(int incount, MPI_Request requests[], int *outcount, int indices[],
                        MPI_Status *statuses)
{
    return conclude_some((struct batch){incount, requests, requests}, true, outcount, indices,
                         statuses);
}

static int api_testsome(int incount, MPI_Request requests[], int *outcount, int indices[],
                        MPI_Status *statuses)
{
    return conclude_some((struct batch){incount, requests, requests}, false, outcount, indices,
                         statuses);
}

static int api_request_get_status_some(int incount, const MPI_Request requests[], int *outcount,
                                       int indices[], MPI_Status *statuses)
{
    return conclude_some((struct batch){incount, requests, NULL}, false, outcount, indices,
                         statuses);
}

#include "entries/completion.inc"
