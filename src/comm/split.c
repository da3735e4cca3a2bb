/* Splitting a communicator. One allgather tells every member all colours and keys, and rank 0's
 * entry brings the context along. The parts share that context, since they share no member. */
#include "base/memory.h"
#include "coll/coll.h"
#include "comm/create.h"
#include "comm/setup.h"

#include <stdlib.h>

struct wish {
    int color, key;
    uint64_t context; /* from rank 0 only */
};

/* Room on the stack for the wishes of a small communicator. */
enum { FEW_RANKS = 64 };

struct candidate {
    int key, rank;
};

static int compare_candidates(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    return a->key != b->key ? (a->key < b->key ? -1 : 1) : a->rank - b->rank;
}

static void sort_candidates(struct candidate *candidates, int count)
{
    enum { FEW_ENOUGH_TO_INSERT = 16 };
    if (count > FEW_ENOUGH_TO_INSERT) {
        qsort(candidates, count, sizeof *candidates, compare_candidates);
        return;
    }
    for (int sorted = 1; sorted < count; sorted++) {
        struct candidate next = candidates[sorted];
        int at = sorted;
        for (; at > 0 && candidates[at - 1].key > next.key; at--)
            candidates[at] = candidates[at - 1];
        candidates[at] = next;
    }
}

static struct group *group_of_candidates(struct group *whole, const struct candidate *candidates,
                                         int count)
{
    int unmoved = 0;
    while (unmoved < count && candidates[unmoved].rank == unmoved)
        unmoved++;
    if (unmoved == whole->size)
        return group_retain(whole);
    struct peer **members = memory_new(count * sizeof *members);
    for (int i = 0; i < count; i++)
        members[i] = whole->members[candidates[i].rank];
    return group_derive(whole, members, count);
}

/* The members of `whole` that wished for `color`, ordered by key and then by rank. */
static struct group *group_of_color(struct group *whole, const struct wish *wishes, int color)
{
    struct candidate few[FEW_RANKS];
    struct candidate *candidates =
        whole->size <= FEW_RANKS ? few : memory_new(whole->size * sizeof *few);
    int count = 0;
    for (int rank = 0; rank < whole->size; rank++)
        if (wishes[rank].color == color)
            candidates[count++] = (struct candidate){wishes[rank].key, rank};
    sort_candidates(candidates, count);
    struct group *group = group_of_candidates(whole, candidates, count);
    if (candidates != few)
        free(candidates);
    return group;
}

static int split_intra(struct comm *comm, const struct wish *own, struct wish *wishes,
                       struct comm **part)
{
    TRY(coll_allgather(comm, own, wishes, sizeof *own));
    if (own->color == MPI_UNDEFINED)
        return MPI_SUCCESS;
    struct group *group = group_of_color(comm->group, wishes, own->color);
    *part = comm_create(group, wishes[0].context);
    group_release(group);
    return MPI_SUCCESS;
}

/* Of the two contexts that the sides offer, the first side's serves the parts themselves and the
 * other their local communicators. */
static int split_inter(struct comm *comm, const struct wish *own, struct wish *wishes,
                       struct comm **part)
{
    struct wish *remote_wishes = wishes + comm->size;
    TRY(coll_allgather(comm, own, remote_wishes, sizeof *own));
    TRY(coll_allgather(comm->local_comm, own, wishes, sizeof *own));
    if (own->color == MPI_UNDEFINED)
        return MPI_SUCCESS;
    struct group *local = group_of_color(comm->group, wishes, own->color);
    struct group *remote = group_of_color(comm->remote, remote_wishes, own->color);
    bool is_first = group_goes_first(comm->group, comm->remote);
    const struct wish *first = is_first ? wishes : remote_wishes;
    const struct wish *second = is_first ? remote_wishes : wishes;
    if (remote->size)
        *part = comm_create_inter(local, remote, first->context, second->context);
    group_release(local);
    group_release(remote);
    return MPI_SUCCESS;
}

int comm_split(struct comm *comm, int color, int key, struct comm **part)
{
    struct wish own = {color, key, comm->rank == 0 ? context_new() : 0};
    int count = comm->size + (comm_is_inter(comm) ? comm->peer_count : 0);
    struct wish few[FEW_RANKS];
    struct wish *wishes = count <= FEW_RANKS ? few : memory_new(count * sizeof *wishes);
    *part = NULL;
    int error = (comm_is_inter(comm) ? split_inter : split_intra)(comm, &own, wishes, part);
    if (wishes != few)
        free(wishes);
    comm_adopt(*part, comm);
    return error;
}
