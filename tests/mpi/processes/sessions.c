/* Sessions with no world, beside it and after it. */
/* ranks: 0 3 */
#include "comm/comm_check.h"
#include "info_check.h"

static MPI_Comm comm_of_set(MPI_Session session, const char *name)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, name, &group);
    MPI_Comm_create_from_group(group, name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    return comm;
}

static void process_sets(MPI_Session session)
{
    int count, node_sets_with_caller = 0;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    CHECK(count >= 2);
    for (int n = 0; n < count; n++) {
        char name[MPI_MAX_PSET_NAME_LEN], size[16];
        int length = 0, room = sizeof name, members = 1;
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &length, NULL);
        MPI_Session_get_nth_pset(session, MPI_INFO_NULL, n, &room, name);
        CHECK_EQUAL(length, strlen(name) + 1);
        CHECK(strstr(name, n == 0   ? "mpi://WORLD"
                           : n == 1 ? "mpi://SELF"
                                    : "hearth://NUMA/") == name);
        MPI_Comm comm = comm_of_set(session, name);
        if (comm == MPI_COMM_NULL)
            continue;
        node_sets_with_caller += n >= 2;
        MPI_Allreduce(MPI_IN_PLACE, &members, 1, MPI_INT, MPI_SUM, comm);
        snprintf(size, sizeof size, "%d", members);
        MPI_Info info;
        MPI_Session_get_pset_info(session, name, &info);
        CHECK(info_has(info, "mpi_size", size));
        MPI_Info_free(&info);
        MPI_Comm_disconnect(&comm);
    }
    CHECK(node_sets_with_caller <= 1);
    MPI_Group group;
    CHECK_ERROR(MPI_Group_from_session_pset(session, "mpi://MOON", &group), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, count, &(int){0}, NULL),
                MPI_ERR_ARG);
}

/* A communicator that is derived in two steps still finds its session's buffer. */
static void buffered_send(MPI_Session session, MPI_Comm all)
{
    static char buffer[MPI_BSEND_OVERHEAD + sizeof(int)];
    MPI_Comm alone;
    int value = -1;
    MPI_Session_attach_buffer(session, buffer, sizeof buffer);
    MPI_Comm_split(all, world_rank, 0, &alone);
    MPI_Bsend(&world_rank, 1, MPI_INT, 0, 0, alone);
    MPI_Recv(&value, 1, MPI_INT, 0, 0, alone, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, world_rank);
    MPI_Comm_free(&alone);
}

static void use_a_session(const char *level)
{
    MPI_Info wishes = info_with("thread_level", "plenty"), used;
    MPI_Session session;
    CHECK_ERROR(MPI_Session_init(wishes, MPI_ERRORS_RETURN, &session), MPI_ERR_INFO_VALUE);
    MPI_Info_set(wishes, "thread_level", level);
    CHECK_ERROR(MPI_Session_init(wishes, MPI_ERRORS_RETURN, &session), MPI_SUCCESS);
    MPI_Session_get_info(session, &used);
    CHECK(info_has(used, "thread_level", level));
    MPI_Info_free(&wishes);
    MPI_Info_free(&used);

    MPI_Comm all = comm_of_set(session, "mpi://WORLD");
    world_rank = rank_in(all);
    world_size = size_of(all);
    process_sets(session);
    buffered_send(session, all);
    check_peers_and_free(&all, 0, 1);
    CHECK_ERROR(MPI_Session_finalize(&session), MPI_SUCCESS);
    CHECK(session == MPI_SESSION_NULL);
}

int main(void)
{
    use_a_session("MPI_THREAD_SINGLE");
    use_a_session("MPI_THREAD_MULTIPLE");

    MPI_Session outlasting;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &outlasting);
    MPI_Comm all = comm_of_set(outlasting, "mpi://WORLD");
    test_start();
    CHECK_EQUAL(rank_in(all), world_rank);
    use_a_session("MPI_THREAD_FUNNELED");
    test_finish();
    check_peers_and_free(&all, 0, 1);
    MPI_Session_finalize(&outlasting);

    use_a_session("MPI_THREAD_SERIALIZED");
    return 0;
}
