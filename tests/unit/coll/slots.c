#include "coll/allocator.h"
#include "coll/hops.h"

#include "unit.h"

UNIT_TEST(parts_of_a_step_fit_and_are_aligned)
{
    for (int size = 2; size <= 4096; size++) {
        int64_t room = slots_room_per_member(size), step = slots_step_bytes(size);
        assert_in_range(room * size, step / 2, step);
        assert_int_equal(room % _Alignof(max_align_t), 0);
    }
}

UNIT_TEST(all_bulk_areas_of_a_thousand_ranks_need_few_page_tables)
{
    for (int size = 2; size <= 1024; size++)
        assert_true(size * bulk_area_bytes(1, size) <= 100 * (size_t)MIB);
}

/* Against a record of the latest step to hold each line. */
UNIT_TEST(a_allocation_names_every_step_that_still_holds_its_room)
{
    enum { START = 8 * KIB, END = 24 * KIB };
    uint64_t holders[END / CACHE_LINE] = {0}, seed = 1, all_finished = 0;
    struct slots_allocator allocator;
    allocator_init(&allocator, START, END);
    for (uint64_t step = 1; step < 5000; step++) {
        if (step > all_finished + SLOTS_DEPTH || unit_random(&seed, 8) == 0)
            all_finished += step > all_finished + 1;
        if (unit_random(&seed, 3) == 0)
            continue;
        int64_t bytes = 1 + (int64_t)unit_random(&seed, 8 * KIB >> unit_random(&seed, 6));
        struct slots_allocation allocation = allocator_find(&allocator, step, all_finished, bytes);
        assert_true(allocation.start >= START && allocation.end <= END &&
                    allocation.end - allocation.start >= bytes);
        all_finished = allocation.step > all_finished ? allocation.step : all_finished;
        for (uint32_t line = allocation.start / CACHE_LINE; line < allocation.end / CACHE_LINE;
             line++) {
            assert_true(holders[line] <= all_finished);
            holders[line] = step;
        }
        allocator_add(&allocator,
                      (struct slots_allocation){step, allocation.start, allocation.end});
    }
}

UNIT_TEST(a_loop_of_reductions_clears_the_mark_of_a_past_sleeper)
{
    static struct control_block control, *controls[] = {&control};
    static struct group group;
    static struct slots slots = {.size = 1,
                                 .group = &group,
                                 .controls = controls,
                                 .own = &control,
                                 .sleepers = &control.has_sleepers.value};
    assert_int_equal(job_create(1, &own_job), 0);
    own_header = own_job->header;
    struct coll_run run = {.slots = &slots};
    hops_finish(&run, 0);
    slots_note_sleeper(&slots);
    assert_true(slots_may_have_sleepers(&slots));
    for (int step = 0; step < 64; step++)
        hops_finish(&run, 0);
    assert_false(slots_may_have_sleepers(&slots));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_of_reductions_clears_the_mark_of_a_past_sleeper),
        cmocka_unit_test(parts_of_a_step_fit_and_are_aligned),
        cmocka_unit_test(all_bulk_areas_of_a_thousand_ranks_need_few_page_tables),
        cmocka_unit_test(a_allocation_names_every_step_that_still_holds_its_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
