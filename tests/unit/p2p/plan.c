#include "p2p/plan.h"

#include "unit.h"

static const struct copy_profile zen_3 = {32 * KIB, 512 * KIB, 32 * MIB, .is_virtual = false};
static const struct copy_profile ice_lake = {48 * KIB, 1280 * KIB, 54 * MIB, .is_virtual = false};
static const struct copy_profile small = {16 * KIB, 128 * KIB, 4 * MIB, .is_virtual = false};

enum { PLAIN = IS_CONTIGUOUS, PACKED = 0, SHARED = IS_CONTIGUOUS | IS_SHARED };

static struct copy_plan plan_with(const char *name, const char *value, int64_t bytes,
                                  unsigned traits)
{
    struct settings before = settings;
    for (int i = 0; i < setting_count; i++)
        if (strcmp(setting_table[i].name, name) == 0)
            assert_int_equal(setting_parse(&setting_table[i], value), 0);
    struct copy_plan plan = copy_plan_for(bytes, traits, &zen_3, &settings);
    settings = before;
    return plan;
}

UNIT_TEST(gives_each_kind_of_message_its_protocol)
{
    static const struct {
        int64_t bytes;
        unsigned traits;
        enum protocol protocol;
        int first_bytes, fragment_bytes, depth;
    } rows[] = {
        {0, PLAIN, PROTOCOL_INLINE, 0, 0, 0},
        {40, PACKED, PROTOCOL_INLINE, 0, 0, 0},
        {41, PLAIN, PROTOCOL_EAGER, 0, 0, 0},
        {16384, SHARED | IS_OVERSUBSCRIBED, PROTOCOL_EAGER, 0, 0, 0},
        {8, PLAIN | NEEDS_CTS, PROTOCOL_PIPELINE, 8, 32768, 16},
        {16384, PACKED | NEEDS_CTS | IS_ONE_OF_MANY, PROTOCOL_PIPELINE, 16384, 8192, 16},
        {16385, PLAIN, PROTOCOL_PIPELINE, 16385, 32768, 16},
        {MIB, PLAIN, PROTOCOL_PIPELINE, 32768, 32768, 16},
        {65472, PLAIN | IS_FAR, PROTOCOL_PIPELINE, 65472, 32768, 16},
        {65473, PLAIN | IS_FAR, PROTOCOL_PIPELINE, 32768, 32768, 16},
        {32768, PLAIN | IS_NEAR, PROTOCOL_PIPELINE, 32768, 32768, 16},
        {39000, PLAIN | IS_NEAR, PROTOCOL_PIPELINE, 13000, 13056, 16},
        {65536, PLAIN | IS_NEAR, PROTOCOL_PIPELINE, 21845, 14592, 16},
        {65537, PLAIN | IS_NEAR, PROTOCOL_PIPELINE, 32768, 32768, 16},
        {39000, PLAIN, PROTOCOL_PIPELINE, 32768, 32768, 16},
        {40000, PACKED | IS_FAR, PROTOCOL_PIPELINE, 8192, 8192, 16},
        {20000, PACKED, PROTOCOL_PIPELINE, 8192, 8192, 16},
        {128 * KIB, PACKED, PROTOCOL_PIPELINE, 16384, 16384, 16},
        {MIB, PACKED, PROTOCOL_PIPELINE, 32768, 32768, 16},
        {256 * KIB, SHARED | IS_NEAR, PROTOCOL_PIPELINE, 32768, 32768, 16},
        {257 * KIB, SHARED | IS_NEAR, PROTOCOL_DIRECT, 0, 32768, 16},
        {30000, SHARED | IS_NEAR | IS_ONE_OF_MANY, PROTOCOL_DIRECT, 0, 32768, 16},
        {30000, SHARED | IS_NEAR | IS_TO_SELF, PROTOCOL_DIRECT, 0, 32768, 16},
        {30000, SHARED | IS_OVERSUBSCRIBED, PROTOCOL_DIRECT, 0, 32768, 16},
        {MIB, SHARED | IS_FAR, PROTOCOL_PIPELINE, 32768, 32768, 16},
        {5000, PLAIN | NEEDS_CTS | HAS_BUSY_SENDER, PROTOCOL_CMA, 0, 32768, 2},
        {MIB, PLAIN | IS_ONE_OF_MANY, PROTOCOL_PIPELINE, 0, 32768, 2},
        {30000, PLAIN | HAS_BUSY_RECEIVER, PROTOCOL_CMA, 0, 32768, 2},
        {MIB, PACKED | HAS_BUSY_RECEIVER, PROTOCOL_PIPELINE, 32768, 32768, 16},
        {30000, PLAIN | IS_OVERSUBSCRIBED | MAY_BE_STAGED, PROTOCOL_STAGED, 0, 32768, 16},
        {256 * KIB, PACKED | IS_OVERSUBSCRIBED | MAY_BE_STAGED, PROTOCOL_STAGED, 0, 32768, 16},
        {257 * KIB, PLAIN | IS_OVERSUBSCRIBED | MAY_BE_STAGED, PROTOCOL_CMA, 0, 32768, 16},
        {30000, PLAIN | IS_OVERSUBSCRIBED, PROTOCOL_CMA, 0, 32768, 16},
        {30000, PLAIN | IS_OVERSUBSCRIBED | IS_ONE_OF_MANY, PROTOCOL_CMA, 0, 32768, 2},
        {MIB, PLAIN | IS_OVERSUBSCRIBED, PROTOCOL_CMA, 0, 32768, 16},
        {MIB, PACKED | IS_OVERSUBSCRIBED, PROTOCOL_PIPELINE, 0, 32768, 16},
    };
    for (size_t i = 0; i < LENGTH_OF(rows); i++) {
        struct copy_plan plan = copy_plan_for(rows[i].bytes, rows[i].traits, &zen_3, &settings);
        assert_int_equal(plan.protocol, rows[i].protocol);
        assert_int_equal(plan.first_bytes, rows[i].first_bytes);
        assert_int_equal(plan.fragment_bytes, rows[i].fragment_bytes);
        assert_int_equal(plan.depth, rows[i].depth);
    }
}

