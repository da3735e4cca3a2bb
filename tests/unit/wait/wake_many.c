#include "wait/wake_many.h"
#include "base/error.h"
#include "wait/wait.h"

#include "unit.h"

enum { RANKS = 200 };

static int put_all_but_rank_0_to_sleep(void **unused_state __attribute__((unused)))
{
    if (job_create(RANKS, &own_job) != MPI_SUCCESS)
        return -1;
    own_header = own_job->header;
    for (int rank = RANKS - 1; rank > 0; rank--) {
        own_peer = &own_job->peers[rank];
        waiter_arm(&(struct waiter){0});
    }
    own_peer = &own_job->peers[0];
    return 0;
}

UNIT_TEST(wakes_exactly_the_listed_ranks_in_any_order)
{
    struct peer *listed[RANKS / 2];
    bool is_listed[RANKS] = {true};
    uint64_t seed = 1;
    for (int i = 0; i < RANKS / 2; i++) {
        int rank = (int)unit_random(&seed, RANKS);
        listed[i] = &own_job->peers[rank];
        is_listed[rank] = true;
    }
    wake_many(listed, RANKS / 2);
    unsigned asleep = 0;
    for (int rank = 0; rank < RANKS; rank++) {
        assert_int_equal(peer_is_armed(&own_job->peers[rank]), !is_listed[rank]);
        asleep += !is_listed[rank];
    }
    assert_int_equal(own_job->header->sleepers, asleep);
}

UNIT_TEST(a_rank_that_is_woken_wakes_those_that_are_due)
{
    struct waiter waiter = {0};
    own_peer = &own_job->peers[70];
    waiter_arm(&waiter);
    own_job->header->due_to_wake[0] = 1 << 5;
    own_job->header->due_to_wake[3] = 1 << 2;
    peer_wake(own_peer);
    waiter_idle(&waiter, false);
    for (int rank = 1; rank < RANKS; rank++)
        assert_int_equal(peer_is_armed(&own_job->peers[rank]),
                         rank != 70 && rank != 5 && rank != 3 * 64 + 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(wakes_exactly_the_listed_ranks_in_any_order,
                               put_all_but_rank_0_to_sleep),
        cmocka_unit_test_setup(a_rank_that_is_woken_wakes_those_that_are_due,
                               put_all_but_rank_0_to_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
