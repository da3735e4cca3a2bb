/* Groups. */
#include "api/comm_arguments.h"
#include "base/memory.h"

#include <stdlib.h>

static int api_group_size(struct group *group, int *size)
{
    *size = group->size;
    return MPI_SUCCESS;
}

static int api_group_rank(struct group *group, int *rank)
{
    *rank = group->rank;
    return MPI_SUCCESS;
}

static int api_group_translate_ranks(struct group *group1, int n, const int ranks1[],
                                     struct group *group2, int ranks2[])
{
    TRY(check_not_negative(MPI_ERR_ARG, "n", n));
    TRY(check_ranks_or_null("ranks1", ranks1, n, group1->size));
    group_translate(group1, n, ranks1, group2, ranks2);
    return MPI_SUCCESS;
}

static int api_group_compare(struct group *group1, struct group *group2, int *result)
{
    *result = group_compare(group1, group2);
    return MPI_SUCCESS;
}

static int api_group_union(struct group *group1, struct group *group2, struct group **newgroup)
{
    *newgroup = group_union(group1, group2);
    return MPI_SUCCESS;
}

static int api_group_intersection(struct group *group1, struct group *group2,
                                  struct group **newgroup)
{
    *newgroup = group_intersection(group1, group2);
    return MPI_SUCCESS;
}

static int api_group_difference(struct group *group1, struct group *group2, struct group **newgroup)
{
    *newgroup = group_difference(group1, group2);
    return MPI_SUCCESS;
}

/* Distinct ranks of a group, in the order that they were named. */
struct selection {
    const struct group *group;
    int count, *ranks;
    bool *is_named;
};

enum selection_use { INCLUDE, EXCLUDE };

static struct selection selection_of(const struct group *group)
{
    return (struct selection){group, 0, memory_new(group->size * sizeof(int)),
                              memory_zeroed(group->size, sizeof(bool))};
}

static int select_rank(struct selection *selection, const char *argument, int i, int64_t rank)
{
    if (rank < 0 || rank >= selection->group->size)
        return fail(MPI_ERR_RANK, "%s[%d] names rank %lld; ranks must be at least 0 and below %d",
                    argument, i, (long long)rank, selection->group->size);
    if (selection->is_named[rank])
        return fail(MPI_ERR_RANK, "%s[%d] names rank %d again; name each rank once", argument, i,
                    (int)rank);
    selection->is_named[rank] = true;
    selection->ranks[selection->count++] = (int)rank;
    return MPI_SUCCESS;
}

static int select_ranks(struct selection *selection, int n, const int *ranks)
{
    TRY(check_not_negative(MPI_ERR_ARG, "n", n));
    for (int i = 0; i < n; i++)
        TRY(select_rank(selection, "ranks", i, ranks[i]));
    return MPI_SUCCESS;
}

static int select_ranges(struct selection *selection, int n, int ranges[][3])
{
    TRY(check_not_negative(MPI_ERR_ARG, "n", n));
    for (int i = 0; i < n; i++) {
        int first = ranges[i][0], last = ranges[i][1], stride = ranges[i][2];
        if (stride == 0 || (stride > 0 ? first > last : first < last))
            return fail(MPI_ERR_ARG, "ranges[%d] has stride %d, which does not lead from %d to %d",
                        i, stride, first, last);
        for (int64_t rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride)
            TRY(select_rank(selection, "ranges", i, rank));
    }
    return MPI_SUCCESS;
}

/* Makes the group unless there was an error, which it passes on. */
static int selection_finish(struct selection *selection, int error, enum selection_use use,
                            struct group **newgroup)
{
    if (use == EXCLUDE) {
        selection->count = 0;
        for (int rank = 0; rank < selection->group->size; rank++)
            if (!selection->is_named[rank])
                selection->ranks[selection->count++] = rank;
    }
    if (!error)
        *newgroup = group_select(selection->group, selection->count, selection->ranks);
    free(selection->ranks);
    free(selection->is_named);
    return error;
}

static int api_group_incl(struct group *group, int n, const int ranks[], struct group **newgroup)
{
    struct selection selection = selection_of(group);
    return selection_finish(&selection, select_ranks(&selection, n, ranks), INCLUDE, newgroup);
}

static int api_group_excl(struct group *group, int n, const int ranks[], struct group **newgroup)
{
    struct selection selection = selection_of(group);
    return selection_finish(&selection, select_ranks(&selection, n, ranks), EXCLUDE, newgroup);
}

static int api_group_range_incl(struct group *group, int n, int ranges[][3],
                                struct group **newgroup)
{
    struct selection selection = selection_of(group);
    return selection_finish(&selection, select_ranges(&selection, n, ranges), INCLUDE, newgroup);
}

static int api_group_range_excl(struct group *group, int n, int ranges[][3],
                                struct group **newgroup)
{
    struct selection selection = selection_of(group);
    return selection_finish(&selection, select_ranges(&selection, n, ranges), EXCLUDE, newgroup);
}

static int api_group_free(struct group **group)
{
    if (!group_may_be_released(*group))
        return fail(MPI_ERR_GROUP, "group was freed before; free each handle once");
    group_release(*group);
    *group = NULL;
    return MPI_SUCCESS;
}

#include "entries/groups.inc"
