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
    contention_setup(&contention, 2, 2, NULL);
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

UNIT_TEST(ranks_that_all_compute_on_a_shared_core_are_not_cpu_bound)
{
    static _Atomic int64_t long_turn_began;
    start();
    contention_setup(&contention, 26, 2, &long_turn_began);
    take_turns(SLICE / 12, SLICE, 1);
    assert_false(contention_is_cpu_bound(&contention));
}

UNIT_TEST(a_long_turn_of_another_rank_explains_slow_yields_only_if_it_computed)
{
    static _Atomic int64_t long_turn_began;
    for (int computes = 0; computes < 2; computes++) {
        start();
        struct contention other = {0};
        contention_setup(&contention, 8, 2, &long_turn_began);
        contention_setup(&other, 8, 2, &long_turn_began);
        contention_note_pause(&other, now, now);
        take_turns(MICROSECOND, SLICE, 1);
        assert_true(contention_is_cpu_bound(&contention));
        other.cpu_time = clock_read(CLOCK_PROCESS_CPUTIME_ID) + (computes ? -SECOND : SECOND);
        contention_note_pause(&other, now, now);
        assert_int_equal(contention_is_cpu_bound(&contention), !computes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_yields_show_contention_and_quick_ones_forget_it),
        cmocka_unit_test(interrupts_among_quick_yields_do_not_make_contention_certain),
        cmocka_unit_test(a_competitor_that_leaves_little_time_is_cpu_bound),
        cmocka_unit_test(a_competitor_that_takes_equal_turns_is_not_cpu_bound),
        cmocka_unit_test(ranks_that_all_compute_on_a_shared_core_are_not_cpu_bound),
        cmocka_unit_test(a_long_turn_of_another_rank_explains_slow_yields_only_if_it_computed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
