/* Waiting, testing, cancelling and freeing, and generalized requests. A rank talks to itself. */
/* ranks: 0 */
#include "check.h"

#define SELF MPI_COMM_SELF

static int values[3];
static MPI_Request requests[4];

/* Three receives with tags 0 to 2, and a null request. */
static void post_receives(void)
{
    for (int i = 0; i < 3; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, 0, i, SELF, &requests[i]);
    requests[3] = MPI_REQUEST_NULL;
}

static void send_tag(int tag)
{
    MPI_Ssend(&(int){10 + tag}, 1, MPI_INT, 0, tag, SELF);
}

static void one_of_many(void)
{
    MPI_Status status;
    int index, flag;
    post_receives();
    MPI_Testany(4, requests, &index, &flag, &status);
    CHECK(!flag && index == MPI_UNDEFINED);
    send_tag(1);
    MPI_Request_get_status_any(4, requests, &index, &flag, &status);
    CHECK(flag && index == 1 && requests[1] != MPI_REQUEST_NULL);
    MPI_Waitany(4, requests, &index, &status);
    CHECK(index == 1 && status.MPI_TAG == 1 && values[1] == 11 && requests[1] == MPI_REQUEST_NULL);
    send_tag(2);
    MPI_Request_get_status(requests[2], &flag, &status);
    CHECK(flag && status.MPI_TAG == 2);
    MPI_Testany(4, requests, &index, &flag, &status);
    CHECK(flag && index == 2);
    MPI_Test(&requests[0], &flag, &status);
    CHECK(!flag);
    send_tag(0);
    MPI_Test(&requests[0], &flag, &status);
    CHECK(flag && requests[0] == MPI_REQUEST_NULL);
    MPI_Waitany(4, requests, &index, &status);
    CHECK(index == MPI_UNDEFINED && status.MPI_SOURCE == MPI_ANY_SOURCE);
}

static void some_and_all(void)
{
    MPI_Status statuses[4];
    int indices[4], count, flag;
    post_receives();
    MPI_Testsome(4, requests, &count, indices, statuses);
    CHECK_EQUAL(count, 0);
    send_tag(2);
    send_tag(0);
    MPI_Testall(4, requests, &flag, statuses);
    CHECK(!flag && requests[0] != MPI_REQUEST_NULL);
    MPI_Request_get_status_some(4, requests, &count, indices, statuses);
    CHECK_EQUAL(count, 2);
    MPI_Waitsome(4, requests, &count, indices, statuses);
    CHECK(count == 2 && indices[0] == 0 && indices[1] == 2 && statuses[1].MPI_TAG == 2);
    send_tag(1);
    MPI_Request_get_status_all(4, requests, &flag, statuses);
    CHECK(flag && statuses[1].MPI_TAG == 1 && statuses[3].MPI_TAG == MPI_ANY_TAG);
    MPI_Testall(4, requests, &flag, statuses);
    CHECK(flag && requests[1] == MPI_REQUEST_NULL);
    MPI_Waitsome(4, requests, &count, indices, statuses);
    CHECK_EQUAL(count, MPI_UNDEFINED);
}

