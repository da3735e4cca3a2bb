/* What a process concludes from made-up histories of its yields. */
#include "shm/rivals.h"
#include "base/clock.h"

#include "unit.h"

enum { SLICE = 3 * MILLISECOND, TURNS = 64 };

static struct rivals rivals;
static int64_t now;

/* Far ahead of the real clock, so that nothing expires. */
static void start(void)
{
    rivals = (struct rivals){0};
    rivals_setup(&rivals, 2, 2);
    now = clock_now() + INT64_C(3600) * SECOND;
}

/* Like a crowded job, it times only every `period`th yield unless it suspects a hog. */
static void take_turns(int64_t running, int64_t yielding, int period)
{
    for (int turn = 1; turn <= TURNS; turn++) {
        now += running + yielding;
        if (turn % period == 0 || rivals_may_be_hogs(&rivals))
            rivals_note_yield(&rivals, now - yielding, now);
        else
            rivals_note_untimed_yield(&rivals);
    }
}

UNIT_TEST(slow_yields_show_rivals_and_quick_ones_forget_them)
{
    start();
    take_turns(MICROSECOND, 20 * MICROSECOND, 1);
    assert_true(rivals_are_present(&rivals));
    assert_false(rivals_are_hogs(&rivals));
    take_turns(MICROSECOND, MICROSECOND, 1);
    assert_false(rivals_are_present(&rivals));
}

UNIT_TEST(interrupts_among_quick_yields_do_not_make_rivals_certain)
{
    start();
    for (int interrupt = 0; interrupt < 5; interrupt++) {
        rivals_note_yield(&rivals, now, now + 20 * (int64_t)MICROSECOND);
        assert_false(rivals_are_certain(&rivals));
        take_turns(MICROSECOND, MICROSECOND, 1);
    }
    take_turns(MICROSECOND, 20 * MICROSECOND, 1);
    assert_true(rivals_are_certain(&rivals));
}

UNIT_TEST(a_rival_that_leaves_little_time_is_a_hog)
{
    for (int period = 1; period <= 8; period++) {
        start();
        take_turns(20 * MICROSECOND, SLICE, period);
        assert_true(rivals_are_hogs(&rivals));
    }
}

UNIT_TEST(a_rival_that_takes_equal_turns_is_no_hog)
{
    for (int period = 1; period <= 8; period++) {
        start();
        take_turns(SLICE, SLICE, period);
        assert_true(rivals_are_present(&rivals));
        assert_false(rivals_are_hogs(&rivals));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_yields_show_rivals_and_quick_ones_forget_them),
        cmocka_unit_test(interrupts_among_quick_yields_do_not_make_rivals_certain),
        cmocka_unit_test(a_rival_that_leaves_little_time_is_a_hog),
        cmocka_unit_test(a_rival_that_takes_equal_turns_is_no_hog),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
