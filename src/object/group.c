#include "object/group.h"

#include "base/memory.h"
#include "object/session.h"
#include "wait/wake_many.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

struct group group_empty = {.rank = MPI_UNDEFINED};

__attribute__((constructor)) static void register_empty_group(void)
{
    object_register_predefined(&group_empty.object, OBJECT_GROUP, MPI_GROUP_EMPTY);
}

struct group *group_create(struct peer **members, int size)
{
    if (size == 0) {
        free(members);
        return &group_empty;
    }
    struct group *group = memory_new(sizeof *group);
    *group = (struct group){.size = size, .rank = MPI_UNDEFINED, .members = members};
    for (int rank = 0; rank < size; rank++) {
        if (members[rank] == own_peer)
            group->rank = rank;
        group->spans_jobs |= members[rank]->job != own_job;
    }
    object_register(&group->object, OBJECT_GROUP);
    return group;
}

struct group *group_join_session(struct group *group, struct session *session)
{
    if (group != &group_empty)
        group->session = session_retain(session);
    return group;
}

struct group *group_derive(const struct group *origin, struct peer **members, int size)
{
    return group_join_session(group_create(members, size), origin->session);
}

struct group *group_select(const struct group *group, int count, const int *ranks)
{
    struct peer **members = memory_new(count * sizeof *members);
    for (int i = 0; i < count; i++)
        members[i] = group->members[ranks[i]];
    return group_derive(group, members, count);
}

struct group *group_of_job(struct job *job)
{
    int size = job->header->size;
    struct peer **members = memory_new(size * sizeof *members);
    for (int rank = 0; rank < size; rank++)
        members[rank] = &job->peers[rank];
    return group_create(members, size);
}

struct group *group_of_one(struct peer *member)
{
    return group_create(memory_copy(&member, sizeof member), 1);
}

void group_release(struct group *group)
{
    if (!object_release(&group->object))
        return;
    object_unregister(&group->object);
    session_release(group->session);
    free(group->members);
    free(group);
}

struct group *group_attach(struct group *group)
{
    if (atomic_fetch_add_explicit(&group->comms, 1, memory_order_relaxed) == 0)
        group_retain(group);
    return group;
}

void group_detach(struct group *group)
{
    if (atomic_fetch_sub_explicit(&group->comms, 1, memory_order_acq_rel) == 1)
        group_release(group);
}

bool group_may_be_released(struct group *group)
{
    /* Pairs with the release in the last group_detach, which has set `comms` to 0 by then. */
    return atomic_load_explicit(&group->object.references, memory_order_acquire) != 1 ||
           atomic_load_explicit(&group->comms, memory_order_relaxed) == 0;
}

void group_wake(const struct group *group)
{
    if (unlikely(group_may_have_sleepers(group)))
        wake_many(group->members, group->size);
}

/* A hash table from a group's members to their ranks, at most half full. */
struct directory {
    const struct group *group;
    int bits;
    int *ranks_plus_one; /* 0 marks a free slot */
};

/* The peer's slot, or the free one where it would go. */
static int *directory_slot(const struct directory *directory, const struct peer *peer)
{
    uint64_t mask = (UINT64_C(1) << directory->bits) - 1;
    uint64_t at = (uintptr_t)peer * UINT64_C(0x9e3779b97f4a7c15) >> (64 - directory->bits);
    for (;; at = (at + 1) & mask) {
        int *slot = &directory->ranks_plus_one[at];
        if (!*slot || directory->group->members[*slot - 1] == peer)
            return slot;
    }
}

static struct directory directory_of(const struct group *group)
{
    int bits = ceil_log2(group->size) + 1;
    struct directory directory = {group, bits, memory_zeroed((size_t)1 << bits, sizeof(int))};
    for (int rank = 0; rank < group->size; rank++)
        *directory_slot(&directory, group->members[rank]) = rank + 1;
    return directory;
}

static int search(const struct group *group, const struct peer *peer)
{
    /* In a group that is a whole job, a member's rank is known without looking. */
    int guess = peer_rank_in_job(peer);
    if (guess < group->size && group->members[guess] == peer)
        return guess;
    for (int rank = 0; rank < group->size; rank++)
        if (group->members[rank] == peer)
            return rank;
    return MPI_UNDEFINED;
}

static int look_up(const struct directory *directory, const struct peer *peer)
{
    int found = *directory_slot(directory, peer);
    return found ? found - 1 : MPI_UNDEFINED;
}

void group_translate(const struct group *from, int count, const int *ranks, const struct group *to,
                     int *ranks_in_to)
{
    enum { SEARCHES_WORTH_A_TABLE = 16 };
    bool has_table = count >= SEARCHES_WORTH_A_TABLE;
    struct directory directory = has_table ? directory_of(to) : (struct directory){0};
    for (int i = 0; i < count; i++) {
        int rank = ranks ? ranks[i] : i;
        if (rank == MPI_PROC_NULL)
            ranks_in_to[i] = rank;
        else if (has_table)
            ranks_in_to[i] = look_up(&directory, from->members[rank]);
        else
            ranks_in_to[i] = search(to, from->members[rank]);
    }
    free(directory.ranks_plus_one);
}

/* Counts the members of `group` that are in `other`, or else those that are not, and lists them in
 * `kept` unless that is NULL. */
static int sift(const struct group *group, const struct group *other, bool keep_shared,
                struct peer **kept)
{
    int *ranks_in_other = memory_new(group->size * sizeof *ranks_in_other);
    group_translate(group, group->size, NULL, other, ranks_in_other);
    int count = 0;
    for (int rank = 0; rank < group->size; rank++) {
        if ((ranks_in_other[rank] != MPI_UNDEFINED) != keep_shared)
            continue;
        if (kept)
            kept[count] = group->members[rank];
        count++;
    }
    free(ranks_in_other);
    return count;
}

int group_count_shared(const struct group *group, const struct group *other)
{
    return group == other ? group->size : sift(group, other, true, NULL);
}

int group_compare(const struct group *first, const struct group *second)
{
    if (first->size != second->size)
        return MPI_UNEQUAL;
    if (first == second ||
        !memcmp(first->members, second->members, first->size * sizeof *first->members))
        return MPI_IDENT;
    return group_count_shared(first, second) == first->size ? MPI_SIMILAR : MPI_UNEQUAL;
}

struct group *group_union(const struct group *first, const struct group *second)
{
    struct peer **members = memory_new((first->size + second->size) * sizeof *members);
    for (int rank = 0; rank < first->size; rank++)
        members[rank] = first->members[rank];
    int size = first->size + sift(second, first, false, members + first->size);
    return group_derive(first->size ? first : second, members, size);
}

struct group *group_intersection(const struct group *first, const struct group *second)
{
    struct peer **members = memory_new(first->size * sizeof *members);
    return group_derive(first, members, sift(first, second, true, members));
}

struct group *group_difference(const struct group *first, const struct group *second)
{
    struct peer **members = memory_new(first->size * sizeof *members);
    return group_derive(first, members, sift(first, second, false, members));
}
