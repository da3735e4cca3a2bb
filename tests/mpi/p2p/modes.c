/* Every way to send and receive, in its plain and its large-count form. */
/* ranks: 1 2 5 */
#include "check.h"

#define WORLD MPI_COMM_WORLD
enum { WORDS = 9000 }; /* too many to be sent eagerly */

static int out[WORDS], in[WORDS], next, previous, round_number;

static void prepare(void)
{
    pattern_fill(out, sizeof out, ++round_number * 100 + world_rank);
    memset(in, 0, sizeof in);
}

static void verify(void)
{
    CHECK(pattern_holds(in, sizeof in, round_number * 100 + previous));
}

/* The receive is posted first, so that ready sends are right too. */
#define EXCHANGE(receive, ...)                                                                     \
    do {                                                                                           \
        MPI_Request incoming, request = MPI_REQUEST_NULL;                                          \
        prepare();                                                                                 \
        receive(in, WORDS, MPI_INT, previous, 0, WORLD, &incoming);                                \
        MPI_Barrier(WORLD);                                                                        \
        __VA_ARGS__;                                                                               \
        MPI_Wait(&request, MPI_STATUS_IGNORE);                                                     \
        MPI_Wait(&incoming, MPI_STATUS_IGNORE);                                                    \
        verify();                                                                                  \
    } while (0)
#define OUT out, WORDS, MPI_INT, next, 0
#define IN in, WORDS, MPI_INT, previous, 0

static void plain_sends(void)
{
    EXCHANGE(MPI_Irecv, MPI_Send(OUT, WORLD));
    EXCHANGE(MPI_Irecv, MPI_Ssend(OUT, WORLD));
    EXCHANGE(MPI_Irecv, MPI_Rsend(OUT, WORLD));
    EXCHANGE(MPI_Irecv, MPI_Bsend(OUT, WORLD));
    EXCHANGE(MPI_Irecv, MPI_Isend(OUT, WORLD, &request));
    EXCHANGE(MPI_Irecv, MPI_Issend(OUT, WORLD, &request));
    EXCHANGE(MPI_Irecv, MPI_Irsend(OUT, WORLD, &request));
    EXCHANGE(MPI_Irecv, MPI_Ibsend(OUT, WORLD, &request));
}

static void large_count_sends(void)
{
    EXCHANGE(MPI_Irecv_c, MPI_Send_c(OUT, WORLD));
    EXCHANGE(MPI_Irecv_c, MPI_Ssend_c(OUT, WORLD));
    EXCHANGE(MPI_Irecv_c, MPI_Rsend_c(OUT, WORLD));
    EXCHANGE(MPI_Irecv_c, MPI_Bsend_c(OUT, WORLD));
    EXCHANGE(MPI_Irecv_c, MPI_Isend_c(OUT, WORLD, &request));
    EXCHANGE(MPI_Irecv_c, MPI_Issend_c(OUT, WORLD, &request));
    EXCHANGE(MPI_Irecv_c, MPI_Irsend_c(OUT, WORLD, &request));
    EXCHANGE(MPI_Irecv_c, MPI_Ibsend_c(OUT, WORLD, &request));
}

static void persistent(void)
{
    MPI_Request sends[8], receives[2];
    MPI_Send_init(OUT, WORLD, &sends[0]);
    MPI_Ssend_init(OUT, WORLD, &sends[1]);
    MPI_Rsend_init(OUT, WORLD, &sends[2]);
    MPI_Bsend_init(OUT, WORLD, &sends[3]);
    MPI_Send_init_c(OUT, WORLD, &sends[4]);
    MPI_Ssend_init_c(OUT, WORLD, &sends[5]);
    MPI_Rsend_init_c(OUT, WORLD, &sends[6]);
    MPI_Bsend_init_c(OUT, WORLD, &sends[7]);
    MPI_Recv_init(IN, WORLD, &receives[0]);
    MPI_Recv_init_c(IN, WORLD, &receives[1]);
    for (int i = 0; i < 16; i++) {
        prepare();
        MPI_Startall(1, &receives[i % 2]);
        MPI_Barrier(WORLD);
        MPI_Start(&sends[i % 8]);
        MPI_Waitall(8, sends, MPI_STATUSES_IGNORE);
        MPI_Waitall(2, receives, MPI_STATUSES_IGNORE);
        verify();
    }
    for (int i = 0; i < 10; i++)
        CHECK_EQUAL(MPI_Request_free(i < 8 ? &sends[i] : &receives[i - 8]), MPI_SUCCESS);
}