UNIT_TEST(gives_each_distance_and_size_its_kernels)
{
    static const struct {
        int64_t bytes;
        unsigned distance;
        enum copy_kernel fill_lent, fill_returned, empty;
    } rows[] = {
        {4095, IS_FAR, COPY_NEAR, COPY_NEAR, COPY_NEAR},
        {4096, IS_FAR, COPY_NONTEMPORAL, COPY_NEAR, COPY_FAR},
        {MIB, IS_NEAR, COPY_NEAR, COPY_NEAR, COPY_NEAR},
        {MIB, 0, COPY_NEAR, COPY_NEAR, COPY_FAR},
        {4 * MIB, IS_NEAR, COPY_COLD, COPY_COLD, COPY_NEAR},
        {8 * MIB, IS_NEAR, COPY_COLD, COPY_COLD, COPY_NONTEMPORAL},
        {8 * MIB, IS_FAR, COPY_NONTEMPORAL, COPY_COLD, COPY_NONTEMPORAL},
    };
    for (size_t i = 0; i < LENGTH_OF(rows); i++) {
        struct copy_plan plan =
            copy_plan_for(rows[i].bytes, PLAIN | rows[i].distance, &zen_3, &settings);
        assert_int_equal(plan.fill_lent, rows[i].fill_lent);
        assert_int_equal(plan.fill_returned, rows[i].fill_returned);
        assert_int_equal(plan.empty, rows[i].empty);
    }
}

UNIT_TEST(takes_its_edges_from_the_caches)
{
    struct copy_plan plan = copy_plan_for(MIB, PLAIN, &small, &settings);
    assert_int_equal(plan.fragment_bytes, 16 * KIB);
    assert_int_equal(plan.depth, 8);
    assert_int_equal(plan.empty, COPY_NONTEMPORAL);
    plan = copy_plan_for(6 * MIB, PLAIN, &ice_lake, &settings);
    assert_int_equal(plan.first_bytes, 32 * KIB);
    assert_int_equal(plan.fragment_bytes, 64 * KIB - 64);
    assert_int_equal(plan.depth, 16);
    assert_false(plan.is_cold);
    plan = copy_plan_for(200 * KIB, PLAIN, &ice_lake, &settings);
    assert_int_equal(plan.fragment_bytes, 32 * KIB);
    assert_int_equal(plan.depth, MOST_PIPELINE_DEPTH);
}

UNIT_TEST(keeps_its_fragments_where_nothing_may_be_eager)
{
    struct settings chosen = settings;
    chosen.eager_limit = 0;
    struct copy_plan plan = copy_plan_for(6 * MIB, PLAIN, &ice_lake, &chosen);
    assert_int_equal(plan.first_bytes, 0);
    assert_int_equal(plan.fragment_bytes, 64 * KIB - 64);
    plan = copy_plan_for(39000, PLAIN | IS_NEAR, &ice_lake, &chosen);
    assert_int_equal(plan.fragment_bytes, 32 * KIB);
}

UNIT_TEST(cuts_fragments_at_lines_unless_a_far_cache_is_what_takes_the_time)
{
    assert_true(copy_plan_for(MIB, PLAIN | IS_NEAR, &zen_3, &settings).has_whole_lines);
    assert_true(copy_plan_for(4 * MIB, PLAIN | IS_FAR, &zen_3, &settings).has_whole_lines);
    assert_false(copy_plan_for(MIB, PLAIN | IS_FAR, &zen_3, &settings).has_whole_lines);
    assert_false(copy_plan_for(MIB, PACKED | IS_NEAR, &zen_3, &settings).has_whole_lines);
    assert_false(copy_plan_for(30000, PLAIN | IS_NEAR, &zen_3, &settings).has_whole_lines);
}

