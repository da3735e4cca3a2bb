#include "comm/inter.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"
#include "coll/coll.h"
#include "comm/create.h"
#include "comm/setup.h"
#include "object/errhandler.h"

#include <stdio.h>
#include <stdlib.h>

/* What the leaders tell each other first. */
struct greeting {
    uint64_t magic;
    uint64_t context;
    int64_t size;
};

/* What a leader then tells its group. */
struct terms {
    int error, remote_size;
    uint64_t own_context, remote_context;
};

enum { LARGEST_GROUP = 1 << 24 };

/* Collective: gives every member the error that the one at `root` has, with its description. */
static int spread_error(struct comm *comm, int error, int root)
{
    char detail[ERROR_DETAIL_BYTES] = "";
    if (comm->rank == root)
        snprintf(detail, sizeof detail, "%s", error_detail(error));
    TRY(coll_bcast(comm, detail, sizeof detail, root));
    return fail(error, "%s", detail);
}

static int swap_names(const struct group *group, struct bridge *bridge, peer_name *remote_names,
                      int remote_size)
{
    peer_name *names = memory_new(group->size * sizeof *names);
    for (int rank = 0; rank < group->size; rank++)
        names[rank] = peer_name_of(group->members[rank]);
    int error = bridge->exchange(bridge, names, group->size * sizeof *names, remote_names,
                                 remote_size * sizeof *names);
    free(names);
    return error;
}

static int negotiate(const struct group *group, struct bridge *bridge, struct terms *terms,
                     peer_name **remote_names)
{
    struct greeting own = {SEGMENT_MAGIC, context_new(), group->size}, other = {0};
    TRY(bridge->exchange(bridge, &own, sizeof own, &other, sizeof other));
    if (other.magic != own.magic || other.size < 1 || other.size > LARGEST_GROUP)
        return fail(MPI_ERR_OTHER,
                    "the other side is not a Hearth process making the matching call");
    *terms = (struct terms){MPI_SUCCESS, (int)other.size, own.context, other.context};
    *remote_names = memory_new(other.size * sizeof **remote_names);
    return swap_names(group, bridge, *remote_names, terms->remote_size);
}

static int find_members(const struct group *own, const peer_name *names, int size,
                        struct group **group)
{
    struct peer **members = memory_new(size * sizeof *members);
    for (int rank = 0; rank < size; rank++) {
        int error = peer_find(names[rank], &members[rank]);
        if (error) {
            free(members);
            return error;
        }
    }
    *group = group_derive(own, members, size);
    int shared = group_count_shared(own, *group);
    if (shared)
        return fail(MPI_ERR_COMM, "the two groups have %d members in common; they must have none",
                    shared);
    return MPI_SUCCESS;
}

/* Collective over both groups: fails everywhere if `own_error` is set anywhere. */
static int agree_on_outcome(struct comm *local, int leader, struct bridge *bridge, int own_error)
{
    int worst = own_error;
    TRY(coll_allreduce(local, MPI_IN_PLACE, &worst, 1, MPI_INT, MPI_MAX));
    if (local->rank == leader) {
        int remote_worst = MPI_SUCCESS;
        int error = bridge->exchange(bridge, &worst, sizeof worst, &remote_worst, sizeof worst);
        own_error = own_error ? own_error : error;
        worst = max64(worst, error ? error : remote_worst);
    }
    TRY(coll_bcast(local, &worst, sizeof worst, leader));
    if (own_error || !worst)
        return own_error;
    return fail(worst, "another process could not reach the other group; all must be the same "
                       "user's, on this machine, with a file descriptor to spare");
}

static int hear_terms(struct comm *local, int leader, struct terms *terms, peer_name **names)
{
    TRY(coll_bcast(local, terms, sizeof *terms, leader));
    if (terms->error)
        return spread_error(local, terms->error, leader);
    if (local->rank != leader)
        *names = memory_new(terms->remote_size * sizeof **names);
    return coll_bcast(local, *names, terms->remote_size * sizeof **names, leader);
}

