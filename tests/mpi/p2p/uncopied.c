/* A message that a probe finds stays in its cell until it is received, or until its ring is next
 * drained. Altering the cell shows which of the two places the receive has read. */
/* ranks: 2 */
/* settings: HEARTH_CROWDED=yes */
/* settings: HEARTH_CROWDED=no HEARTH_DISTANCE=far */
#include "job_file.h"

#define WORLD MPI_COMM_WORLD

enum { MOST_WORDS = 12000, EAGER_WORDS = 2048, PROBED = 1, BEHIND = 2 };
enum way { RECEIVED, MATCHED, POLLED, OVERTAKEN, DRAINED, WAYS };

static const uint64_t altered = 7;
static uint64_t data[MOST_WORDS];

static uint64_t word(int round, int tag, int index)
{
    return UINT64_C(0xfeedface00000000) | (uint64_t)(round << 20 | tag << 16 | index);
}

static void send_two(int round, int words, bool is_synchronous)
{
    uint64_t behind[20];
    MPI_Request request;
    for (int i = 0; i < words; i++)
        data[i] = word(round, PROBED, i);
    for (int i = 0; i < LENGTH_OF(behind); i++)
        behind[i] = word(round, BEHIND, i);
    await_flag("ready");
    unlink("ready");
    (is_synchronous ? MPI_Issend : MPI_Isend)(data, words, MPI_UINT64_T, 1, PROBED, WORLD,
                                              &request);
    MPI_Send(behind, LENGTH_OF(behind), MPI_UINT64_T, 1, BEHIND, WORLD);
    raise_flag("sent");
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Any tag, so that it would take the probed message a second time if it could. */
static void receive_behind(int round)
{
    static uint64_t behind[MOST_WORDS];
    MPI_Status status;
    MPI_Recv(behind, MOST_WORDS, MPI_UINT64_T, 0, MPI_ANY_TAG, WORLD, &status);
    CHECK_EQUAL(status.MPI_TAG, BEHIND);
    CHECK(behind[0] == word(round, BEHIND, 0) && behind[19] == word(round, BEHIND, 19));
}

static void receive_two(int round, int words, enum way way)
{
    MPI_Message message;
    int found = 0;
    raise_flag("ready");
    await_flag("sent");
    unlink("sent");
    if (way == MATCHED || way == OVERTAKEN)
        MPI_Mprobe(MPI_ANY_SOURCE, PROBED, WORLD, &message, MPI_STATUS_IGNORE);
    else if (way != POLLED)
        MPI_Probe(0, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    while (way == POLLED && !found)
        MPI_Iprobe(0, PROBED, WORLD, &found, MPI_STATUS_IGNORE);
    if (way == OVERTAKEN)
        receive_behind(round);
    if (way == DRAINED)
        MPI_Probe(0, BEHIND, WORLD, MPI_STATUS_IGNORE);

    /* On shared cores a longer message does not come with its RTS. */
    bool alters = words <= EAGER_WORDS || setting_is("HEARTH_CROWDED", "no");
    int64_t cell = alters ? find_word(word(round, PROBED, 0)) : -1;
    if (cell >= 0)
        CHECK_EQUAL(pwrite(job_file(), &altered, sizeof altered, cell), sizeof altered);
    if (way == MATCHED || way == OVERTAKEN)
        MPI_Mrecv(data, words, MPI_UINT64_T, &message, MPI_STATUS_IGNORE);
    else
        MPI_Recv(data, words, MPI_UINT64_T, 0, PROBED, WORLD, MPI_STATUS_IGNORE);
    CHECK(data[0] == (alters && way < OVERTAKEN ? altered : word(round, PROBED, 0)));
    for (int i = 1; i < words; i++)
        CHECK(data[i] == word(round, PROBED, i));
    if (way != OVERTAKEN)
        receive_behind(round);
}

/* The packet of a message that is dropped must leave the ring too. */
static void test_dropping(bool is_cancelled)
{
    MPI_Comm comm;
    MPI_Request request;
    int found, value = world_rank;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    (is_cancelled ? MPI_Issend : MPI_Isend)(data, 100, MPI_UINT64_T, 0, PROBED, comm, &request);
    MPI_Probe(0, PROBED, comm, MPI_STATUS_IGNORE);
    if (is_cancelled)
        MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Iprobe(0, PROBED, comm, &found, MPI_STATUS_IGNORE);
    CHECK_EQUAL(found, !is_cancelled);
    MPI_Comm_free(&comm);
    CHECK_EQUAL(counter("unexpected_queue_depth"), 0);
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, world_rank);
}

int main(void)
{
    static const int sizes[] = {9, 100, EAGER_WORDS, 5000, MOST_WORDS};
    test_start();
    test_dropping(false);
    test_dropping(true);
    for (int round = 0; round < 2 * WAYS * LENGTH_OF(sizes); round++) {
        int words = sizes[round / (2 * WAYS)];
        if (world_rank == 0)
            send_two(round, words, round % 2);
        else
            receive_two(round, words, round / 2 % WAYS);
    }
    return test_finish();
}
