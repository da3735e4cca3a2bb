/* Making and freeing communicators. */
#include "api/comm_arguments.h"
#include "api/slips.h"
#include "comm/create.h"
#include "comm/hints.h"
#include "comm/inter.h"
#include "comm/split_type.h"
#include "object/errhandler.h"

#include <string.h>

static int api_comm_dup(struct comm *comm, struct comm **newcomm)
{
    return comm_duplicate(comm, newcomm);
}

static int api_comm_dup_with_info(struct comm *comm, struct info *info, struct comm **newcomm)
{
    TRY(comm_duplicate(comm, newcomm));
    hints_apply(*newcomm, info);
    return MPI_SUCCESS;
}

static int api_comm_idup(struct comm *comm, struct comm **newcomm, struct request **request)
{
    return comm_start_duplicate(comm, newcomm, request);
}

static int api_comm_idup_with_info(struct comm *comm, struct info *info, struct comm **newcomm,
                                   struct request **request)
{
    TRY(comm_start_duplicate(comm, newcomm, request));
    hints_apply(*newcomm, info);
    return MPI_SUCCESS;
}

/* A caller with a bad argument takes part as a non-member, so that the others are not left waiting.
 */
static int api_comm_split(struct comm *comm, int color, int key, struct comm **newcomm)
{
    bool is_bad = color < 0 && color != MPI_UNDEFINED && !slip_is_forgiven(SLIP_NEGATIVE_COLOR);
    TRY(comm_split(comm, is_bad ? MPI_UNDEFINED : color, key, newcomm));
    if (is_bad)
        return fail(MPI_ERR_ARG, "color is %d; it must be MPI_UNDEFINED or not negative", color);
    return MPI_SUCCESS;
}

static int api_comm_split_type(struct comm *comm, int split_type, int key, struct info *info,
                               struct comm **newcomm)
{
    TRY(comm_split_by_type(comm, split_type, key, info, newcomm));
    if (split_type != MPI_UNDEFINED &&
        (split_type < MPI_COMM_TYPE_SHARED || split_type > MPI_COMM_TYPE_RESOURCE_GUIDED))
        return fail(MPI_ERR_ARG,
                    "split_type is %d; pass MPI_UNDEFINED or an MPI_COMM_TYPE_ constant",
                    split_type);
    hints_apply(*newcomm, info);
    return MPI_SUCCESS;
}

static int api_comm_create(struct comm *comm, struct group *group, struct comm **newcomm)
{
    return comm_subset(comm, group, newcomm);
}

static int api_comm_create_group(struct comm *comm, struct group *group, int tag,
                                 struct comm **newcomm)
{
    TRY(check_intra("comm", comm));
    TRY(check_not_negative(MPI_ERR_TAG, "tag", tag));
    return comm_subset_among(comm, group, tag, newcomm);
}

static int check_tag_and_handler(const char *stringtag, const struct errhandler *errhandler)
{
    if (strlen(stringtag) > MPI_MAX_STRINGTAG_LEN)
        return fail(MPI_ERR_ARG, "stringtag has %zu characters; the limit is %d", strlen(stringtag),
                    MPI_MAX_STRINGTAG_LEN);
    return errhandler_check_kind(errhandler, OBJECT_COMM);
}

static int api_comm_create_from_group(struct group *group, const char *stringtag, struct info *info,
                                      struct errhandler *errhandler, struct comm **newcomm)
{
    TRY(check_tag_and_handler(stringtag, errhandler));
    TRY(comm_from_group(group, stringtag, errhandler, newcomm));
    hints_apply(*newcomm, info);
    return MPI_SUCCESS;
}

static int check_way_to_remote_leader(const struct comm *local_comm, const struct comm *peer_comm,
                                      int remote_leader, int tag)
{
    if (!peer_comm)
        return fail(MPI_ERR_COMM, "peer_comm is not a live communicator; the leaders need one");
    TRY(check_below(MPI_ERR_RANK, "remote_leader", remote_leader, peer_comm->peer_count));
    int rank_in_local;
    group_translate(peer_comm->remote, 1, &remote_leader, local_comm->group, &rank_in_local);
    if (rank_in_local != MPI_UNDEFINED)
        return fail(MPI_ERR_RANK,
                    "remote_leader is %d, which is a member of local_comm; the two "
                    "groups must have none in common",
                    remote_leader);
    return check_not_negative(MPI_ERR_TAG, "tag", tag);
}

static int api_intercomm_create(struct comm *local_comm, int local_leader, struct comm *peer_comm,
                                int remote_leader, int tag, struct comm **newintercomm)
{
    TRY(check_intra("local_comm", local_comm));
    TRY(check_below(MPI_ERR_RANK, "local_leader", local_leader, local_comm->size));
    int leader_error = local_comm->rank == local_leader
                           ? check_way_to_remote_leader(local_comm, peer_comm, remote_leader, tag)
                           : MPI_SUCCESS;
    return inter_create(local_comm, local_leader, leader_error, peer_comm, remote_leader, tag,
                        newintercomm);
}

static int api_intercomm_create_from_groups(struct group *local_group, int local_leader,
                                            struct group *remote_group, int remote_leader,
                                            const char *stringtag, struct info *info,
                                            struct errhandler *errhandler,
                                            struct comm **newintercomm)
{
    TRY(check_tag_and_handler(stringtag, errhandler));
    if (local_group->size == 0 || remote_group->size == 0)
        return MPI_SUCCESS;
    if (local_group->rank == MPI_UNDEFINED)
        return fail(MPI_ERR_GROUP, "the caller is not in local_group; only members call this");
    if (group_count_shared(local_group, remote_group))
        return fail(MPI_ERR_GROUP, "local_group and remote_group overlap; they must not");
    TRY(check_below(MPI_ERR_RANK, "local_leader", local_leader, local_group->size));
    TRY(check_below(MPI_ERR_RANK, "remote_leader", remote_leader, remote_group->size));
    TRY(inter_from_groups(local_group, local_leader, remote_group->members[remote_leader],
                          stringtag, errhandler, newintercomm));
    hints_apply(*newintercomm, info);
    return MPI_SUCCESS;
}

static int api_intercomm_merge(struct comm *intercomm, int high, struct comm **newintracomm)
{
    TRY(check_inter("intercomm", intercomm));
    return inter_merge(intercomm, high != 0, newintracomm);
}

static int api_comm_free(struct comm **comm)
{
    TRY(check_can_be_freed(*comm));
    TRY(comm_free(*comm));
    *comm = NULL;
    return MPI_SUCCESS;
}

#include "entries/comm_creation.inc"
