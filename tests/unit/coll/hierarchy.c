#include "coll/hierarchy.h"

#include "unit.h"

#include <string.h>

enum { MOST = 256 };

/* Two packages of two nodes of four L3s of eight cores, and so on for more cores. */
static struct place core_place(int core)
{
    return (struct place){.core = core, .l3 = core / 8, .node = core / 32, .package = core / 64};
}

/* A value that tells any two trees apart. */
static uint64_t join(uint64_t left, uint64_t right)
{
    return (left * 0x9e3779b97f4a7c15U ^ left >> 29) + right * 0xbf58476d1ce4e5b9U + 1;
}

static uint64_t rank_tree(int first, int count)
{
    int half = 1;
    while (2 * half < count)
        half *= 2;
    return count == 1 ? (uint64_t)first
                      : join(rank_tree(first, half), rank_tree(first + half, count - half));
}

/* Lets the ranks arrive in a random order. Only the very last may come through all its teams. */
static void check_arrivals(const struct place *places, int size, uint64_t *seed)
{
    int arrivals[MOST][HIERARCHY_LEVELS] = {0}, order[MOST] = {0};
    uint64_t values[MOST];
    for (int i = 0; i < size; i++) {
        int j = (int)unit_random(seed, i + 1);
        order[i] = order[j];
        order[j] = i;
        values[i] = UINT64_MAX;
    }
    for (int n = 0; n < size; n++) {
        struct hierarchy hierarchy;
        hierarchy_build(&hierarchy, places, size, order[n]);
        values[order[n]] = order[n];
        const struct ancestors *ancestors = &hierarchy.reduction_ancestors;
        const struct team *team = ancestors->teams, *end = team + ancestors->height;
        for (; team < end && ++arrivals[team->leader][team->level] == team->parts; team++)
            for (int i = 0; i < team->merge_count; i++) {
                struct merge merge = team->merges[i];
                values[merge.right] = join(values[merge.left], values[merge.right]);
            }
        assert_int_equal(team == end, n == size - 1);
        hierarchy_destroy(&hierarchy);
    }
    assert_int_equal(values[size - 1], rank_tree(0, size));
}

UNIT_TEST(any_placement_evaluates_the_rank_tree)
{
    uint64_t seed = 1;
    for (int size = 2; size <= 150; size += 1 + size / 8) {
        struct place compact[MOST], random[MOST], unbound[MOST], split_cache[MOST];
        memset(unbound, -1, sizeof unbound);
        for (int i = 0; i < size; i++) {
            compact[i] = core_place(i);
            random[i] = core_place((int)unit_random(&seed, MOST));
            split_cache[i] = (struct place){.l3 = i % 2, .package = i % 2, .node = i % 4};
        }
        check_arrivals(compact, size, &seed);
        check_arrivals(random, size, &seed);
        check_arrivals(unbound, size, &seed);
        check_arrivals(split_cache, size, &seed);
        check_arrivals(NULL, size, &seed);
    }
}

UNIT_TEST(teams_follow_the_hardware)
{
    struct place places[MOST];
    for (int i = 0; i < MOST; i++)
        places[i] = core_place(i);
    struct hierarchy hierarchy;
    hierarchy_build(&hierarchy, places, MOST, 109);
    const int leaders[] = {104, 96, 64, 0}, parts[] = {8, 4, 2, 4};
    assert_int_equal(hierarchy.ancestors.height, 4);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(hierarchy.ancestors.teams[i].leader, leaders[i]);
        assert_int_equal(hierarchy.ancestors.teams[i].parts, parts[i]);
        assert_int_equal(hierarchy.reduction_ancestors.teams[i].merge_count, parts[i] - 1);
    }
    assert_int_equal(hierarchy.domain_count, 32);
    assert_int_equal(hierarchy.domain.size, 8);
    assert_int_equal(hierarchy.domain.members[hierarchy.index_in_domain], 109);
    hierarchy_destroy(&hierarchy);
}

UNIT_TEST(reading_goes_round_the_domains)
{
    enum { SIZE = 19 }; /* domains of 8, 8 and 3 */
    struct place places[SIZE];
    for (int i = 0; i < SIZE; i++)
        places[i] = core_place(i);
    struct hierarchy hierarchy;
    hierarchy_build(&hierarchy, places, SIZE, 13);
    const int order[] = {14, 15, 8, 9, 10, 18, 11, 12, 16, 17, 5, 6, 7, 0, 1, 2, 3, 4};
    assert_memory_equal(hierarchy.reading_order, order, sizeof order);
    const int gathered[] = {8, 9, 10, 11, 12, 14, 15, 16, 17, 18, 0, 1, 2, 3, 4, 5, 6, 7};
    assert_memory_equal(hierarchy.gathering_order, gathered, sizeof gathered);
    hierarchy_destroy(&hierarchy);
}

/* Consecutive ranks are in different L3s. */
static void deal_out(struct place places[MOST])
{
    for (int i = 0; i < MOST; i++)
        places[i] = core_place(i % 32 * 8 + i / 32);
}

UNIT_TEST(no_team_of_a_scattered_placement_has_many_merges)
{
    struct place places[MOST];
    deal_out(places);
    for (int rank = 0; rank < MOST; rank += 15) {
        struct hierarchy hierarchy;
        hierarchy_build(&hierarchy, places, MOST, rank);
        for (int i = 0; i < hierarchy.reduction_ancestors.height; i++)
            assert_in_range(hierarchy.reduction_ancestors.teams[i].merge_count, 1, 7);
        hierarchy_destroy(&hierarchy);
    }
}

UNIT_TEST(a_broadcast_enters_each_domain_once)
{
    struct place places[MOST];
    deal_out(places);
    int into_l3[32] = {0}, into_node[8] = {0};
    bool passes_on[MOST], is_read[MOST] = {false};
    for (int rank = 0; rank < MOST; rank++) {
        struct hierarchy hierarchy;
        hierarchy_build(&hierarchy, places, MOST, rank);
        int from = hierarchy.upstream;
        passes_on[rank] = hierarchy.has_downstream;
        assert_true(from < rank);
        if (from != UPSTREAM_ROOT)
            is_read[from] = true;
        into_l3[places[rank].l3] += from == UPSTREAM_ROOT || places[from].l3 != places[rank].l3;
        into_node[places[rank].node] +=
            from == UPSTREAM_ROOT || places[from].node != places[rank].node;
        hierarchy_destroy(&hierarchy);
    }
    assert_memory_equal(passes_on, is_read, sizeof is_read);
    for (int i = 0; i < 32; i++)
        assert_true(into_l3[i] == 1 && into_node[i / 4] == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_placement_evaluates_the_rank_tree),
        cmocka_unit_test(teams_follow_the_hardware),
        cmocka_unit_test(reading_goes_round_the_domains),
        cmocka_unit_test(no_team_of_a_scattered_placement_has_many_merges),
        cmocka_unit_test(a_broadcast_enters_each_domain_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
