#include "wait/balance.h"
#include "base/clock.h"
#include "base/error.h"
#include "shm/job.h"
#include "wait/wait.h"

#include "unit.h"

#include <errno.h>
#include <sched.h>

enum { RANKS = 6, EMPTY_CPU = 0, OWN_CPU = 1, OTHER_CPU = 2 };

/* The kernel's part: a mask of three CPUs, and the first that was set. */
enum { ALL = 1 << EMPTY_CPU | 1 << OWN_CPU | 1 << OTHER_CPU };
static int mask, first_mask, mask_set_by_user;

int sched_getaffinity(pid_t pid, size_t bytes, cpu_set_t *set)
{
    (void)pid;
    CPU_ZERO_S(bytes, set);
    for (int cpu = 0; cpu <= OTHER_CPU; cpu++)
        if (mask >> cpu & 1)
            CPU_SET_S(cpu, bytes, set);
    return 0;
}

int sched_setaffinity(pid_t pid, size_t bytes, const cpu_set_t *set)
{
    (void)pid;
    if (CPU_COUNT_S(bytes, set) == 0) {
        errno = EINVAL;
        return -1;
    }
    mask = 0;
    for (int cpu = 0; cpu <= OTHER_CPU; cpu++)
        mask |= (CPU_ISSET_S(cpu, bytes, set) != 0) << cpu;
    if (!first_mask) {
        first_mask = mask;
        mask = mask_set_by_user ? mask_set_by_user : mask;
    }
    return 0;
}

static int64_t now = SECOND;

static int create_job(void **state)
{
    (void)state;
    int error = job_create(RANKS, &own_job);
    own_header = own_job->header;
    return error;
}

/* All ranks yield, the first `crowd` of them on OWN_CPU, and rank 0 last. A census is then due. */
static void spread(int crowd)
{
    mask = ALL;
    first_mask = mask_set_by_user = 0;
    now += SECOND;
    for (int rank = RANKS - 1; rank >= 0; rank--) {
        own_peer = &own_job->peers[rank];
        assert_false(balance_after_yield(rank < crowd ? OWN_CPU : OTHER_CPU, now));
    }
    now += MILLISECOND;
}

static bool moves(void)
{
    own_peer = &own_job->peers[0];
    return balance_after_yield(OWN_CPU, now);
}

UNIT_TEST(a_rank_leaves_a_cpu_that_has_two_more_and_keeps_its_mask)
{
    spread(4);
    assert_true(moves());
    assert_int_equal(first_mask, 1 << OTHER_CPU);
    assert_int_equal(mask, ALL);
    assert_false(moves()); /* the next census is not due */
}

UNIT_TEST(a_mask_that_is_set_during_the_move_stays)
{
    spread(4);
    mask_set_by_user = 1 << EMPTY_CPU;
    assert_true(moves());
    assert_int_equal(mask, 1 << EMPTY_CPU);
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
    mask = 1 << OWN_CPU;
    errno = 0;
    assert_false(moves());
    assert_int_equal(errno, 0);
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

/* A slow yield goes unrecorded, so it may take several. */
UNIT_TEST(a_wait_records_its_yields_until_it_naps)
{
    own_peer = &own_job->peers[0];
    own_header->usable_cpus = 1;
    wait_setup();
    balance_forget_cpu();
    struct waiter waiter = {0};
    while (!atomic_load(&own_peer->record->latest_yield)) {
        waiter = (struct waiter){0};
        waiter_idle(&waiter, true);
    }
    while (!atomic_load(&wait_nap_count))
        waiter_idle(&waiter, true);
    assert_int_equal(atomic_load(&own_peer->record->latest_yield), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rank_leaves_a_cpu_that_has_two_more_and_keeps_its_mask),
        cmocka_unit_test(a_mask_that_is_set_during_the_move_stays),
        cmocka_unit_test(it_stays_on_an_even_spread_and_keeps_off_an_empty_cpu),
        cmocka_unit_test(it_stays_if_it_is_bound),
        cmocka_unit_test(it_stays_while_another_rank_sleeps_or_computes),
        cmocka_unit_test(a_wait_records_its_yields_until_it_naps)};
    return cmocka_run_group_tests(tests, create_job, NULL);
}
