/* Each kind of message takes the protocol and the stores that the manual says, or that are forced.
 */
/* ranks: 2 */
/* settings: HEARTH_CROWDED=yes */
/* settings: HEARTH_CROSS_COPY=off */
/* settings: HEARTH_LARGE_PATH=pipeline HEARTH_DISTANCE=far */
/* settings: HEARTH_LARGE_PATH=syscall */
/* settings: HEARTH_LARGE_PATH=direct HEARTH_STREAMING=yes */
/* settings: HEARTH_DISTANCE=far HEARTH_STREAMING=no HEARTH_CROSS_COPY=off */
#include "absent.h"

enum { INLINE = 40, EAGER_LIMIT = 16384, MOST_FRAGMENT = 32768, LARGE = 1 << 20, TRIPS = 50 };

/* Bytes, for both ranks together. */
struct moved {
    int64_t eager, pipeline, direct, cma, returned, nontemporal;
};

static char private_data[LARGE];

static struct moved read_counters(void)
{
    return (struct moved){counter("eager_bytes"),    counter("pipeline_bytes"),
                          counter("direct_bytes"),   counter("syscall_bytes"),
                          counter("returned_bytes"), counter("nontemporal_bytes")};
}

static struct moved moved_since(struct moved before)
{
    struct moved now = read_counters();
    now = (struct moved){now.eager - before.eager,       now.pipeline - before.pipeline,
                         now.direct - before.direct,     now.cma - before.cma,
                         now.returned - before.returned, now.nontemporal - before.nontemporal};
    MPI_Allreduce(MPI_IN_PLACE, &now, sizeof now / sizeof now.eager, MPI_INT64_T, MPI_SUM,
                  MPI_COMM_WORLD);
    return now;
}

