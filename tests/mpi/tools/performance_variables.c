/* MPI_T performance variables count known traffic, for each session by itself. */
/* ranks: 2 */
/* settings: HEARTH_LARGE_PATH=pipeline */
#include "tool_check.h"

static MPI_T_pvar_handle watch(MPI_T_pvar_session session, const char *name, int wanted_class)
{
    int index, count, seen_class, readonly, continuous, atomic;
    MPI_Datatype type;
    MPI_T_pvar_handle handle;
    OK(MPI_T_pvar_get_index(name, wanted_class, &index));
    OK(MPI_T_pvar_get_info(index, NULL, NULL, NULL, &seen_class, &type, NULL, NULL, NULL, NULL,
                           &readonly, &continuous, &atomic));
    bool is_level = wanted_class == MPI_T_PVAR_CLASS_LEVEL;
    CHECK(seen_class == wanted_class && type == MPI_UNSIGNED_LONG_LONG);
    CHECK(readonly == is_level && continuous == is_level && atomic == !is_level);
    OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    CHECK_EQUAL(count, 1);
    return handle;
}

static unsigned long long value_of(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    unsigned long long value;
    OK(MPI_T_pvar_read(session, handle, &value));
    return value;
}

static void exchange(int bytes)
{
    char *memory = test_allocate(2 * (size_t)bytes);
    MPI_Sendrecv(memory, bytes, MPI_BYTE, !world_rank, 0, memory + bytes, bytes, MPI_BYTE,
                 !world_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    free(memory);
}

/* No other rank sends to this one meanwhile. */
static void test_queue_depths(MPI_T_pvar_session session)
{
    MPI_T_pvar_handle posted = watch(session, "posted_queue_depth", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle unexpected = watch(session, "unexpected_queue_depth", MPI_T_PVAR_CLASS_LEVEL);
    MPI_Request requests[3];
    for (int tag = 0; tag < 3; tag++)
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, tag, MPI_COMM_SELF, &requests[tag]);
    CHECK_EQUAL(value_of(session, posted), 3);
    for (int tag = 4; tag >= 0; tag--)
        MPI_Send(NULL, 0, MPI_BYTE, 0, tag, MPI_COMM_SELF);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    CHECK(value_of(session, posted) == 0 && value_of(session, unexpected) == 2);
    for (int tag = 3; tag <= 4; tag++)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value_of(session, unexpected), 0);
    CHECK_EQUAL(MPI_T_pvar_stop(session, posted), MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK_EQUAL(MPI_T_pvar_reset(session, posted), MPI_T_ERR_PVAR_NO_WRITE);
}

static void test_sums(MPI_T_pvar_session one, MPI_T_pvar_session other)
{
    MPI_T_pvar_handle first = watch(one, "eager_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_T_pvar_handle second = watch(other, "eager_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
    exchange(1000);
    CHECK_EQUAL(value_of(one, first), 0);
    OK(MPI_T_pvar_start(one, MPI_T_PVAR_ALL_HANDLES));
    OK(MPI_T_pvar_start(other, second));
    exchange(1000);
    unsigned long long each;
    OK(MPI_T_pvar_readreset(one, first, &each));
    CHECK(each == 1000 && value_of(one, first) == 0);
    OK(MPI_T_pvar_stop(other, second));
    OK(MPI_T_pvar_write(one, first, &(unsigned long long){5}));
    exchange(1000);
    CHECK(value_of(one, first) == 1005 && value_of(other, second) == 1000);
    OK(MPI_T_pvar_reset(other, MPI_T_PVAR_ALL_HANDLES));
    CHECK_EQUAL(value_of(other, second), 0);
    CHECK_EQUAL(MPI_T_pvar_read(one, second, &each), MPI_T_ERR_INVALID_HANDLE);
    OK(MPI_T_pvar_handle_free(one, &first));
    CHECK(first == MPI_T_PVAR_HANDLE_NULL);
}

static void test_large_paths(MPI_T_pvar_session session)
{
    enum { BYTES = 1 << 20 };
    MPI_T_pvar_handle pipeline = watch(session, "pipeline_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_T_pvar_handle syscall = watch(session, "syscall_bytes", MPI_T_PVAR_CLASS_AGGREGATE);
    OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    exchange(BYTES);
    unsigned long long moved = value_of(session, pipeline) + value_of(session, syscall), other;
    CHECK(!getenv("HEARTH_LARGE_PATH") || value_of(session, syscall) == 0);
    MPI_Sendrecv(&moved, 1, MPI_UNSIGNED_LONG_LONG, !world_rank, 0, &other, 1,
                 MPI_UNSIGNED_LONG_LONG, !world_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(moved + other >= 2ULL * BYTES);
}

int main(void)
{
    MPI_T_pvar_session one, other;
    int index;
    tool_start();
    OK(MPI_T_pvar_session_create(&one));
    OK(MPI_T_pvar_session_create(&other));
    CHECK_EQUAL(MPI_T_pvar_get_index("sleeps", MPI_T_PVAR_CLASS_LEVEL, &index),
                MPI_T_ERR_INVALID_NAME);
    MPI_T_pvar_handle sleeps = watch(one, "sleeps", MPI_T_PVAR_CLASS_COUNTER);
    OK(MPI_T_pvar_start(one, sleeps));
    CHECK_EQUAL(value_of(one, sleeps), 0);
    test_start();
    if (world_rank == 0) {
        test_queue_depths(one);
        MPI_Send(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    test_sums(one, other);
    test_large_paths(one);
    test_finish();
    MPI_T_pvar_session stale = other;
    OK(MPI_T_pvar_session_free(&other));
    CHECK(other == MPI_T_PVAR_SESSION_NULL);
    CHECK_EQUAL(MPI_T_pvar_start(stale, MPI_T_PVAR_ALL_HANDLES), MPI_T_ERR_INVALID_SESSION);
    OK(MPI_T_finalize());
    return 0;
}
