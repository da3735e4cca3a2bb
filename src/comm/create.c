/* Subsets of communicators, communicators from groups, and what all creation and freeing share. */
#include "comm/create.h"

#include "base/error.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "comm/connection.h"
#include "comm/setup.h"
#include "object/attribute.h"
#include "object/errhandler.h"
#include "p2p/buffered.h"

#include <stdlib.h>

struct comm *comm_adopt(struct comm *comm, const struct comm *parent)
{
    if (!comm)
        return NULL;
    if (parent)
        errhandler_inherit(&comm->object, &parent->object);
    if (unlikely(comm->remote->spans_jobs || comm->group->spans_jobs))
        connections_add(comm);
    return comm;
}

int comm_free(struct comm *comm)
{
    TRY(attributes_delete_all(&comm->object, &comm->attributes));
    if (comm->extensions[COMM_SEND_BUFFER])
        buffered_detach_all(comm);
    comm->is_freed = true;
    p2p_abandon_messages(comm);
    comm_release(comm);
    return MPI_SUCCESS;
}

static int check_is_subset(const struct group *group, const struct comm *comm)
{
    int strangers = group->size - group_count_shared(group, comm->group);
    if (strangers)
        return fail(
            MPI_ERR_GROUP,
            "%d of group's %d members are not in the communicator; pass a part of its group",
            strangers, group->size);
    return MPI_SUCCESS;
}

int comm_subset(struct comm *comm, struct group *group, struct comm **subset)
{
    /* A caller with a bad group takes part first, so that the others are not left waiting. */
    int error = check_is_subset(group, comm);
    bool is_member = !error && group->rank != MPI_UNDEFINED;
    if (comm_is_inter(comm)) {
        TRY(comm_split(comm, is_member ? 0 : MPI_UNDEFINED, group->rank, subset));
        return error;
    }
    uint64_t context = comm->rank == 0 ? context_new() : 0;
    TRY(coll_bcast(comm, &context, sizeof context, 0));
    *subset = is_member ? comm_adopt(comm_create(group, context), comm) : NULL;
    return error;
}

static int create_in_party(const struct party *party, struct group *group, struct comm **comm)
{
    uint64_t context = party->position == 0 ? context_new() : 0;
    TRY(party_bcast(party, &context, sizeof context));
    *comm = comm_create(group, context);
    return MPI_SUCCESS;
}

int comm_subset_among(struct comm *comm, struct group *group, int tag, struct comm **subset)
{
    *subset = NULL;
    TRY(check_is_subset(group, comm));
    if (group->rank == MPI_UNDEFINED)
        return MPI_SUCCESS;
    int *ranks = memory_new(group->size * sizeof *ranks);
    group_translate(group, group->size, NULL, comm->group, ranks);
    struct party party = {comm, ranks, group->size, group->rank, tag};
    int error = create_in_party(&party, group, subset);
    free(ranks);
    comm_adopt(*subset, comm);
    return error;
}

int comm_from_group(struct group *group, const char *string_tag, struct errhandler *errhandler,
                    struct comm **comm)
{
    *comm = NULL;
    if (group->rank == MPI_UNDEFINED)
        return MPI_SUCCESS;
    struct party party = party_of_strangers(group, string_tag);
    /* Once all have met, a member that has finalised is done with the new communicator, and not
     * merely yet to open its session. */
    int error = party_barrier(&party);
    if (!error)
        error = create_in_party(&party, group, comm);
    comm_release(party.comm);
    if (!error)
        errhandler_assign(&comm_adopt(*comm, NULL)->object, errhandler);
    return error;
}
