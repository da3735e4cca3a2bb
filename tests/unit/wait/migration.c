#include "wait/migration.h"
#include "base/clock.h"
#include "base/error.h"
#include "shm/job.h"

#include "unit.h"

#include <sched.h>

/* `rank` yields, and `other` runs and yields before it is back. */
static bool moves(int rank, int other, int64_t now)
{
    own_peer = &own_job->peers[other];
    int cpu = migration_before_yield();
    own_peer = &own_job->peers[rank];
    return migration_after_yield(cpu, now);
}

UNIT_TEST(the_higher_rank_moves_now_and_then_and_keeps_its_mask)
{
    cpu_set_t before, after;
    assert_int_equal(job_create(2, &own_job), MPI_SUCCESS);
    assert_int_equal(sched_getaffinity(0, sizeof before, &before), 0);
    assert_false(moves(1, 1, SECOND));
    assert_false(moves(0, 1, SECOND));
    assert_int_equal(moves(1, 0, SECOND), CPU_COUNT(&before) > 1);
    assert_false(moves(1, 0, SECOND + MICROSECOND));
    assert_int_equal(sched_getaffinity(0, sizeof after, &after), 0);
    assert_true(CPU_EQUAL(&before, &after));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_higher_rank_moves_now_and_then_and_keeps_its_mask)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
