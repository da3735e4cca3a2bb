/* The three kinds of attached buffer: their limits, flushing and detaching. */
/* ranks: 0 */
#include "check.h"
#include "heap_use.h"

enum { BYTES = 50000, ROOM = BYTES + MPI_BSEND_OVERHEAD };

static char space[ROOM], data[BYTES];

static void fill_buffer(MPI_Comm comm)
{
    pattern_fill(data, BYTES, 1);
    CHECK_EQUAL(MPI_Bsend(data, BYTES, MPI_BYTE, 0, 0, comm), MPI_SUCCESS);
    memset(data, 0, BYTES);
    CHECK_ERROR(MPI_Bsend(data, BYTES, MPI_BYTE, 0, 0, comm), MPI_ERR_BUFFER);
}

static void receive_and_flush(MPI_Comm comm, MPI_Request *flush)
{
    int flushed;
    MPI_Test(flush, &flushed, MPI_STATUS_IGNORE);
    CHECK(!flushed);
    MPI_Recv(data, BYTES, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
    CHECK(pattern_holds(data, BYTES, 1));
    MPI_Wait(flush, MPI_STATUS_IGNORE);
}

struct detached {
    void *memory;
    int bytes;
    MPI_Count large_bytes;
};

static void check_detached(struct detached detached)
{
    CHECK(detached.memory == space && detached.bytes + detached.large_bytes == ROOM);
}

static void of_the_process(bool large)
{
    MPI_Request flush;
    struct detached got = {0};
    CHECK_ERROR(MPI_Bsend(data, 1, MPI_BYTE, 0, 0, MPI_COMM_SELF), MPI_ERR_BUFFER);
    large ? MPI_Buffer_attach_c(space, ROOM) : MPI_Buffer_attach(space, ROOM);
    CHECK_ERROR(MPI_Buffer_attach(space, ROOM), MPI_ERR_BUFFER);
    fill_buffer(MPI_COMM_SELF);
    MPI_Buffer_iflush(&flush);
    receive_and_flush(MPI_COMM_SELF, &flush);
    CHECK_EQUAL(MPI_Buffer_flush(), MPI_SUCCESS);
    large ? MPI_Buffer_detach_c(&got.memory, &got.large_bytes)
          : MPI_Buffer_detach(&got.memory, &got.bytes);
    check_detached(got);
}

static void of_a_communicator(bool large)
{
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Request flush;
    struct detached got = {0};
    large ? MPI_Comm_attach_buffer_c(comm, space, ROOM) : MPI_Comm_attach_buffer(comm, space, ROOM);
    fill_buffer(comm);
    MPI_Comm_iflush_buffer(comm, &flush);
    receive_and_flush(comm, &flush);
    CHECK_EQUAL(MPI_Comm_flush_buffer(comm), MPI_SUCCESS);
    large ? MPI_Comm_detach_buffer_c(comm, &got.memory, &got.large_bytes)
          : MPI_Comm_detach_buffer(comm, &got.memory, &got.bytes);
    check_detached(got);
}

static void of_a_session(bool large)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Request flush;
    struct detached got = {0};
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://SELF", &group);
    MPI_Comm_create_from_group(group, "buffered", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    large ? MPI_Session_attach_buffer_c(session, space, ROOM)
          : MPI_Session_attach_buffer(session, space, ROOM);
    fill_buffer(comm);
    MPI_Session_iflush_buffer(session, &flush);
    receive_and_flush(comm, &flush);
    CHECK_EQUAL(MPI_Session_flush_buffer(session), MPI_SUCCESS);
    large ? MPI_Session_detach_buffer_c(session, &got.memory, &got.large_bytes)
          : MPI_Session_detach_buffer(session, &got.memory, &got.bytes);
    check_detached(got);
    MPI_Group_free(&group);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}

static void buffered_copies_go_even_behind_a_slow_one(void)
{
    char *message = test_allocate(MIB);
    void *detached;
    int bytes;
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    MPI_Bsend(message, MIB, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    size_t before = heap_in_use();
    for (int i = 0; i < 100; i++) {
        MPI_Bsend(message, MIB, MPI_BYTE, 0, 2, MPI_COMM_WORLD);
        MPI_Recv(message, MIB, MPI_BYTE, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    CHECK(heap_in_use() < before + (size_t)40 * MIB);
    MPI_Recv(message, MIB, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&detached, &bytes);
    free(message);
}

int main(void)
{
    test_start();
    buffered_copies_go_even_behind_a_slow_one();
    test_return_errors();
    for (int large = 0; large < 2; large++) {
        of_the_process(large);
        of_a_communicator(large);
        of_a_session(large);
    }
    return test_finish();
}
