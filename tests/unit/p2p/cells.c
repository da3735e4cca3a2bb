#include "p2p/cells.h"

#include "unit.h"

enum { BYTES = 16 * KIB, SENDS = 4096 };

/* How often a sender is told of a backlog, if its receiver reads one message in `period`. */
static int backlogs_with(int period)
{
    if (!own_job)
        assert_int_equal(job_create(1, &own_job), 0);
    own_peer = own_job->peers;
    _Atomic uint64_t credit = 0;
    static struct cell_pool pools[2];
    struct cell_pool *pool = &pools[period == SENDS];
    struct outbox outbox = {.ring.credit = &credit, .receiver = own_peer, .node = NODE_ANY};
    int backlogs = 0;
    for (int i = 1; i < SENDS; i++) {
        cell_take(pool, &outbox, BYTES, false);
        outbox.ring.published++;
        credit += i % period == 0;
        backlogs += pool->is_backlogged;
        pool->is_backlogged = false;
    }
    return backlogs;
}

UNIT_TEST(a_receiver_that_computes_gets_a_turn_at_each_doubling)
{
    assert_int_equal(backlogs_with(SENDS), 7); /* at 33 cells, 66, and so on up to 2,112 */
}

UNIT_TEST(a_receiver_that_reads_slowly_gets_one_every_32_cells)
{
    assert_in_range(backlogs_with(2), SENDS / 36, SENDS / 32);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_receiver_that_computes_gets_a_turn_at_each_doubling),
        cmocka_unit_test(a_receiver_that_reads_slowly_gets_one_every_32_cells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
