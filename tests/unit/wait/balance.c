#include "wait/balance.h"
#include "base/clock.h"
#include "base/error.h"
#include "shm/job.h"

#include "unit.h"

#include <sched.h>

enum { RANKS = 6 };

static cpu_set_t allowed;
static int cpus[2];
static int64_t now = SECOND;

static int create_job(void **state)
{
    (void)state;
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int cpu = 0, found = 0; found < 2 && cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            cpus[found++] = cpu;
    int error = job_create(RANKS, &own_job);
    own_header = own_job->header;
    return error;
}

static void bind_to(int first, int second)
{
    cpu_set_t mask;
    CPU_ZERO(&mask);
    CPU_SET(first, &mask);
    CPU_SET(second, &mask);
    assert_int_equal(sched_setaffinity(0, sizeof mask, &mask), 0);
}

/* All ranks yield, the first `crowd` of them on the first CPU. A census is due after that. */
static void spread(int crowd)
{
    if (CPU_COUNT(&allowed) < 2)
        skip();
    now += SECOND;
    for (int rank = RANKS - 1; rank >= 0; rank--) {
        own_peer = &own_job->peers[rank];
        bind_to(cpus[rank >= crowd], cpus[rank >= crowd]);
        assert_false(balance_after_yield(now));
    }
    now += MILLISECOND;
}

/* Rank 0 yields again on the first CPU, free to leave it. */
static bool moves(void)
{
    own_peer = &own_job->peers[0];
    bind_to(cpus[0], cpus[0]);
    bind_to(cpus[0], cpus[1]);
    return balance_after_yield(now);
}

UNIT_TEST(a_rank_leaves_a_cpu_that_has_two_more_and_keeps_its_mask)
{
    spread(4);
    assert_true(moves());
    cpu_set_t mask;
    assert_int_equal(sched_getaffinity(0, sizeof mask, &mask), 0);
    assert_int_equal(CPU_COUNT(&mask), 2);
    assert_false(moves()); /* the next census is not due */
}

UNIT_TEST(it_stays_on_an_even_spread_and_keeps_off_an_empty_cpu)
{
    spread(3);
    assert_false(moves());
    spread(RANKS);
    assert_false(moves());
}

UNIT_TEST(it_stays_if_it_is_bound)
{
    spread(5);
    assert_false(balance_after_yield(now));
    assert_int_equal(sched_getcpu(), cpus[0]);
}

UNIT_TEST(it_stays_while_another_rank_sleeps_or_computes)
{
    spread(5);
    own_peer = &own_job->peers[2];
    balance_forget_cpu();
    assert_false(moves());
    spread(5);
    now += 10 * MILLISECOND;
    assert_false(moves());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_leaves_a_cpu_that_has_two_more_and_keeps_its_mask),
        cmocka_unit_test(it_stays_on_an_even_spread_and_keeps_off_an_empty_cpu),
        cmocka_unit_test(it_stays_if_it_is_bound),
        cmocka_unit_test(it_stays_while_another_rank_sleeps_or_computes)};
    return cmocka_run_group_tests(tests, create_job, NULL);
}
