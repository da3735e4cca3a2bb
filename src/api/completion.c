/* Waiting for requests, testing them, and looking at them without finishing them.
 *
 * Programs finish a long array with many calls, so two things keep that from being quadratic. A
 * search starts at the thread's *cursor*, where its last one ended. And each scan of the whole
 * array is followed by polls that cost about as much, so that the next scan finds many complete. */
#include "api/completion.h"

#include "api/call.h"
#include "api/status.h"
#include "p2p/parking.h"

#include <stdio.h>

/* Checking and scanning this many requests takes about as long as one poll. */
enum { REQUESTS_PER_POLL = 64 };

/* The requests of one call. It fits two registers: passed through memory, its copies would stall on
 * the stores before them. */
struct request_array {
    MPI_Request *handles;
    int count;
    bool finishes; /* or else the call only looks, and never writes the handles */
};

static inline struct request_array to_finish(int count, MPI_Request *requests)
{
    return (struct request_array){requests, count, true};
}

static inline struct request_array to_look_at(int count, const MPI_Request *requests)
{
    return (struct request_array){(MPI_Request *)requests, count, false};
}

/* NULL for the null request and for an inactive one. */
static inline struct request *started(MPI_Request handle)
{
    struct request *request = handle_object(handle, OBJECT_REQUEST);
    return request && request_state(request) != REQUEST_INACTIVE ? request : NULL;
}

static COLD int refuse_handle(struct request_array array, int i)
{
    char argument[40];
    snprintf(argument, sizeof argument, "array_of_requests[%d]", i);
    return call_bad_handle(argument, array.handles[i], OBJECT_REQUEST);
}

static int check_handles(struct request_array array)
{
    for (int i = 0; i < array.count; i++)
        if (unlikely(!handle_object(array.handles[i], OBJECT_REQUEST) &&
                     array.handles[i] != MPI_REQUEST_NULL))
            return refuse_handle(array, i);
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
    if (unlikely(!finish || !(is_shared || request_is_plain(*request)))) {
        if (!finish || !request_finish_if_plain_persistent(*request))
            return conclude_in_full(request, finish, status);
        status_fill(status, &(*request)->outcome);
        return MPI_SUCCESS;
    }
    status_fill(status, &(*request)->outcome);
    if (!is_shared)
        request_recycle(*request);
    *request = NULL;
    return MPI_SUCCESS;
}