static void errors_in_statuses(void)
{
    MPI_Status statuses[4];
    memset(statuses, 1, sizeof statuses);
    post_receives();
    send_tag(0);
    MPI_Send((int[]){1, 2}, 2, MPI_INT, 0, 1, SELF);
    send_tag(2);
    CHECK_ERROR(MPI_Waitall(4, requests, statuses), MPI_ERR_IN_STATUS);
    for (int i = 0; i < 4; i++)
        CHECK_EQUAL(statuses[i].MPI_ERROR, i == 1 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
}

static bool cancels(MPI_Request *request)
{
    MPI_Status status;
    int cancelled;
    CHECK_EQUAL(MPI_Cancel(request), MPI_SUCCESS);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    return cancelled;
}

static void cancellation(void)
{
    int found, value = 0;
    MPI_Irecv(&value, 1, MPI_INT, 0, 0, SELF, &requests[0]);
    CHECK(cancels(&requests[0]));
    /* A withdrawn message is passed over, whether or not it had reached the unexpected queue. */
    for (int probed = 0; probed < 2; probed++) {
        MPI_Issend(&(int){1}, 1, MPI_INT, 0, 0, SELF, &requests[0]);
        if (probed)
            MPI_Probe(0, 0, SELF, MPI_STATUS_IGNORE);
        CHECK(cancels(&requests[0]));
        MPI_Issend(&(int){2}, 1, MPI_INT, 0, 0, SELF, &requests[0]);
        MPI_Recv(&value, 1, MPI_INT, 0, 0, SELF, MPI_STATUS_IGNORE);
        CHECK(value == 2 && !cancels(&requests[0]));
    }
    MPI_Iprobe(0, 0, SELF, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
}

static void freeing_active_requests(void)
{
    enum { COUNT = 5000 };
    static int sent[COUNT];
    for (int i = 0; i < COUNT; i++) {
        sent[i] = i;
        MPI_Issend(&sent[i], 1, MPI_INT, 0, 0, SELF, &requests[0]);
        MPI_Request_free(&requests[0]);
    }
    for (int i = 0; i < COUNT; i++) {
        MPI_Recv(values, 1, MPI_INT, 0, 0, SELF, MPI_STATUS_IGNORE);
        CHECK_EQUAL(values[0], i);
    }
}

static int query(void *calls, MPI_Status *status)
{
    ((int *)calls)[0]++;
    MPI_Status_set_source(status, 4);
    MPI_Status_set_tag(status, 5);
    return MPI_Status_set_cancelled(status, true);
}

static int release(void *calls)
{
    ((int *)calls)[1]++;
    return MPI_SUCCESS;
}

static int cancel(void *calls, int complete)
{
    ((int *)calls)[2] += 1 + complete;
    return MPI_SUCCESS;
}

static void generalized(void)
{
    int calls[3] = {0}, flag, source, tag, error;
    MPI_Status status;
    MPI_Grequest_start(query, release, cancel, calls, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Test(&requests[0], &flag, &status);
    CHECK(!flag && calls[0] == 0 && calls[2] == 1);
    MPI_Grequest_complete(requests[0]);
    MPI_Status_set_error(&status, 77);
    MPI_Wait(&requests[0], &status);
    MPI_Status_get_source(&status, &source);
    MPI_Status_get_tag(&status, &tag);
    MPI_Status_get_error(&status, &error);
    MPI_Test_cancelled(&status, &flag);
    CHECK(source == 4 && tag == 5 && error == 77 && flag && calls[0] == 1 && calls[1] == 1);

    MPI_Grequest_start(query, release, cancel, calls, &requests[0]);
    MPI_Request copy = requests[0];
    MPI_Request_free(&requests[0]);
    CHECK_EQUAL(calls[1], 1);
    MPI_Grequest_complete(copy);
    CHECK(calls[0] == 1 && calls[1] == 2);
}

static void waiting_for_a_freed_request(void)
{
    MPI_Irecv(values, 1, MPI_INT, 0, 0, SELF, &requests[0]);
    requests[1] = requests[0];
    MPI_Request_free(&requests[0]);
    send_tag(0);
    CHECK_ERROR(MPI_Wait(&requests[1], MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
}

static void bad_arguments(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    CHECK_EQUAL(MPI_Sendrecv(NULL, 0, MPI_DATATYPE_NULL, 0, 0, NULL, 0, MPI_DATATYPE_NULL, 0, 0,
                             SELF, MPI_STATUS_IGNORE),
                MPI_SUCCESS);
    CHECK_ERROR(MPI_Send(values, -1, MPI_INT, 0, 0, SELF), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Send(NULL, 1, MPI_INT, 0, 0, SELF), MPI_ERR_BUFFER);
    CHECK_ERROR(MPI_Send(values, 1, MPI_DATATYPE_NULL, 0, 0, SELF), MPI_ERR_TYPE);
    CHECK_ERROR(MPI_Send(values, 1, MPI_INT, 1, 0, SELF), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Send(values, 1, MPI_INT, MPI_ANY_SOURCE, 0, SELF), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Send(values, 1, MPI_INT, 0, MPI_ANY_TAG, SELF), MPI_ERR_TAG);
    CHECK_ERROR(MPI_Send(values, 1, MPI_INT, 0, 0, (MPI_Comm)values), MPI_ERR_COMM);
    CHECK_ERROR(MPI_Send_c(values, INT64_MAX, MPI_INT, 0, 0, SELF), MPI_ERR_COUNT);
    CHECK_ERROR(MPI_Irecv(values, 1, MPI_INT, 0, 0, SELF, NULL), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Request_free(&request), MPI_ERR_REQUEST);
    MPI_Irecv(values, 1, MPI_INT, MPI_PROC_NULL, 0, SELF, &request);
    CHECK_ERROR(MPI_Start(&request), MPI_ERR_REQUEST);
    MPI_Request stale = request;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_ERROR(MPI_Waitall(1, &stale, MPI_STATUSES_IGNORE), MPI_ERR_REQUEST);
}

static void waitall_marks_statuses_as_successful(void)
{
    MPI_Status statuses[2] = {{.MPI_ERROR = -1}, {.MPI_ERROR = -1}};
    MPI_Irecv(NULL, 0, MPI_INT, 0, 5, SELF, &requests[0]);
    MPI_Isend(NULL, 0, MPI_INT, 0, 5, SELF, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    CHECK_EQUAL(statuses[0].MPI_ERROR, MPI_SUCCESS);
    CHECK_EQUAL(statuses[1].MPI_ERROR, MPI_SUCCESS);
}

int main(void)
{
    test_start();
    waitall_marks_statuses_as_successful();
    test_return_errors();
    one_of_many();
    some_and_all();
    errors_in_statuses();
    cancellation();
    freeing_active_requests();
    generalized();
    waiting_for_a_freed_request();
    bad_arguments();
    return test_finish();
}
