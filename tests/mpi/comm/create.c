/* Every way to make an intracommunicator, with names, hints and bad arguments. */
/* ranks: 1 2 5 */
#include "comm/comm_check.h"
#include "info_check.h"

static int compared(MPI_Comm first, MPI_Comm second)
{
    int result;
    MPI_Comm_compare(first, second, &result);
    return result;
}

static bool has_hint(MPI_Comm comm, const char *key, const char *value)
{
    MPI_Info used;
    MPI_Comm_get_info(comm, &used);
    bool has = info_has(used, key, value);
    MPI_Info_free(&used);
    return has;
}

static void duplicates(void)
{
    const char *key = "mpi_assert_no_any_tag";
    MPI_Info info = info_with(key, "true");
    MPI_Info_set(info, "unknown", "yes");
    MPI_Comm comms[4];
    MPI_Request requests[2];
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &comms[0]);
    MPI_Comm_idup(comms[0], &comms[1], &requests[0]);
    MPI_Comm_idup_with_info(comms[0], info, &comms[2], &requests[1]);
    MPI_Comm_dup(comms[0], &comms[3]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

    /* Each keeps its own messages, whatever the order of receiving. */
    for (int i = 0; i < 4; i++)
        MPI_Send(&i, 1, MPI_INT, (world_rank + 1) % world_size, 0, comms[i]);
    for (int i = 3, value; i >= 0; i--) {
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 0, comms[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, i);
        CHECK(has_hint(comms[i], key, i % 2 ? "false" : "true"));
        CHECK(!has_hint(comms[i], "unknown", "yes"));
        MPI_Comm_set_info(comms[i], info);
        CHECK(has_hint(comms[i], key, "true"));
        CHECK_EQUAL(compared(comms[i], comms[i]), MPI_IDENT);
        CHECK_EQUAL(compared(comms[i], MPI_COMM_WORLD), MPI_CONGRUENT);
        check_peers_and_free(&comms[i], 0, 1);
    }
    MPI_Info_free(&info);
}

static void unreceived_messages_never_match_later(void)
{
    for (int round = 0; round < 100; round++) {
        MPI_Comm comm;
        int value = -1;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        for (int copy = 0; copy < 2; copy++)
            MPI_Send(&round, 1, MPI_INT, (world_rank + 1) % world_size, 0, comm);
        MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(value, round);
        MPI_Comm_free(&comm);
    }
}

static void splits(void)
{
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, 9, -world_rank, &comm);
    CHECK_EQUAL(compared(comm, MPI_COMM_WORLD), world_size > 1 ? MPI_SIMILAR : MPI_CONGRUENT);
    check_peers_and_free(&comm, world_size - 1, -1);

    MPI_Comm_split(MPI_COMM_WORLD, world_rank % 2, 0, &comm);
    CHECK_EQUAL(compared(comm, MPI_COMM_WORLD), world_size > 1 ? MPI_UNEQUAL : MPI_CONGRUENT);
    check_peers_and_free(&comm, world_rank % 2, 2);

    MPI_Comm_split(MPI_COMM_WORLD, world_rank ? 0 : MPI_UNDEFINED, 0, &comm);
    CHECK_EQUAL(comm == MPI_COMM_NULL, world_rank == 0);
    if (world_rank)
        check_peers_and_free(&comm, 1, 1);
}

static MPI_Comm split_by(int type, const char *key, const char *value)
{
    MPI_Info info = info_with(key, value);
    MPI_Comm comm;
    MPI_Comm_split_type(MPI_COMM_WORLD, type, 0, info, &comm);
    MPI_Info_free(&info);
    return comm;
}

