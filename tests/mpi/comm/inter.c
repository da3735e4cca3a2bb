/* Intercommunicators between the even and the odd ranks. */
/* ranks: 2 5 */
#include "comm/comm_check.h"

static int side;

static void derived(MPI_Comm inter)
{
    MPI_Comm comm, second;
    MPI_Request request;
    int result;
    MPI_Comm_idup(inter, &second, &request);
    MPI_Comm_dup(inter, &comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_compare(comm, inter, &result);
    CHECK_EQUAL(result, MPI_CONGRUENT);
    check_peers_and_free(&comm, !side, 2);
    check_peers_and_free(&second, !side, 2);

    /* Ranks 2k and 2k + 1 pair up; a last even rank has no partner. */
    MPI_Comm_split(inter, world_rank / 2, 0, &comm);
    CHECK_EQUAL(comm == MPI_COMM_NULL, (world_rank ^ 1) >= world_size);
    if (comm != MPI_COMM_NULL)
        check_peers_and_free(&comm, world_rank ^ 1, world_size);

    MPI_Group local, first;
    MPI_Comm_group(inter, &local);
    MPI_Group_incl(local, 1, (int[]){0}, &first);
    MPI_Comm_create(inter, first, &comm);
    CHECK_EQUAL(comm == MPI_COMM_NULL, world_rank > 1);
    if (comm != MPI_COMM_NULL)
        check_peers_and_free(&comm, !side, world_size);
    MPI_Group_free(&local);
    MPI_Group_free(&first);
}

static void merges(MPI_Comm inter)
{
    for (int low = 0; low < 2; low++) {
        int order[MOST_RANKS], count = 0;
        for (int turn = 0; turn < 2; turn++)
            for (int rank = low ^ turn; rank < world_size; rank += 2)
                order[count++] = rank;
        MPI_Comm merged;
        MPI_Intercomm_merge(inter, side == low ? 0 : -1, &merged);
        check_peers(merged, count, order);
        MPI_Comm_free(&merged);
    }
    MPI_Comm merged;
    int sum, rank;
    MPI_Intercomm_merge(inter, 1, &merged);
    MPI_Comm_rank(merged, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, merged);
    CHECK_EQUAL(sum, world_size * (world_size - 1) / 2);
    MPI_Comm_free(&merged);
}

static void from_groups(MPI_Comm inter)
{
    MPI_Group local = every_other_rank(side), remote = every_other_rank(!side), seen;
    MPI_Comm comm;
    int result;
    MPI_Comm_remote_group(inter, &seen);
    MPI_Group_compare(seen, remote, &result);
    CHECK_EQUAL(result, MPI_IDENT);
    int last_even = (world_size - 1) / 2;
    MPI_Intercomm_create_from_groups(local, side ? 0 : last_even, remote, side ? last_even : 0,
                                     "sides", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    check_peers_and_free(&comm, !side, 2);
    CHECK_ERROR(MPI_Intercomm_create_from_groups(local, 0, local, 0, "", MPI_INFO_NULL,
                                                 MPI_ERRORS_RETURN, &comm),
                MPI_ERR_GROUP);
    MPI_Group_free(&local);
    MPI_Group_free(&remote);
    MPI_Group_free(&seen);
}

int main(void)
{
    test_start();
    test_return_errors();
    side = world_rank % 2;
    MPI_Comm local, inter, none;
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &local);
    MPI_Intercomm_create(local, 0, world_rank < 2 ? MPI_COMM_WORLD : MPI_COMM_NULL, !side, 4,
                         &inter);
    CHECK_EQUAL(rank_in(inter), world_rank / 2);
    derived(inter);
    merges(inter);
    from_groups(inter);

    /* What only the leader can know to be wrong fails on all of its group. */
    CHECK_ERROR(MPI_Intercomm_create(local, 0, MPI_COMM_WORLD, world_size, 4, &none), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Intercomm_create(local, 0, MPI_COMM_WORLD, side, 4, &none), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Intercomm_create(inter, 0, MPI_COMM_WORLD, !side, 4, &none), MPI_ERR_COMM);
    CHECK_ERROR(MPI_Intercomm_merge(local, 0, &none), MPI_ERR_COMM);
    check_peers_and_free(&inter, !side, 2);
    MPI_Comm_free(&local);
    return test_finish();
}
