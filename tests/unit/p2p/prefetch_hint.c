/* Which cell a receiver would prefetch, after made-up series of messages. */
#include "p2p/prefetch_hint.h"

#include "unit.h"

enum { BYTES = 300, SETTLED = 4, MESSAGES = 20 };

static char cells[3][BYTES];

static void check_returned(int period, bool is_foreseen)
{
    struct prefetch_hint hint = {0};
    for (int i = 0; i < MESSAGES; i++) {
        if (i >= SETTLED)
            assert_int_equal(hint.bytes, is_foreseen ? BYTES : 0);
        if (i >= SETTLED && is_foreseen)
            assert_ptr_equal(hint.cell, cells[i % period]);
        prefetch_hint_note_returned(&hint, cells[i % period], BYTES);
    }
}

UNIT_TEST(ping_pongs_and_exchanges_are_foreseen_and_longer_cycles_are_left_alone)
{
    check_returned(1, true);
    check_returned(2, true);
    check_returned(3, false);
}

UNIT_TEST(a_lender_is_believed_only_if_its_next_cell_came_here)
{
    struct prefetch_hint hint = {0};
    prefetch_hint_note_lent(&hint, cells[0], cells[1], BYTES);
    prefetch_hint_note_lent(&hint, cells[1], cells[2], BYTES);
    assert_int_equal(hint.bytes, BYTES);
    assert_ptr_equal(hint.cell, cells[2]);
    prefetch_hint_note_lent(&hint, cells[0], cells[1], BYTES);
    assert_int_equal(hint.bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ping_pongs_and_exchanges_are_foreseen_and_longer_cycles_are_left_alone),
        cmocka_unit_test(a_lender_is_believed_only_if_its_next_cell_came_here),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
