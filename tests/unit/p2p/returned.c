#include "p2p/returned.h"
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

static _Atomic uint64_t credit;
static struct outbox outbox = {.ring.credit = &credit, .node = NODE_ANY};

static shared_address take(struct returned_pool *pool, size_t bytes)
{
    static struct cell_pool none;
    return returned_take(pool, &none, &outbox, bytes);
}

/* Sends one payload, and returns the returned buffer that carried it, or 0 if a cell had to be
 * lent. */
static shared_address pass(struct returned_pool *from, struct returned_pool *to)
{
    shared_address buffer = take(from, BYTES);
    if (buffer)
        returned_keep(to, buffer, BYTES);
    else
        returned_note_lent(to, BYTES);
    return buffer;
}

UNIT_TEST(one_way_traffic_makes_none)
{
    static struct returned_pool a, b;
    for (int i = 0; i < 1000; i++)
        assert_int_equal(pass(&a, &b), 0);
}

UNIT_TEST(an_answer_goes_in_the_cell_that_came)
{
    static struct returned_pool a, b;
    assert_int_equal(pass(&a, &b), 0);
    shared_address cell = pass(&b, &a);
    assert_int_not_equal(cell, 0);
    assert_int_equal(take(&a, 2 * (size_t)BYTES), 0);
    for (int i = 0; i < 1000; i++) {
        assert_int_equal(pass(&a, &b), cell);
        assert_int_equal(pass(&b, &a), cell);
    }
}

UNIT_TEST(a_lent_cell_becomes_a_returned_one_once_it_has_been_read)
{
    static struct returned_pool pool;
    static struct cell_pool lent;
    shared_address cells[2];
    for (int i = 0; i < 2; i++) {
        cells[i] = cell_take(&lent, &outbox, BYTES, false)->address;
        outbox.ring.published++;
    }
    for (int i = 0; i < 4; i++)
        returned_note_lent(&pool, BYTES);
    for (int read = 0; read < 2; read++) {
        shared_address fresh = returned_take(&pool, &lent, &outbox, BYTES);
        assert_true(fresh && fresh != cells[0] && fresh != cells[1]);
        credit++;
        assert_int_equal(returned_take(&pool, &lent, &outbox, BYTES), cells[read]);
    }
    shared_address next = cell_take(&lent, &outbox, BYTES, false)->address;
    assert_true(next != cells[0] && next != cells[1]);
}

UNIT_TEST(a_relay_seldom_allocates_and_its_sink_frees_the_surplus)
{
    static struct returned_pool source, relay, sink;
    enum { MESSAGES = 100000 };
    shared_address lowest = UINT64_MAX, highest = 0;
    int made = 0;
    for (int i = 0; i < MESSAGES; i++) {
        pass(&source, &relay);
        shared_address buffer = pass(&relay, &sink);
        if (!buffer)
            continue;
        made++;
        lowest = buffer < lowest ? buffer : lowest;
        highest = buffer > highest ? buffer : highest;
    }
    assert_in_range(made, 2 * MOST_RETURNED, MESSAGES / 100);
    assert_in_range(highest - lowest, 1, (MOST_RETURNED + 1) * 4 * KIB + 64 * KIB /* a batch */);
}

UNIT_TEST(a_trim_frees_only_those_that_went_unneeded)
{
    static struct returned_pool pool;
    shared_address cells[3];
    for (int i = 0; i < 3; i++) {
        returned_note_lent(&pool, BYTES);
        cells[i] = take(&pool, BYTES);
    }
    for (int i = 0; i < 3; i++)
        returned_keep(&pool, cells[i], BYTES);
    struct trim_report first = {0}, second = {0};
    returned_trim(&pool, &first, false);
    assert_false(first.has_freed);
    returned_keep(&pool, take(&pool, BYTES), BYTES);
    returned_trim(&pool, &second, false);
    assert_true(second.has_freed);
    assert_int_equal(3 * second.held_bytes, first.held_bytes);
    assert_int_equal(take(&pool, BYTES), cells[2]);
    assert_int_equal(take(&pool, BYTES), 0);
}

UNIT_TEST(cells_stay_on_the_node_that_the_policy_names)
{
    struct peer *other = &own_job->peers[1];
    own_peer->record->place.node = other->record->place.node = 1;
    assert_true(returned_buffers_suit(other));
    other->record->place.node = 0;
    assert_false(returned_buffers_suit(other));
    own_job->header->shm_placement = PLACE_INTERLEAVED;
    assert_true(returned_buffers_suit(other));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_way_traffic_makes_none),
        cmocka_unit_test(an_answer_goes_in_the_cell_that_came),
        cmocka_unit_test(a_lent_cell_becomes_a_returned_one_once_it_has_been_read),
        cmocka_unit_test(a_relay_seldom_allocates_and_its_sink_frees_the_surplus),
        cmocka_unit_test(a_trim_frees_only_those_that_went_unneeded),
        cmocka_unit_test(cells_stay_on_the_node_that_the_policy_names),
    };
    return cmocka_run_group_tests(tests, become_rank_0, NULL);
}
