/* Group operations on random groups, against lists of world ranks. */
/* ranks: 1 19 */
#include "check.h"

enum { MOST_RANKS = 32 };

struct model {
    int size, members[MOST_RANKS];
};

static MPI_Group world;

static int position_in(const struct model *model, int member)
{
    for (int i = 0; i < model->size; i++)
        if (model->members[i] == member)
            return i;
    return MPI_UNDEFINED;
}

/* `start`, followed by those of `model` that are in `other`, or else that are not. */
static struct model sifted(struct model start, const struct model *model, const struct model *other,
                           bool shared)
{
    for (int i = 0; i < model->size; i++)
        if ((position_in(other, model->members[i]) != MPI_UNDEFINED) == shared)
            start.members[start.size++] = model->members[i];
    return start;
}

static struct model random_model(uint64_t *seed)
{
    struct model model = {0};
    for (int tries = (int)(test_random(seed) % (4 * (uint64_t)world_size)); tries > 0; tries--) {
        int member = (int)(test_random(seed) % world_size);
        if (position_in(&model, member) == MPI_UNDEFINED)
            model.members[model.size++] = member;
    }
    return model;
}

static struct model whole(void)
{
    struct model model = {.size = world_size};
    for (int rank = 0; rank < world_size; rank++)
        model.members[rank] = rank;
    return model;
}

static void check_and_free(MPI_Group *group, struct model model)
{
    int size, rank, translated[MOST_RANKS];
    MPI_Group_size(*group, &size);
    MPI_Group_rank(*group, &rank);
    CHECK_EQUAL(size, model.size);
    CHECK_EQUAL(rank, position_in(&model, world_rank));
    CHECK_EQUAL(*group == MPI_GROUP_EMPTY, size == 0);
    struct model all = whole();
    all.members[world_size] = MPI_PROC_NULL;
    MPI_Group_translate_ranks(world, world_size + 1, all.members, *group, translated);
    for (int member = 0; member < world_size; member++)
        CHECK_EQUAL(translated[member], position_in(&model, member));
    CHECK_EQUAL(translated[world_size], MPI_PROC_NULL);
    MPI_Group_free(group);
    CHECK(*group == MPI_GROUP_NULL);
}

static void random_pair(uint64_t *seed)
{
    struct model none = {0}, all = whole(), a = random_model(seed), b = random_model(seed);
    MPI_Group first, second, made;
    MPI_Group_incl(world, a.size, a.members, &first);
    MPI_Group_incl(world, b.size, b.members, &second);
    MPI_Group_union(first, second, &made);
    check_and_free(&made, sifted(a, &b, &a, false));
    MPI_Group_intersection(first, second, &made);
    check_and_free(&made, sifted(none, &a, &b, true));
    MPI_Group_difference(first, second, &made);
    check_and_free(&made, sifted(none, &a, &b, false));
    MPI_Group_excl(world, a.size, a.members, &made);
    check_and_free(&made, sifted(none, &all, &a, false));

    int result;
    MPI_Group_compare(first, world, &result);
    bool is_in_order = !memcmp(a.members, all.members, sizeof a.members);
    CHECK_EQUAL(result, a.size < world_size ? MPI_UNEQUAL : is_in_order ? MPI_IDENT : MPI_SIMILAR);
    check_and_free(&first, a);
    check_and_free(&second, b);
}

static void ranges(void)
{
    int picks[][3] = {{18, 9, -4}, {0, 3, 2}};
    struct model all = whole(), picked = {5, {18, 14, 10, 0, 2}};
    MPI_Group made;
    MPI_Group_range_incl(world, 2, picks, &made);
    check_and_free(&made, picked);
    MPI_Group_range_excl(world, 2, picks, &made);
    check_and_free(&made, sifted((struct model){0}, &all, &picked, false));
}

static void bad_arguments(void)
{
    test_return_errors();
    MPI_Group made;
    int rank;
    CHECK_ERROR(MPI_Group_incl(world, 2, (int[]){0, 0}, &made), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Group_excl(world, 1, &world_size, &made), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Group_incl(world, -1, &world_rank, &made), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Group_range_incl(world, 1, (int[][3]){{0, 0, 0}}, &made), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Group_range_excl(world, 1, (int[][3]){{0, INT32_MAX, 1}}, &made), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Group_translate_ranks(world, 1, &world_size, world, &rank), MPI_ERR_RANK);
    CHECK_ERROR(MPI_Group_rank(MPI_GROUP_NULL, &rank), MPI_ERR_GROUP);
}

int main(void)
{
    test_start();
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    uint64_t seed = world_rank;
    for (int round = 0; round < 200; round++)
        random_pair(&seed);
    if (world_size > 1)
        ranges();
    bad_arguments();
    MPI_Group stale = world;
    MPI_Group_free(&world);
    CHECK_ERROR(MPI_Group_free(&stale), MPI_ERR_GROUP);
    return test_finish();
}
