/* What a process concludes from made-up histories of its yields. */
#include "wait/contention.h"
#include "base/clock.h"

#include "unit.h"

enum { SLICE = 3 * MILLISECOND, TURNS = 64 };

static struct contention contention;
static int64_t now;

/* Far ahead of the real clock, so that nothing expires. */
static void start(void)
{
    contention = (struct contention){0};
    contention_setup(&contention, 2, 2);
    now = clock_now() + INT64_C(3600) * SECOND;
}

/* Like an oversubscribed job, it times only every `period`th yield unless it suspects a CPU-bound
 * thread. */
static void take_turns(int64_t running, int64_t yielding, int period)
{
    for (int turn = 1; turn <= TURNS; turn++) {
        now += running + yielding;
        if (turn % period == 0 || contention_may_be_cpu_bound(&contention))
            contention_note_yield(&contention, now - yielding, now);
        else
            contention_note_untimed_yield(&contention);
    }
}

UNIT_TEST(slow_yields_show_contention_and_quick_ones_forget_it)
{
    start();
    take_turns(MICROSECOND, 20 * MICROSECOND, 1);
    assert_true(contention_is_present(&contention));
    assert_false(contention_is_cpu_bound(&contention));
    take_turns(MICROSECOND, MICROSECOND, 1);
    assert_false(contention_is_present(&contention));
}

UNIT_TEST(interrupts_among_quick_yields_do_not_make_contention_certain)
{
    start();
    for (int interrupt = 0; interrupt < 5; interrupt++) {
        contention_note_yield(&contention, now, now + 20 * (int64_t)MICROSECOND);
        assert_false(contention_is_certain(&contention));
        take_turns(MICROSECOND, MICROSECOND, 1);
    }
    take_turns(MICROSECOND, 20 * MICROSECOND, 1);
    assert_true(contention_is_certain(&contention));
}

UNIT_TEST(a_competitor_that_leaves_little_time_is_cpu_bound)
{
    for (int period = 1; period <= 8; period++) {
        start();
        take_turns(20 * MICROSECOND, SLICE, period);
        assert_true(contention_is_cpu_bound(&contention));
    }
}

UNIT_TEST(a_competitor_that_takes_equal_turns_is_not_cpu_bound)
{
    for (int period = 1; period <= 8; period++) {
        start();
        take_turns(SLICE, SLICE, period);
        assert_true(contention_is_present(&contention));
        assert_false(contention_is_cpu_bound(&contention));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_yields_show_contention_and_quick_ones_forget_it),
        cmocka_unit_test(interrupts_among_quick_yields_do_not_make_contention_certain),
        cmocka_unit_test(a_competitor_that_leaves_little_time_is_cpu_bound),
        cmocka_unit_test(a_competitor_that_takes_equal_turns_is_not_cpu_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
