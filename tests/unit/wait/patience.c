/* How often made-up programs that test would yield. */
#include "wait/patience.h"

#include "unit.h"

enum { LEAST = 4, ROUNDS = 100 };

static struct idle_polls polls;
static uint64_t sent;

static int yields_in(int failed_tests)
{
    int yields = 0;
    while (failed_tests-- > 0)
        yields += patience_runs_out(&polls, sent, LEAST);
    return yields;
}

UNIT_TEST(a_program_that_answers_what_it_waited_for_yields_at_once)
{
    polls = (struct idle_polls){0};
    for (int round = 0; round < ROUNDS; round++, sent++) {
        assert_int_equal(yields_in(10 * LEAST), 10);
        patience_note_news(&polls);
    }
}

UNIT_TEST(a_program_that_works_between_tests_keeps_the_core)
{
    polls = (struct idle_polls){0};
    assert_int_equal(yields_in(200), 200 / LEAST);
    for (int round = 0; round < ROUNDS; round++) {
        sent++;
        assert_int_equal(yields_in(200), 0);
    }
}

UNIT_TEST(patience_is_bounded_and_soon_lost)
{
    polls = (struct idle_polls){0};
    yields_in(1000000);
    sent++;
    assert_int_equal(yields_in(MOST_PATIENCE), 1);
    yields_in(MOST_PATIENCE);
    assert_int_equal(yields_in(10 * LEAST), 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_that_answers_what_it_waited_for_yields_at_once),
        cmocka_unit_test(a_program_that_works_between_tests_keeps_the_core),
        cmocka_unit_test(patience_is_bounded_and_soon_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