/* The ranks take turns to send, rank 0 first. */
static struct moved pass(char *data, int bytes, int messages)
{
    static int seed;
    struct moved before = read_counters();
    for (int i = 0; i < messages; i++, seed++)
        if (world_rank == i % 2) {
            pattern_fill(data, bytes, seed);
            MPI_Send(data, bytes, MPI_BYTE, !world_rank, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(data, bytes, MPI_BYTE, !world_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            CHECK(pattern_holds(data, bytes, seed));
        }
    struct moved moved = moved_since(before);
    CHECK_EQUAL(moved.eager + moved.pipeline + moved.direct + moved.cma, (int64_t)bytes * messages);
    return moved;
}

static bool may_use_cma(void)
{
    return !getenv("HEARTH_CROSS_COPY") &&
           (!getenv("HEARTH_LARGE_PATH") || setting_is("HEARTH_LARGE_PATH", "syscall"));
}

/* This comes first, while there is no returned buffer to use instead. */
static void test_stores_into_lent_cells(void)
{
    bool streams = getenv("HEARTH_STREAMING") ? setting_is("HEARTH_STREAMING", "yes")
                                              : setting_is("HEARTH_DISTANCE", "far");
    CHECK_EQUAL(pass(private_data, EAGER_LIMIT, 1).nontemporal, streams ? EAGER_LIMIT : 0);
    CHECK_EQUAL(pass(private_data, 256, 1).nontemporal, 0);
    struct moved large = pass(private_data, LARGE, 1);
    CHECK_EQUAL(large.nontemporal, streams ? large.pipeline : 0);
    CHECK_EQUAL(large.returned, 0);
}

static void test_eager_limit(void)
{
    for (int bytes = 1; bytes <= EAGER_LIMIT; bytes *= 4)
        CHECK_EQUAL(pass(private_data, bytes, 1).eager, bytes);
    CHECK_EQUAL(pass(private_data, EAGER_LIMIT + 1, 1).eager, 0);
}

/* An inline message has no buffer to return, and oversubscribed ranks return only small ones. */
static void test_returned_buffers(void)
{
    CHECK_EQUAL(pass(private_data, INLINE, TRIPS).returned, 0);
    CHECK(pass(private_data, INLINE + 1, TRIPS).returned >= (TRIPS - 2) * (int64_t)(INLINE + 1));
    if (setting_is("HEARTH_CROWDED", "yes"))
        CHECK_EQUAL(pass(private_data, 8192, TRIPS).returned, 0);
    else
        CHECK(pass(private_data, 8192, TRIPS).returned >= (TRIPS - 2) * INT64_C(8192));
}

/* Either end may take over from a pipeline, if the other happens to lose its core. */
static void test_private_buffers(void)
{
    struct moved moved = pass(private_data, LARGE, 1);
    if (!may_use_cma())
        CHECK_EQUAL(moved.pipeline, LARGE);
    else if (getenv("HEARTH_LARGE_PATH") || setting_is("HEARTH_CROWDED", "yes"))
        CHECK_EQUAL(moved.cma, LARGE);
    else
        CHECK(moved.pipeline > 0 && moved.direct == 0);
}

/* Room for staging is used up by pending sends, and comes back when they end, however they do. */
static void test_staging(void)
{
    enum { BYTES = 40000, PENDING = 10 };
    MPI_Request requests[PENDING];
    for (int i = 0; world_rank == 0 && i < PENDING; i++) {
        MPI_Isend(private_data, BYTES, MPI_BYTE, 1, 1, MPI_COMM_WORLD, requests);
        MPI_Cancel(requests);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
    }
    CHECK_EQUAL(pass(private_data, BYTES, TRIPS).direct, TRIPS * (int64_t)BYTES);

    struct moved before = read_counters();
    for (long i = 0; world_rank == 0 && i < PENDING; i++) {
        pattern_fill(private_data + i * BYTES, BYTES, (int)i);
        MPI_Isend(private_data + i * BYTES, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; world_rank == 1 && i < PENDING; i++) {
        MPI_Recv(private_data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(private_data, BYTES, i));
    }
    MPI_Waitall(world_rank == 0 ? PENDING : 0, requests, MPI_STATUSES_IGNORE);
    struct moved moved = moved_since(before);
    CHECK(moved.direct > 0 && moved.cma > 0);
}

/* Larger than any L2. */
static void test_shared_buffers(void)
{
    enum { BYTES = 8 * LARGE };
    char *shared;
    MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &shared);
    struct moved moved = pass(shared, BYTES, 1);
    if (setting_is("HEARTH_LARGE_PATH", "pipeline"))
        CHECK_EQUAL(moved.pipeline, BYTES);
    else if (setting_is("HEARTH_LARGE_PATH", "syscall"))
        CHECK_EQUAL(moved.cma, BYTES);
    else if (setting_is("HEARTH_DISTANCE", "far"))
        CHECK(moved.pipeline > 0 && moved.direct >= BYTES - MOST_FRAGMENT);
    else
        CHECK_EQUAL(moved.direct, BYTES);
    MPI_Free_mem(shared);
}

/* A near receiver leaves a short shared buffer to its sender, unless that stays away. */
static void test_short_shared_send_buffer(void)
{
    enum { BYTES = 60000 };
    char *shared;
    MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &shared);
    char *data = world_rank == 0 ? shared : private_data;
    if (world_rank == 0)
        pattern_fill(data, BYTES, 1);
    struct moved before = read_counters();
    transfer_while_absent(data, BYTES, 0, "fetched");
    struct moved moved = moved_since(before);
    CHECK(pattern_holds(data, BYTES, 1));
    CHECK(moved.pipeline > 0 && moved.direct > 0 && moved.pipeline + moved.direct == BYTES);
    MPI_Free_mem(shared);
}

/* The receiver finds the last fragment of one message and the next message side by side. It leaves
 * that in the ring, from where it takes one copy instead of two, unless a sweep happens to be due.
 */
static void test_next_message_stays_in_its_ring(void)
{
    enum { BYTES = 40000, ROUNDS = 6 };
    int64_t taken_out = 0;
    for (char sent[] = "sent 0"; sent[5] < '0' + ROUNDS; sent[5]++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (world_rank == 0) {
            MPI_Send(private_data, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
            MPI_Send(private_data, EAGER_LIMIT, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
            raise_flag(sent);
            continue;
        }
        MPI_Request request;
        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(private_data, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
        await_flag(sent);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        taken_out += counter("unexpected_queue_depth");
        MPI_Recv(private_data, EAGER_LIMIT, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    CHECK(taken_out < ROUNDS);
}

static void test_strided_message(void)
{
    MPI_Datatype strided;
    MPI_Type_vector(LARGE / 16, 8, 16, MPI_BYTE, &strided);
    MPI_Type_commit(&strided);
    struct moved before = read_counters();
    if (world_rank == 0)
        MPI_Send(private_data, 1, strided, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(private_data, 1, strided, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK_EQUAL(moved_since(before).pipeline, LARGE / 2);
    MPI_Type_free(&strided);
}

/* Larger than any pipeline, so that the sender cannot just fill one and leave. */
static void test_take_over(int absent_rank, const char *done)
{
    enum { BYTES = 4 * LARGE };
    char *data = test_allocate(BYTES);
    struct moved before = read_counters();
    transfer_while_absent(data, BYTES, absent_rank, done);
    int64_t own_cma = read_counters().cma - before.cma;
    struct moved moved = moved_since(before);
    CHECK(moved.cma >= BYTES / 2 && moved.cma + moved.pipeline == BYTES);
    CHECK_EQUAL(own_cma, world_rank == absent_rank ? 0 : moved.cma);
    free(data);
}

int main(void)
{
    setenv("HEARTH_CROWDED", "no", false);
    setenv("HEARTH_DISTANCE", "near", false);
    test_start();
    if (!kernel_allows_cma())
        return test_skip("the usual protocols need process_vm_readv");
    test_stores_into_lent_cells();
    test_eager_limit();
    test_returned_buffers();
    test_private_buffers();
    if (setting_is("HEARTH_CROWDED", "yes"))
        test_staging();
    test_shared_buffers();
    if (setting_is("HEARTH_CROWDED", "no") && !getenv("HEARTH_LARGE_PATH")) {
        if (setting_is("HEARTH_DISTANCE", "near"))
            test_short_shared_send_buffer();
        test_next_message_stays_in_its_ring();
    }
    test_strided_message();
    if (may_use_cma()) {
        test_take_over(0, "received");
        test_take_over(1, "sent");
    }
    return test_finish();
}
