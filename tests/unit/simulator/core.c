/* Times are in nanoseconds. A cycle is 1, memory is 120 away, a core has 4 slots, and each line
 * that comes from memory at the same moment waits 2 for the one before. */
#include "small_machine.h"

static struct core *first_core(void)
{
    return &world->cores[FIRST];
}

static void work(int cycles)
{
    first_core()->now += NANOSECONDS(cycles);
}

static void load(int line, uint64_t address, uint64_t value)
{
    core_prepare_miss(first_core(), address);
    core_load(first_core(), copy_in(FIRST, 0), line, value);
}

static ticks finished(void)
{
    core_finish_all(first_core());
    return first_core()->now;
}

static void update(int core, int line)
{
    core_begin_update(&world->cores[core], copy_in(core, 0), line);
    core_end_update(&world->cores[core], copy_in(core, 0), line);
}

UNIT_TEST(independent_misses_overlap_up_to_the_slots)
{
    for (int line = 0; line < 4; line++)
        load(2 * line, 0, 0);
    assert_nanoseconds(first_core()->now, 0);
    load(8, 0, 0);
    assert_nanoseconds(first_core()->now, 120);
    assert_nanoseconds(finished(), 240);
    assert_int_equal(first_core()->counts[COUNT_MEMORY], 5);
}

UNIT_TEST(work_hides_a_miss_only_within_the_window)
{
    load(0, 0, 0);
    work(100);
    assert_nanoseconds(finished(), 120 + 100 - LOAD_WINDOW_CYCLES);
}

UNIT_TEST(a_store_hides_behind_more_work)
{
    core_store(first_core(), copy_in(FIRST, 0), 0);
    work(150);
    assert_nanoseconds(finished(), 150);
}

UNIT_TEST(following_a_pointer_waits_for_it)
{
    load(0, 0, 0x3000000051240);
    load(2, 0x100007770000, 0);
    assert_nanoseconds(first_core()->now, 0);
    load(4, 0x100007771248, 0);
    assert_nanoseconds(finished(), 240);
}

UNIT_TEST(the_miss_that_ends_a_spin_stalls)
{
    core_pause(first_core());
    load(0, 0, 0);
    assert_nanoseconds(first_core()->now, 30 + 120);
    load(1, 0, 0);
    assert_nanoseconds(first_core()->now, 150);
}

UNIT_TEST(a_prefetch_stalls_nobody_and_saves_its_head_start)
{
    core_prefetch(first_core(), copy_in(FIRST, 0), 0, false);
    work(100);
    assert_nanoseconds(finished(), 100);
    load(0, 0, 0);
    assert_nanoseconds(finished(), 120);
    assert_int_equal(first_core()->counts[COUNT_MEMORY], 1);
}

UNIT_TEST(two_misses_in_a_row_start_the_prefetcher_on_the_free_slots)
{
    load(8, 0, 0);
    load(9, 0, 0);
    assert_int_equal(first_core()->counts[COUNT_MEMORY], 4);
    assert_nanoseconds(finished(), 122);
    work(10);
    load(11, 0, 0);
    assert_nanoseconds(finished(), 132);
    assert_int_equal(first_core()->counts[COUNT_MEMORY], 4);
}

UNIT_TEST(the_prefetcher_stops_at_the_end_of_a_page)
{
    load(PAGE_LINES - 2, 0, 0);
    load(PAGE_LINES - 1, 0, 0);
    assert_int_equal(first_core()->counts[COUNT_MEMORY], 2);
}

UNIT_TEST(a_flag_shows_only_after_the_data_before_it)
{
    update(FIRST, 1);
    update(OTHER_PACKAGE, 0);
    core_wait_until(first_core(), NANOSECONDS(1000));
    core_store(first_core(), copy_in(FIRST, 0), 0);
    assert_int_equal(core_store(first_core(), copy_in(FIRST, 0), 1), 0);
    assert_nanoseconds(world->pages[0].lines[1].written_at, 1200);
}

UNIT_TEST(an_update_waits_for_earlier_stores_and_then_for_its_line)
{
    core_store(first_core(), copy_in(FIRST, 0), 0);
    update(FIRST, 1);
    assert_nanoseconds(first_core()->now, 120 + 120 + 5);
    update(FIRST, 1);
    assert_nanoseconds(first_core()->now, 245 + 5);
}

UNIT_TEST(an_owner_keeps_the_line_until_the_next_request_reaches_it)
{
    struct core *contender = &world->cores[SAME_PACKAGE];
    update(FIRST, 0);
    struct trip trip = core_begin_update(contender, copy_in(SAME_PACKAGE, 0), 0);
    assert_nanoseconds(trip.arrival, 120 + 100);
    assert_nanoseconds(contender->now, 120 + 100 / 2);
    update(FIRST, 0);
    assert_nanoseconds(first_core()->now, 120 + 5 + 5);
    core_end_update(contender, copy_in(SAME_PACKAGE, 0), 0);
    assert_nanoseconds(contender->now, 220 + 5);
    assert_int_equal(copy_in(FIRST, 0)->held, 0);
}

UNIT_TEST(a_later_store_does_not_rob_a_core_of_its_turn)
{
    core_store(first_core(), copy_in(FIRST, 0), 0);
    core_store(&world->cores[SAME_PACKAGE], copy_in(SAME_PACKAGE, 0), 0);
    update(FIRST, 0);
    assert_nanoseconds(first_core()->now, 120 + 5);
    assert_int_equal(first_core()->counts[COUNT_SAME_PACKAGE], 0);
}

UNIT_TEST(a_stream_keeps_every_slot_busy)
{
    ticks last = 0;
    for (int line = 0; line < 12; line++)
        last = core_stream_load(first_core(), copy_in(FIRST, 0), line);
    core_end_stream(first_core(), last);
    assert_nanoseconds(finished(), 3 * 120 + 3 * 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(independent_misses_overlap_up_to_the_slots),
        WORLD_TEST(work_hides_a_miss_only_within_the_window),
        WORLD_TEST(a_store_hides_behind_more_work),
        WORLD_TEST(following_a_pointer_waits_for_it),
        WORLD_TEST(the_miss_that_ends_a_spin_stalls),
        WORLD_TEST(a_prefetch_stalls_nobody_and_saves_its_head_start),
        WORLD_TEST(two_misses_in_a_row_start_the_prefetcher_on_the_free_slots),
        WORLD_TEST(the_prefetcher_stops_at_the_end_of_a_page),
        WORLD_TEST(a_flag_shows_only_after_the_data_before_it),
        WORLD_TEST(an_update_waits_for_earlier_stores_and_then_for_its_line),
        WORLD_TEST(an_owner_keeps_the_line_until_the_next_request_reaches_it),
        WORLD_TEST(a_later_store_does_not_rob_a_core_of_its_turn),
        WORLD_TEST(a_stream_keeps_every_slot_busy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
