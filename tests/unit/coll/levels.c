#include "coll/levels.h"

#include "unit.h"

#include <stdlib.h>

static bool lists(struct member_list list, int rank)
{
    for (int i = 0; i < list.count; i++)
        if (list.ranks[i] == rank)
            return true;
    return false;
}

/* A source lies in its part, holds the whole segment, and knows its reader. */
static void check_sources(struct slicing_plan *const *plans, int rank, int level)
{
    const struct widths *widths = &plans[rank]->widths;
    const struct slicing_level *own = &plans[rank]->levels[level];
    assert_in_range(own->segments, 1, MOST_SEGMENTS);
    for (int i = 0; i < own->sources.count; i++) {
        int source = own->sources.ranks[i], segment = i / own->parts;
        assert_int_equal(source / widths->of[level], rank / widths->of[level]);
        assert_int_equal(source % widths->of[level] / width_below(widths, level), i % own->parts);
        assert_true(lists(plans[source]->levels[level].readers, rank));
        if (level == 0)
            continue;
        const struct slicing_level *held = &plans[source]->levels[level - 1];
        assert_true(held->cuts[0] <= own->cuts[segment]);
        assert_true(held->cuts[held->segments] >= own->cuts[segment + 1]);
    }
    for (int i = 0; i < own->readers.count; i++)
        assert_true(lists(plans[own->readers.ranks[i]]->levels[level].sources, rank));
}

static void check_slicing(int size, int ranks_per_l3)
{
    struct widths widths = widths_for_bandwidth(size, ranks_per_l3);
    struct slicing_plan **plans = calloc(size, sizeof *plans);
    for (int rank = 0; rank < size; rank++)
        plans[rank] = slicing_plan_create(widths, size, rank);
    fraction covered = 0;
    for (int i = 0; i < size; i++) {
        int rank = plans[0]->holders.ranks[i];
        const struct slicing_level *top = &plans[rank]->levels[widths.count - 1];
        assert_int_equal(top->cuts[0], covered);
        covered = top->cuts[top->segments];
        for (int level = 0; level < widths.count; level++)
            check_sources(plans, rank, level);
    }
    assert_int_equal(covered, WHOLE_VECTOR);
    for (int rank = 0; rank < size; rank++)
        slicing_plan_destroy(plans[rank]);
    free(plans);
}

UNIT_TEST(slices_cover_the_vector_and_sources_match_readers)
{
    for (int size = 2; size <= 600; size += 1 + size / 12) {
        check_slicing(size, 4);
        check_slicing(size, 8);
    }
}

static void check_widths(struct widths widths, int size)
{
    assert_in_range(widths.count, 1, MOST_LEVELS);
    assert_true(widths.of[widths.count - 1] >= size);
    assert_true(width_below(&widths, widths.count - 1) < size);
    for (int level = 0; level < widths.count; level++)
        assert_in_range(widths.of[level] / width_below(&widths, level), 2, MOST_PARTS);
}

UNIT_TEST(every_size_fits_the_levels)
{
    for (int size = 2; size <= LEVELS_MOST_RANKS; size++) {
        check_widths(widths_for_latency(size), size);
        check_widths(widths_for_bandwidth(size, 4), size);
        check_widths(widths_for_bandwidth(size, 56), size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_cover_the_vector_and_sources_match_readers),
        cmocka_unit_test(every_size_fits_the_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
