#include "tool/sweep/sweep.h"
#include "unit.h"

#define TRIAL(number_, ...)                                                                        \
    {                                                                                              \
        .number = (number_), .seconds = (double[]){__VA_ARGS__},                                   \
        .run_count = LENGTH_OF(((double[]){__VA_ARGS__}))                                          \
    }

/* In the tables of Mann and Whitney's test, five runs each differ at 5% with up to two upsets. */
UNIT_TEST(ranks_by_median_and_knows_noise)
{
    struct trial trials[] = {
        {.number = 0, .failure_count = 5}, TRIAL(1, 50, 60),
        TRIAL(2, 12.5, 20, 21, 22, 23),    TRIAL(3, 11.5, 18, 19, 20, 99),
        TRIAL(4, 14, 10, 13, 11, 12),
    };
    sweep_rank(&(struct sweep){.trials = trials, .trial_count = LENGTH_OF(trials)});
    const enum standing standings[] = {STANDING_BEST, STANDING_IN_NOISE, STANDING_SLOWER,
                                       STANDING_UNSURE, STANDING_NONE};
    const int medians[] = {12, 19, 21, 55, 0};
    for (size_t i = 0; i < LENGTH_OF(trials); i++) {
        assert_int_equal(trials[i].number, 4 - i);
        assert_int_equal(trials[i].standing, standings[i]);
        assert_true(trials[i].median == medians[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranks_by_median_and_knows_noise)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
