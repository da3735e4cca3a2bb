/* Times are in nanoseconds. A line occupies a core's port for 1, an L3's way in for 2 and its way
 * out for 4, a node for 1, and the link between packages for 8. */
#include "small_machine.h"

static struct trip read_at(int core, int line, int time)
{
    return fabric_read(&world->fabric, copy_in(core, line / PAGE_LINES), line % PAGE_LINES,
                       NANOSECONDS(time));
}

static struct trip write_at(int core, int line, int time)
{
    struct copy *copy = copy_in(core, line / PAGE_LINES);
    struct trip trip =
        fabric_ask_to_write(&world->fabric, copy, line % PAGE_LINES, NANOSECONDS(time));
    fabric_take(copy, line % PAGE_LINES, trip);
    return trip;
}

#define assert_trip(expression, wanted_arrival, wanted_source)                                     \
    do {                                                                                           \
        struct trip trip = (expression);                                                           \
        assert_nanoseconds(trip.arrival, wanted_arrival);                                          \
        assert_int_equal(trip.source, wanted_source);                                              \
    } while (0)

UNIT_TEST(a_read_takes_the_latency_of_its_distance)
{
    for (int line = 0; line < 3; line++)
        write_at(FIRST, line, 0);
    assert_trip(read_at(SAME_L3, 0, 1000), 1020, COUNT_SAME_L3);
    assert_trip(read_at(SAME_PACKAGE, 1, 2000), 2100, COUNT_SAME_PACKAGE);
    assert_trip(read_at(OTHER_PACKAGE, 2, 3000), 3200, COUNT_OTHER_PACKAGE);
}

UNIT_TEST(remote_memory_adds_the_step_between_packages)
{
    assert_trip(read_at(FIRST, 0, 0), 120, COUNT_MEMORY);
    assert_trip(read_at(OTHER_PACKAGE, 1, 1000), 1000 + 120 + 200 - 100, COUNT_MEMORY);
}

UNIT_TEST(only_a_sole_reader_may_write_without_asking)
{
    read_at(FIRST, 0, 0);
    assert_int_equal(copy_in(FIRST, 0)->owned, 1);
    read_at(SAME_L3, 0, 1000);
    assert_int_equal(copy_in(FIRST, 0)->owned | copy_in(SAME_L3, 0)->owned, 0);
    assert_int_equal(copy_in(FIRST, 0)->held & copy_in(SAME_L3, 0)->held, 1);
}

UNIT_TEST(a_write_waits_for_the_farthest_reader_and_invalidates_all)
{
    for (int core = FIRST; core <= OTHER_PACKAGE; core++)
        read_at(core, 0, 1000 * core);
    assert_trip(write_at(FIRST, 0, 9000), 9200, COUNT_OTHER_PACKAGE);
    for (int core = SAME_L3; core <= OTHER_PACKAGE; core++)
        assert_int_equal(copy_in(core, 0)->held, 0);
    assert_trip(read_at(ITS_NEIGHBOUR, 0, 10000), 10100, COUNT_SAME_PACKAGE);
}

UNIT_TEST(writers_go_one_by_one)
{
    assert_trip(write_at(FIRST, 0, 0), 120, COUNT_MEMORY);
    assert_trip(write_at(SAME_L3, 0, 10), 120 + 20, COUNT_SAME_L3);
    assert_trip(write_at(OTHER_PACKAGE, 0, 20), 140 + 200, COUNT_OTHER_PACKAGE);
    assert_trip(read_at(FIRST, 0, 30), 340 + 200, COUNT_OTHER_PACKAGE);
}

UNIT_TEST(readers_overlap_and_an_l3_fetches_a_line_once)
{
    write_at(FIRST, 0, 0);
    assert_trip(read_at(SAME_PACKAGE, 0, 1000), 1100, COUNT_SAME_PACKAGE);
    assert_trip(read_at(OTHER_PACKAGE, 0, 1000), 1000 + 100 / 4 + 200, COUNT_OTHER_PACKAGE);
    assert_trip(read_at(ITS_NEIGHBOUR, 0, 1000), 1100 + 20, COUNT_SAME_L3);
    assert_trip(read_at(SAME_L3, 0, 1000), 1020, COUNT_SAME_L3);
}

UNIT_TEST(the_slowest_link_sets_the_rate)
{
    for (int line = 0; line < 20; line++)
        write_at(FIRST, line, 0);
    for (int line = 0; line < 10; line++)
        assert_nanoseconds(read_at(SAME_PACKAGE, line, 1000).arrival, 1100 + 4 * line);
    for (int line = 0; line < 10; line++)
        assert_nanoseconds(read_at(OTHER_PACKAGE, 10 + line, 2000).arrival, 2200 + 8 * line);
}

UNIT_TEST(a_backlog_drains_and_bears_a_late_comer)
{
    struct link link = {0};
    assert_int_equal(link_use(&link, 100, 30), 0);
    assert_int_equal(link_use(&link, 110, 30), 20);
    assert_int_equal(link_use(&link, 50, 30), 50);
    assert_int_equal(link_use(&link, 200, 30), 0);
}