static void splits_by_type(void)
{
    MPI_Comm comm;
    MPI_Comm_split_type(MPI_COMM_WORLD, world_rank % 2 ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED, 0,
                        MPI_INFO_NULL, &comm);
    CHECK_EQUAL(comm == MPI_COMM_NULL, world_rank % 2);
    if (comm != MPI_COMM_NULL)
        check_peers_and_free(&comm, 0, 2);
    comm = split_by(MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", "mpi_shared_memory");
    check_peers_and_free(&comm, 0, 1);
    comm = split_by(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://WORLD");
    check_peers_and_free(&comm, 0, 1);
    comm = split_by(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://SELF");
    check_peers_and_free(&comm, world_rank, world_size);
    CHECK(split_by(MPI_COMM_TYPE_HW_GUIDED, "mpi_hw_resource_type", "teapot") == MPI_COMM_NULL);
}

static void subsets(void)
{
    MPI_Group own = every_other_rank(world_rank % 2), even = every_other_rank(0);
    MPI_Comm comm;
    MPI_Comm_create(MPI_COMM_WORLD, own, &comm);
    check_peers_and_free(&comm, world_rank % 2, 2);
    MPI_Comm_create(MPI_COMM_WORLD, even, &comm);
    CHECK_EQUAL(comm == MPI_COMM_NULL, world_rank % 2);
    if (comm != MPI_COMM_NULL) {
        check_peers_and_free(&comm, 0, 2);
        MPI_Comm_create_group(MPI_COMM_WORLD, even, 3, &comm);
        check_peers_and_free(&comm, 0, 2);
    }
    MPI_Comm_create_from_group(own, "same tag", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    check_peers_and_free(&comm, world_rank % 2, 2);
    MPI_Group_free(&own);
    MPI_Group_free(&even);
}

static void names(void)
{
    char name[MPI_MAX_OBJECT_NAME], too_long[2 * MPI_MAX_OBJECT_NAME] = "";
    int length;
    MPI_Comm_get_name(MPI_COMM_WORLD, name, &length);
    CHECK(!strcmp(name, "MPI_COMM_WORLD") && length == 14);
    MPI_Comm_get_name(MPI_COMM_NULL, name, &length);
    CHECK(!strcmp(name, "MPI_COMM_NULL"));
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_get_name(comm, name, &length);
    CHECK_EQUAL(length, 0);
    MPI_Comm_set_name(comm, " rows  ");
    MPI_Comm_get_name(comm, name, &length);
    CHECK(!strcmp(name, " rows"));
    MPI_Comm_set_name(comm, memset(too_long, 'x', sizeof too_long - 1));
    MPI_Comm_get_name(comm, name, &length);
    CHECK_EQUAL(length, MPI_MAX_OBJECT_NAME - 1);
    MPI_Comm_free(&comm);
}

static void bad_arguments(void)
{
    test_return_errors();
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Group world;
    int size;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    CHECK_ERROR(MPI_Comm_free(&comm), MPI_ERR_COMM);
    CHECK_ERROR(MPI_Comm_remote_size(MPI_COMM_WORLD, &size), MPI_ERR_COMM);
    CHECK_ERROR(MPI_Comm_create_group(MPI_COMM_WORLD, world, MPI_ANY_TAG, &comm), MPI_ERR_TAG);
    CHECK_ERROR(MPI_Comm_split_type(MPI_COMM_WORLD, 9999, 0, MPI_INFO_NULL, &comm), MPI_ERR_ARG);
    if (world_size > 1)
        CHECK_ERROR(MPI_Comm_create(MPI_COMM_SELF, world, &comm), MPI_ERR_GROUP);

    /* One rank's bad colour does not hold the others up. */
    int colour = world_rank || !HAS_MPICH_SLIPS ? world_rank - 1 : MPI_UNDEFINED;
    CHECK_ERROR(MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &comm),
                colour == -1 ? MPI_ERR_ARG : MPI_SUCCESS);
    MPI_Comm stale = comm;
    if (world_rank)
        check_peers_and_free(&comm, world_rank, world_size);
    CHECK_ERROR(MPI_Comm_free(&stale), MPI_ERR_COMM);
    MPI_Group_free(&world);
}

int main(void)
{
    test_start();
    duplicates();
    unreceived_messages_never_match_later();
    splits();
    splits_by_type();
    subsets();
    names();
    bad_arguments();
    return test_finish();
}