ALWAYS_INLINE int conclude_at(struct request_array array, int i, struct request *request,
                              MPI_Status *status)
{
    int error = conclude(&request, array.finishes, status);
    if (!request)
        array.handles[i] = MPI_REQUEST_NULL;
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
static NOINLINE int conclude_all(struct request_array array, int first, MPI_Status *statuses)
{
    int result = MPI_SUCCESS;
    for (int i = first; i < array.count; i++) {
        struct request *request = started(array.handles[i]);
        int error = MPI_SUCCESS;
        if (request) {
            request_wait(request);
            error = conclude_at(array, i, request, status_at(statuses, i));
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

static inline bool is_long(struct request_array array)
{
    return unlikely(array.count >= REQUESTS_PER_POLL);
}

static inline bool is_in_state(struct request_array array, int i, enum request_state state)
{
    struct request *request = handle_object(array.handles[i], OBJECT_REQUEST);
    return request && request_state(request) == state;
}

/* Outwards, since requests may complete in either order. */
static NOINLINE int find_from_cursor(struct request_array array, enum request_state state)
{
    int *cursor = &thread_self()->request_cursor;
    int up = *cursor < array.count ? *cursor : 0, down = up - 1;
    for (; up < array.count || down >= 0; up += up < array.count, down -= down >= 0) {
        if (up < array.count && is_in_state(array, up, state))
            return *cursor = up;
        if (down >= 0 && is_in_state(array, down, state))
            return *cursor = down;
    }
    return MPI_UNDEFINED;
}

int completion_foresee(int count, const MPI_Request *requests)
{
    struct request_array array = to_look_at(count, requests);
    return is_long(array) ? find_from_cursor(array, REQUEST_COMPLETE) : MPI_UNDEFINED;
}

static inline int find_first(struct request_array array, enum request_state state)
{
    for (int i = 0; i < array.count; i++)
        if (is_in_state(array, i, state))
            return i;
    return MPI_UNDEFINED;
}

/* The index of some request in that state, or MPI_UNDEFINED. */
static inline int find_any(struct request_array array, enum request_state state)
{
    return is_long(array) ? find_from_cursor(array, state) : find_first(array, state);
}

static inline struct request *request_at(struct request_array array, int i)
{
    return i == MPI_UNDEFINED ? NULL : handle_object(array.handles[i], OBJECT_REQUEST);
}

/* The polls that go with one scan. True if anything happened. */
static inline bool poll_between_scans(struct request_array array, int lane)
{
    bool advanced = false;
    for (int polls = array.count / REQUESTS_PER_POLL; unlikely(polls > 0); polls--)
        advanced |= progress_advance(lane);
    return advanced;
}

struct array_wait {
    struct wait wait;
    struct request_array array;
};

static void watch_array(struct wait *wait, struct thread *sleeper)
{
    struct request_array array = CONTAINER_OF(wait, struct array_wait, wait)->array;
    for (int i = 0; i < array.count; i++) {
        struct request *request = started(array.handles[i]);
        if (request && request != &request_already_complete)
            request_set_sleeper(request, sleeper);
    }
}

/* These two return the index of a complete request. */
static int await_complete(struct request_array array, const struct request *awaited)
{
    struct array_wait whole = {wait_for_request(awaited), array};
    struct wait *wait = &whole.wait;
    wait->watch = watch_array;
    int index;
    do {
        progress_wait(wait);
        if (poll_between_scans(array, wait->lane))
            wait->waiter = (struct waiter){0};
    } while ((index = find_any(array, REQUEST_COMPLETE)) == MPI_UNDEFINED);
    parking_end(wait);
    return index;
}

/* Or MPI_UNDEFINED. */
static inline int poll_for_complete(struct request_array array, const struct request *awaited)
{
    int lane = request_lane(awaited);
    bool advanced = poll_between_scans(array, lane) || progress_poll(lane);
    return advanced ? find_any(array, REQUEST_COMPLETE) : MPI_UNDEFINED;
}

struct request_survey {
    int complete; /* an index, or MPI_UNDEFINED */
    /* Stands for the active requests in a wait, or is NULL. One that the program completes by its
     * own means comes first, since a wait for that is never taken for a deadlock. */
    const struct request *awaited;
};

/* Also checks the handles that it passes. Returns an error class. */
ALWAYS_INLINE int survey_requests(struct request_array array, bool stops_at_complete,
                                  struct request_survey *survey)
{
    *survey = (struct request_survey){MPI_UNDEFINED, NULL};
    for (int i = 0; i < array.count; i++) {
        const struct request *request = handle_object(array.handles[i], OBJECT_REQUEST);
        if (unlikely(!request && array.handles[i] != MPI_REQUEST_NULL))
            return refuse_handle(array, i);
        enum request_state state = request ? request_state(request) : REQUEST_INACTIVE;
        if (state == REQUEST_COMPLETE && survey->complete == MPI_UNDEFINED)
            survey->complete = i;
        else if (state == REQUEST_ACTIVE && (!survey->awaited || request->class->is_external))
            survey->awaited = request;
        if (stops_at_complete && state == REQUEST_COMPLETE)
            break;
    }
    return MPI_SUCCESS;
}

static inline bool is_pending(struct request_survey survey)
{
    return survey.complete == MPI_UNDEFINED && survey.awaited;
}

ALWAYS_INLINE int conclude_any(struct request_array array, bool block, int *index, int *flag,
                               MPI_Status *status)
{
    struct request_survey survey = {
        is_long(array) ? find_from_cursor(array, REQUEST_COMPLETE) : MPI_UNDEFINED, NULL};
    if (survey.complete == MPI_UNDEFINED)
        TRY(survey_requests(array, true, &survey));
    if (is_pending(survey))
        survey.complete = (block ? await_complete : poll_for_complete)(array, survey.awaited);
    *index = survey.complete;
    *flag = !is_pending(survey);
    if (*index != MPI_UNDEFINED)
        return conclude_at(array, *index, request_at(array, *index), status);
    if (*flag)
        fill_empty(status);
    return MPI_SUCCESS;
}

static int conclude_some(struct request_array array, bool block, int *outcount, int *indices,
                         MPI_Status *statuses)
{
    struct request_survey survey;
    TRY(survey_requests(array, false, &survey));
    if (is_pending(survey)) {
        survey.complete = (block ? await_complete : poll_for_complete)(array, survey.awaited);
    } else { /* a request that is always complete must not starve the others */
        int lane = survey.awaited ? request_lane(survey.awaited) : 0;
        progress_advance(lane);
        if (survey.awaited)
            poll_between_scans(array, lane);
    }
    if (survey.complete == MPI_UNDEFINED) {
        *outcount = survey.awaited ? 0 : MPI_UNDEFINED;
        return MPI_SUCCESS;
    }
    int result = MPI_SUCCESS, found = 0;
    for (int i = 0; i < array.count; i++) {
        if (!is_in_state(array, i, REQUEST_COMPLETE))
            continue;
        int error = conclude_at(array, i, request_at(array, i), status_at(statuses, found));
        if (error || result)
            result = note_error(statuses, found, i, error, !result);
        indices[found++] = i;
    }
    *outcount = found;
    return result;
}

static int conclude_if_all_complete(struct request_array array, int *flag, MPI_Status *statuses)
{
    struct request *active = request_at(array, find_any(array, REQUEST_ACTIVE));
    *flag = !active || (progress_poll(request_lane(active)) &&
                        find_any(array, REQUEST_ACTIVE) == MPI_UNDEFINED);
    if (*flag || !is_long(array))
        TRY(check_handles(array));
    return *flag ? conclude_all(array, 0, statuses) : MPI_SUCCESS;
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

ALWAYS_INLINE int api_wait(struct request **request, MPI_Status *status)
{
    if (unlikely(!*request || request_state(*request) == REQUEST_INACTIVE)) {
        fill_empty(status);
        return MPI_SUCCESS;
    }
    if (!request_is_complete(*request))
        request_wait(*request);
    return conclude(request, true, status);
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
    struct request_array array = to_finish(count, requests);
    int finished = finish_plain_requests(count, requests, statuses);
    if (likely(finished == count))
        return MPI_SUCCESS;
    TRY(check_handles(array));
    return conclude_all(array, finished, statuses);
}

static int api_testall(int count, MPI_Request requests[], int *flag, MPI_Status *statuses)
{
    return conclude_if_all_complete(to_finish(count, requests), flag, statuses);
}

static int api_request_get_status_all(int count, const MPI_Request requests[], int *flag,
                                      MPI_Status *statuses)
{
    return conclude_if_all_complete(to_look_at(count, requests), flag, statuses);
}

static int api_waitany(int count, MPI_Request requests[], int *index, MPI_Status *status)
{
    int flag;
    return conclude_any(to_finish(count, requests), true, index, &flag, status);
}

static int api_testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status)
{
    return conclude_any(to_finish(count, requests), false, index, flag, status);
}

static int api_request_get_status_any(int count, const MPI_Request requests[], int *index,
                                      int *flag, MPI_Status *status)
{
    return conclude_any(to_look_at(count, requests), false, index, flag, status);
}

static int api_waitsome(int incount, MPI_Request requests[], int *outcount, int indices[],
                        MPI_Status *statuses)
{
    return conclude_some(to_finish(incount, requests), true, outcount, indices, statuses);
}

static int api_testsome(int incount, MPI_Request requests[], int *outcount, int indices[],
                        MPI_Status *statuses)
{
    return conclude_some(to_finish(incount, requests), false, outcount, indices, statuses);
}

static int api_request_get_status_some(int incount, const MPI_Request requests[], int *outcount,
                                       int indices[], MPI_Status *statuses)
{
    return conclude_some(to_look_at(incount, requests), false, outcount, indices, statuses);
}

#include "entries/completion.inc"