UNIT_TEST(a_non_temporal_store_leaves_the_line_in_memory)
{
    read_at(SAME_L3, 0, 0);
    assert_trip(fabric_write_to_memory(&world->fabric, copy_in(FIRST, 0), 0, NANOSECONDS(1000)),
                1120, COUNT_MEMORY);
    assert_int_equal(copy_in(SAME_L3, 0)->held | copy_in(FIRST, 0)->held, 0);
    assert_trip(read_at(SAME_L3, 0, 2000), 2120, COUNT_MEMORY);
}

static void write_pages(int first, int end)
{
    for (int line = first * PAGE_LINES; line < end * PAGE_LINES; line++)
        write_at(FIRST, line, 1000 * line);
}

/* An L2 holds 4 pages, and an L3 with its two L2s 16. */
UNIT_TEST(old_pages_fall_to_the_l3_and_then_to_memory)
{
    write_pages(0, 4);
    assert_int_equal(copy_in(FIRST, 0)->owned, UINT64_MAX);
    write_pages(4, 16);
    assert_int_equal(copy_in(FIRST, 0)->held, 0);
    assert_int_equal(copy_in(FIRST, 0)->outer->held, UINT64_MAX);
    write_pages(16, 17);
    /* It waits behind the page that makes room for it. */
    assert_trip(read_at(FIRST, 0, 2000000), 2000000 + PAGE_LINES + 120, COUNT_MEMORY);
    assert_trip(read_at(FIRST, 8 * PAGE_LINES, 3000000), 3000010, COUNT_OWN_L3);
}

UNIT_TEST(dirty_lines_use_the_links_when_they_leave)
{
    write_pages(0, 16);
    write_at(FIRST, 16 * PAGE_LINES, 2000000);
    assert_nanoseconds(read_at(SAME_PACKAGE, 15 * PAGE_LINES, 2000000).arrival,
                       2000000 + PAGE_LINES * 4 + 100);
}

UNIT_TEST(a_page_in_use_stays)
{
    write_pages(0, 5);
    for (int page = 5; page < 12; page++) {
        copy_in(FIRST, 3)->was_used = true;
        write_pages(page, page + 1);
    }
    assert_int_equal(copy_in(FIRST, 3)->held, UINT64_MAX);
    assert_int_equal(copy_in(FIRST, 4)->held, 0);
}

UNIT_TEST(the_directory_agrees_with_the_caches_after_random_traffic)
{
    enum { CORES = 8, PAGES = 32 };
    uint64_t seed = 1;
    for (int step = 0; step < 100000; step++) {
        int core = (int)unit_random(&seed, CORES),
            line = (int)unit_random(&seed, PAGES * PAGE_LINES);
        const struct copy *copy = copy_in(core, line / PAGE_LINES);
        if (unit_random(&seed, 8) == 0 && !(copy->owned & bit(line % PAGE_LINES)))
            write_at(core, line, step);
        else if (!(copy->held & bit(line % PAGE_LINES)))
            read_at(core, line, step);
    }
    int64_t lines[CORES] = {0};
    for (int line = 0; line < PAGES * PAGE_LINES; line++) {
        int page = line / PAGE_LINES, index = line % PAGE_LINES, holders = 0, owners = 0;
        uint64_t l3s = 0;
        for (int core = 0; core < CORES; core++) {
            const struct copy *copy = copy_in(core, page);
            assert_int_equal(copy->held & ~copy->outer->held, 0);
            holders += (int)(copy->held >> index & 1);
            owners += (int)(copy->owned >> index & 1);
            lines[core] += (int)(copy->held >> index & 1);
            l3s |= (copy->outer->held >> index & 1) << core / 2;
        }
        assert_int_equal(world->pages[page].lines[index].holders, holders);
        assert_int_equal(world->pages[page].lines[index].l3s, l3s);
        assert_true(owners == 0 || holders == 1);
    }
    for (int core = 0; core < CORES; core++) {
        assert_int_equal(world->fabric.cores[core].cache.lines, lines[core]);
        assert_in_range(lines[core], 1, 4 * PAGE_LINES);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_read_takes_the_latency_of_its_distance),
        WORLD_TEST(remote_memory_adds_the_step_between_packages),
        WORLD_TEST(only_a_sole_reader_may_write_without_asking),
        WORLD_TEST(a_write_waits_for_the_farthest_reader_and_invalidates_all),
        WORLD_TEST(writers_go_one_by_one),
        WORLD_TEST(readers_overlap_and_an_l3_fetches_a_line_once),
        WORLD_TEST(the_slowest_link_sets_the_rate),
        WORLD_TEST(a_backlog_drains_and_bears_a_late_comer),
        WORLD_TEST(a_non_temporal_store_leaves_the_line_in_memory),
        WORLD_TEST(old_pages_fall_to_the_l3_and_then_to_memory),
        WORLD_TEST(dirty_lines_use_the_links_when_they_leave),
        WORLD_TEST(a_page_in_use_stays),
        WORLD_TEST(the_directory_agrees_with_the_caches_after_random_traffic),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