UNIT_TEST(leaves_no_sliver_of_a_near_message_of_two_fragments)
{
    for (int64_t bytes = 32 * KIB + 1; bytes <= 64 * KIB; bytes++) {
        struct copy_plan plan = copy_plan_for(bytes, PLAIN | IS_NEAR, &zen_3, &settings);
        assert_in_range(plan.fragment_bytes, 8 * KIB + 1, 16 * KIB);
        for (int cut_short = 0; cut_short < CACHE_LINE; cut_short += CACHE_LINE - 1) {
            int64_t last = (bytes - plan.first_bytes + cut_short - 1) % plan.fragment_bytes + 1;
            assert_in_range(last, plan.fragment_bytes - 4 * CACHE_LINE, plan.fragment_bytes);
        }
    }
}

UNIT_TEST(pipes_to_a_far_shared_buffer_only_where_far_reads_are_prefetched)
{
    const struct copy_profile zen_5 = {48 * KIB, MIB, 32 * MIB, .prefetches_far_reads = true};
    assert_false(copy_plan_for(MIB, SHARED | IS_FAR, &zen_5, &settings).may_map);
    assert_true(copy_plan_for(MIB + 1, SHARED | IS_FAR, &zen_5, &settings).may_map);
    assert_true(copy_plan_for(MIB, SHARED | IS_NEAR, &zen_5, &settings).may_map);
    assert_true(copy_plan_for(256 * KIB, SHARED | IS_FAR, &zen_3, &settings).may_map);
}

UNIT_TEST(obeys_the_settings)
{
    struct copy_plan plan = plan_with("HEARTH_STREAMING", "no", 64 * MIB, PLAIN | IS_FAR);
    assert_int_equal(plan.fill_lent, COPY_COLD);
    assert_int_equal(plan.empty, COPY_FAR);
    plan = plan_with("HEARTH_STREAMING", "yes", 8 * KIB, PLAIN | IS_NEAR);
    assert_int_equal(plan.fill_lent, COPY_NONTEMPORAL);
    plan = plan_with("HEARTH_LARGE_PATH", "pipeline", MIB, SHARED);
    assert_true(plan.protocol == PROTOCOL_PIPELINE && !plan.may_map && !plan.may_use_cma);
    plan = plan_with("HEARTH_LARGE_PATH", "syscall", MIB, SHARED);
    assert_true(plan.protocol == PROTOCOL_CMA && !plan.may_map && plan.first_bytes == 0);
    plan = plan_with("HEARTH_LARGE_PATH", "syscall", MIB, PACKED);
    assert_true(plan.protocol == PROTOCOL_PIPELINE && !plan.may_use_cma);
    plan = plan_with("HEARTH_LARGE_PATH", "direct", MIB, SHARED | IS_FAR);
    assert_true(plan.protocol == PROTOCOL_DIRECT && !plan.may_use_cma);
    plan = plan_with("HEARTH_EAGER_LIMIT", "0", 1, PLAIN);
    assert_true(plan.protocol == PROTOCOL_PIPELINE && plan.first_bytes == 0);
}

UNIT_TEST(distance_follows_from_places_that_can_be_trusted)
{
    struct place unbound = {-1, -1, -1, -1, -1, -1}, a = unbound, b = unbound;
    a.l3 = a.package = 0;
    assert_int_equal(distance_between(&a, &unbound, false), DISTANCE_UNKNOWN);
    assert_int_equal(distance_between(&a, &a, false), DISTANCE_NEAR);
    assert_int_equal(distance_between(&a, &a, true), DISTANCE_UNKNOWN);
    b.package = 0;
    assert_int_equal(distance_between(&a, &b, false), DISTANCE_UNKNOWN);
    b.l3 = 1;
    assert_int_equal(distance_between(&a, &b, true), DISTANCE_FAR);
    b = (struct place){-1, -1, -1, -1, 1, 1};
    assert_int_equal(distance_between(&a, &b, false), DISTANCE_FAR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_each_kind_of_message_its_protocol),
        cmocka_unit_test(gives_each_distance_and_size_its_kernels),
        cmocka_unit_test(takes_its_edges_from_the_caches),
        cmocka_unit_test(keeps_its_fragments_where_nothing_may_be_eager),
        cmocka_unit_test(cuts_fragments_at_lines_unless_a_far_cache_is_what_takes_the_time),
        cmocka_unit_test(leaves_no_sliver_of_a_near_message_of_two_fragments),
        cmocka_unit_test(pipes_to_a_far_shared_buffer_only_where_far_reads_are_prefetched),
        cmocka_unit_test(obeys_the_settings),
        cmocka_unit_test(distance_follows_from_places_that_can_be_trusted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
