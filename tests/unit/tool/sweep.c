#include "tool/sweep/sweep.h"
#include "unit.h"

#include <stdio.h>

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
        assert_true(trials[i].score.median == medians[i]);
    }
}

UNIT_TEST(drops_only_those_with_no_chance)
{
    struct trial first[] = {TRIAL(0, 14), TRIAL(1, 10), TRIAL(2, 16), {.failure_count = 1}};
    struct trial later[] = {TRIAL(0, 10, 10.1), TRIAL(1, 10.2, 10.3), TRIAL(2, 11, 12),
                            TRIAL(3, 10, 30)};
    sweep_drop_losers(&(struct sweep){.trials = first, .trial_count = LENGTH_OF(first)});
    sweep_drop_losers(&(struct sweep){.trials = later, .trial_count = LENGTH_OF(later)});
    for (int i = 0; i < 4; i++) {
        assert_int_equal(first[i].is_dropped, i >= 2);
        assert_int_equal(later[i].is_dropped, i == 2);
    }
}

/* Or minus the reading, if that is no figure. */
static double figure_in(const char *pattern, const char *output)
{
    struct metric metric = {0};
    double figure = -1;
    FILE *file = tmpfile();
    fputs(output, file);
    fflush(file);
    assert_int_equal(metric_compile(&metric, pattern), 0);
    enum reading reading = metric_find(&metric, fileno(file), &figure);
    metric_free(&metric);
    fclose(file);
    return reading == READ_FIGURE ? figure : -(int)reading;
}

UNIT_TEST(finds_the_figure)
{
    assert_true(figure_in("FOM *= *([0-9.]+)", "FOM = 1\nFOM = 2.5 (z/s) 7\nend\n") == 2.5);
    assert_true(figure_in("L2 norm: [\\d.]+$", "L2 norm: 12.5\r\n") == 12.5);
    assert_true(figure_in("Mop/s total", " Mop/s total = 0.15D+04") == 1500);
    assert_true(figure_in("(\\S+) s", "took -.5e1 s") == -5);
    assert_true(figure_in("time (.*)", "time unknown\n3\n") == -READ_NOTHING);
    assert_true(figure_in("FOM = ([0-9.]+)", "FOM = 1.25e+05") == 125000);
    assert_true(figure_in("inf norm", "inf norm (info): 3, 4 nan") == 3);
    assert_true(figure_in("^8,([0-9.]+),", "8,12.5,3") == 12.5);
    assert_true(figure_in("FOM", "FOM = nan\nFOM = 7") == 7);
}

UNIT_TEST(refuses_an_unclear_figure)
{
    const char *const patterns[] = {"FOM =", "FOM = (.*)", "FOM = [^ ]*", "FOM = ([0-9.]+)",
                                    "([0-9.]+) z"};
    for (size_t i = 0; i < LENGTH_OF(patterns); i++)
        assert_true(figure_in(patterns[i], "FOM = 1 z\nFOM = 12,345.6 z") == -READ_COMMA);
    for (size_t i = 0; i < 3; i++) {
        assert_true(figure_in(patterns[i], "FOM = 1\nFOM = nan (step 10)") == -READ_NOT_FINITE);
        assert_true(figure_in(patterns[i], "FOM = 1\nFOM = -Infinity") == -READ_NOT_FINITE);
        assert_true(figure_in(patterns[i], "FOM = 1\nFOM = 1e999") == -READ_NOT_FINITE);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(ranks_by_median_and_knows_noise),
                                       cmocka_unit_test(drops_only_those_with_no_chance),
                                       cmocka_unit_test(finds_the_figure),
                                       cmocka_unit_test(refuses_an_unclear_figure)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