static void two_way(void)
{
    for (int form = 0; form < 8; form++) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Status status = {.MPI_SOURCE = -1};
        prepare();
        if (form >= 4)
            memcpy(in, out, sizeof in);
        if (form == 0)
            MPI_Sendrecv(OUT, IN, WORLD, &status);
        else if (form == 1)
            MPI_Sendrecv_c(OUT, IN, WORLD, &status);
        else if (form == 2)
            MPI_Isendrecv(OUT, IN, WORLD, &request);
        else if (form == 3)
            MPI_Isendrecv_c(OUT, IN, WORLD, &request);
        else if (form == 4)
            MPI_Sendrecv_replace(in, WORDS, MPI_INT, next, 0, previous, 0, WORLD, &status);
        else if (form == 5)
            MPI_Sendrecv_replace_c(in, WORDS, MPI_INT, next, 0, previous, 0, WORLD, &status);
        else if (form == 6)
            MPI_Isendrecv_replace(in, WORDS, MPI_INT, next, 0, previous, 0, WORLD, &request);
        else
            MPI_Isendrecv_replace_c(in, WORDS, MPI_INT, next, 0, previous, 0, WORLD, &request);
        if (request != MPI_REQUEST_NULL)
            MPI_Wait(&request, &status);
        CHECK_EQUAL(status.MPI_SOURCE, previous);
        verify();
    }
}

static void matched_probes(void)
{
    for (int form = 0; form < 4; form++) {
        MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        MPI_Message message;
        MPI_Status status;
        MPI_Count count;
        int found = form % 2;
        prepare();
        MPI_Isend(out, WORDS, MPI_INT, next, form, WORLD, &requests[0]);
        if (found)
            MPI_Mprobe(previous, MPI_ANY_TAG, WORLD, &message, &status);
        while (!found)
            MPI_Improbe(previous, MPI_ANY_TAG, WORLD, &found, &message, &status);
        MPI_Get_count_c(&status, MPI_INT, &count);
        CHECK(count == WORDS && status.MPI_TAG == form);
        MPI_Iprobe(previous, form, WORLD, &found, MPI_STATUS_IGNORE);
        CHECK(!found);
        if (form == 0)
            MPI_Mrecv(in, WORDS, MPI_INT, &message, MPI_STATUS_IGNORE);
        else if (form == 1)
            MPI_Mrecv_c(in, WORDS, MPI_INT, &message, MPI_STATUS_IGNORE);
        else if (form == 2)
            MPI_Imrecv(in, WORDS, MPI_INT, &message, &requests[1]);
        else
            MPI_Imrecv_c(in, WORDS, MPI_INT, &message, &requests[1]);
        CHECK(message == MPI_MESSAGE_NULL);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        verify();
    }
}

static void check_from_nobody(MPI_Status *status)
{
    int count;
    MPI_Get_count(status, MPI_INT, &count);
    CHECK(status->MPI_SOURCE == MPI_PROC_NULL && status->MPI_TAG == MPI_ANY_TAG && count == 0);
    memset(status, 1, sizeof *status);
}

static void null_process(void)
{
    MPI_Status status;
    MPI_Request request;
    MPI_Message message;
    MPI_Recv_c(in, 1, MPI_INT, MPI_PROC_NULL, 5, WORLD, &status);
    check_from_nobody(&status);
    MPI_Isendrecv(out, 1, MPI_INT, MPI_PROC_NULL, 5, in, 1, MPI_INT, MPI_PROC_NULL, 5, WORLD,
                  &request);
    MPI_Wait(&request, &status);
    check_from_nobody(&status);
    MPI_Mprobe(MPI_PROC_NULL, 5, WORLD, &message, &status);
    check_from_nobody(&status);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(in, 1, MPI_INT, &message, &status);
    check_from_nobody(&status);
}

int main(void)
{
    test_start();
    next = (world_rank + 1) % world_size;
    previous = (world_rank + world_size - 1) % world_size;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    plain_sends();
    large_count_sends();
    persistent();
    two_way();
    matched_probes();
    null_process();
    return test_finish();
}
