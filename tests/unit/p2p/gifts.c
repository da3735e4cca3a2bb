#include "p2p/gifts.h"
#include "base/error.h"
#include "shm/heap.h"

#include "unit.h"

enum { BYTES = 3000 };

static int become_rank_0(void **unused_state __attribute__((unused)))
{
    if (job_create(2, &own_job) != MPI_SUCCESS)
        return -1;
    own_peer = &own_job->peers[0];
    return 0;
}

/* Sends one payload, and returns the gift that carried it, or 0 if a cell had to be lent. */
static shared_address pass(struct gift_pool *from, struct gift_pool *to)
{
    shared_address gift = gift_take(from, BYTES);
    if (gift)
        gift_keep(to, gift, BYTES);
    else
        gift_note_loan(to, BYTES);
    return gift;
}

UNIT_TEST(one_way_traffic_makes_none)
{
    static struct gift_pool a, b;
    for (int i = 0; i < 1000; i++)
        assert_int_equal(pass(&a, &b), 0);
}

UNIT_TEST(an_answer_goes_in_the_cell_that_came)
{
    static struct gift_pool a, b;
    assert_int_equal(pass(&a, &b), 0);
    shared_address cell = pass(&b, &a);
    assert_int_not_equal(cell, 0);
    assert_int_equal(gift_take(&a, 2 * (size_t)BYTES), 0);
    for (int i = 0; i < 1000; i++) {
        assert_int_equal(pass(&a, &b), cell);
        assert_int_equal(pass(&b, &a), cell);
    }
}

UNIT_TEST(a_large_cell_has_room_for_a_shifted_payload_and_is_kept_whole)
{
    static struct gift_pool pool;
    enum { LARGE = 16 * KIB, SHIFT = CACHE_LINE - 1 };
    gift_note_loan(&pool, LARGE);
    gift_note_loan(&pool, LARGE);
    shared_address one = gift_take(&pool, LARGE), other = gift_take(&pool, LARGE);
    assert_true(one + SHIFT + LARGE <= other || other + SHIFT + LARGE <= one);
    gift_keep(&pool, one + SHIFT, LARGE);
    assert_int_equal(gift_take(&pool, LARGE), one);
}

UNIT_TEST(a_relay_seldom_allocates_and_its_sink_frees_the_surplus)
{
    static struct gift_pool source, relay, sink;
    enum { MESSAGES = 100000 };
    shared_address lowest = UINT64_MAX, highest = 0;
    int made = 0;
    for (int i = 0; i < MESSAGES; i++) {
        pass(&source, &relay);
        shared_address gift = pass(&relay, &sink);
        if (!gift)
            continue;
        made++;
        lowest = gift < lowest ? gift : lowest;
        highest = gift > highest ? gift : highest;
    }
    assert_in_range(made, 2 * MOST_GIFTS, MESSAGES / 100);
    assert_in_range(highest - lowest, 1, (MOST_GIFTS + 1) * 4 * KIB);
}

UNIT_TEST(cells_stay_on_the_node_that_the_policy_names)
{
    struct peer *other = &own_job->peers[1];
    own_peer->record->place.node = other->record->place.node = 1;
    assert_true(gifts_suit(other));
    other->record->place.node = 0;
    assert_false(gifts_suit(other));
    own_job->header->shm_placement = PLACE_INTERLEAVED;
    assert_true(gifts_suit(other));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_way_traffic_makes_none),
        cmocka_unit_test(an_answer_goes_in_the_cell_that_came),
        cmocka_unit_test(a_large_cell_has_room_for_a_shifted_payload_and_is_kept_whole),
        cmocka_unit_test(a_relay_seldom_allocates_and_its_sink_frees_the_surplus),
        cmocka_unit_test(cells_stay_on_the_node_that_the_policy_names),
    };
    return cmocka_run_group_tests(tests, become_rank_0, NULL);
}