/* The first group's context serves the intercommunicator, and the other its local parts. */
static struct comm *create_on_terms(struct group *own, struct group *remote,
                                    const struct terms *terms)
{
    if (group_goes_first(own, remote))
        return comm_create_inter(own, remote, terms->own_context, terms->remote_context);
    return comm_create_inter(own, remote, terms->remote_context, terms->own_context);
}

int inter_join(struct comm *local, int leader, struct bridge *bridge, int leader_error,
               struct comm **inter)
{
    struct terms terms = {0};
    peer_name *names = NULL;
    if (local->rank == leader) {
        int error = leader_error ? leader_error : negotiate(local->group, bridge, &terms, &names);
        terms.error = error;
    }
    struct group *remote = &group_empty;
    int error = hear_terms(local, leader, &terms, &names);
    if (!error)
        error = agree_on_outcome(local, leader, bridge,
                                 find_members(local->group, names, terms.remote_size, &remote));
    *inter = error ? NULL : comm_adopt(create_on_terms(local->group, remote, &terms), local);
    group_release(remote);
    free(names);
    return error;
}

struct message_bridge {
    struct bridge bridge;
    struct comm *comm;
    int rank, tag;
};

static int exchange_messages(struct bridge *bridge, const void *send, size_t send_bytes,
                             void *receive, size_t receive_bytes)
{
    struct message_bridge *way = CONTAINER_OF(bridge, struct message_bridge, bridge);
    return setup_exchange(way->comm, way->rank, way->tag, send, send_bytes, receive, receive_bytes);
}

int inter_create(struct comm *local, int leader, int leader_error, struct comm *peer_comm,
                 int remote_leader, int tag, struct comm **inter)
{
    struct message_bridge way = {{exchange_messages}, peer_comm, remote_leader, tag};
    return inter_join(local, leader, &way.bridge, leader_error, inter);
}

/* The two leaders, in an order that both arrive at. */
static struct party party_of_leaders(struct peer *remote_leader, const char *string_tag)
{
    bool is_first = peer_name_of(own_peer) < peer_name_of(remote_leader);
    struct peer *members[] = {is_first ? own_peer : remote_leader,
                              is_first ? remote_leader : own_peer};
    struct group *pair = group_create(memory_copy(members, sizeof members), LENGTH_OF(members));
    struct party party = party_of_strangers(pair, string_tag);
    group_release(pair);
    return party;
}

int inter_from_groups(struct group *local, int leader, struct peer *remote_leader,
                      const char *string_tag, struct errhandler *errhandler, struct comm **inter)
{
    struct party own_side = party_of_strangers(local, string_tag), leaders = {0};
    uint64_t context = local->rank == 0 ? context_new() : 0;
    int error = party_bcast(&own_side, &context, sizeof context);
    comm_release(own_side.comm);
    TRY(error);

    struct comm *local_comm = comm_create(local, context);
    errhandler_assign(&local_comm->object, errhandler);
    if (local->rank == leader)
        leaders = party_of_leaders(remote_leader, string_tag);
    error = inter_create(local_comm, leader, MPI_SUCCESS, leaders.comm, 1 - leaders.position,
                         leaders.tag, inter);
    if (leaders.comm)
        comm_release(leaders.comm);
    comm_release(local_comm);
    return error;
}

int inter_merge(struct comm *inter, bool high, struct comm **merged)
{
    struct inter_proposal {
        uint64_t context, is_high;
    } offers[2] = {0}, *own = &offers[0], *remote = &offers[1];
    if (inter->rank == 0) {
        *own = (struct inter_proposal){context_new(), high};
        TRY(setup_exchange(inter, 0, 0, own, sizeof *own, remote, sizeof *remote));
    }
    TRY(coll_bcast(inter->local_comm, offers, sizeof offers, 0));

    bool is_first = own->is_high != remote->is_high ? remote->is_high
                                                    : group_goes_first(inter->group, inter->remote);
    struct group *group = is_first ? group_union(inter->group, inter->remote)
                                   : group_union(inter->remote, inter->group);
    *merged = comm_adopt(comm_create(group, (is_first ? own : remote)->context), inter);
    group_release(group);
    return MPI_SUCCESS;
}
