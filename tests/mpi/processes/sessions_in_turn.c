/* A rank that has finalised one session and not yet opened the next is late, and not gone. */
/* ranks: 2 3 */
#include "check.h"

#include <unistd.h>

enum { BYTES = 1 << 20, LATE_MICROSECONDS = 50000 };

static MPI_Comm open_session(MPI_Session *session)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session);
    MPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &world_rank);
    MPI_Comm_size(comm, &world_size);
    return comm;
}

/* Rank 0 gives the others time to finalise, and they then stay away for longer. */
static void fall_out_of_step(void)
{
    usleep(world_rank == 0 ? LATE_MICROSECONDS / 5 : LATE_MICROSECONDS);
}

static void disconnect_in_turn(void)
{
    for (int round = 0; round < 3; round++) {
        MPI_Session session;
        MPI_Comm comm = open_session(&session);
        if (round == 2) {
            int ranks = 1;
            MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, comm);
            CHECK_EQUAL(ranks, world_size);
        }
        MPI_Comm_disconnect(&comm);
        MPI_Session_finalize(&session);
        if (round == 0)
            fall_out_of_step();
    }
}

static void freed_send_arrives(void)
{
    static char message[BYTES];
    fall_out_of_step();
    MPI_Session session;
    MPI_Comm comm = open_session(&session);
    if (world_rank == 0) {
        MPI_Request request;
        pattern_fill(message, BYTES, 1);
        MPI_Isend(message, BYTES, MPI_BYTE, 1, 0, comm, &request);
        MPI_Request_free(&request);
    } else if (world_rank == 1) {
        MPI_Recv(message, BYTES, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
        CHECK(pattern_holds(message, BYTES, 1));
    }
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    memset(message, 0, BYTES);
}

static void world_keeps_its_thread_level(void)
{
    int provided, queried;
    MPI_Session session;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Query_thread(&queried);
    CHECK_EQUAL(queried, provided);
    MPI_Session_finalize(&session);
    test_finish();
}

int main(void)
{
    world_keeps_its_thread_level();
    disconnect_in_turn();
    freed_send_arrives();
    return 0;
}
