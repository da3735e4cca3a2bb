#include "base/ticket_lock.h"

#include "unit.h"

enum { QUEUE = 16, STEPS = 20000 };

struct waiting {
    uint64_t ticket;
    bool exclusive;
};

/* The model: a request is granted if it conflicts with none of those ahead of it. */
static bool should_be_granted(const struct waiting *queue, int place)
{
    for (int ahead = 0; ahead < place; ahead++)
        if (queue[ahead].exclusive || queue[place].exclusive)
            return false;
    return true;
}

static int count_granted(struct ticket_lock *lock, const struct waiting *queue, int length)
{
    int granted = 0, writers = 0;
    for (int i = 0; i < length; i++) {
        assert_int_equal(ticket_writers_ahead(lock, queue[i].ticket), writers);
        writers += queue[i].exclusive;
        assert_int_equal(ticket_is_granted(lock, queue[i].ticket, queue[i].exclusive),
                         should_be_granted(queue, i));
        granted += should_be_granted(queue, i);
    }
    assert_int_equal(ticket_has_writers(lock), writers > 0);
    return granted;
}

static void follow_model(uint64_t start)
{
    struct ticket_lock lock = {start, start};
    struct waiting queue[QUEUE];
    uint64_t seed = start;
    for (int step = 0, length = 0; step < STEPS; step++) {
        int granted = count_granted(&lock, queue, length);
        if (length == 0 || (length < QUEUE && unit_random(&seed, 2))) {
            bool exclusive = unit_random(&seed, 3) == 0;
            queue[length++] = (struct waiting){ticket_take(&lock, exclusive), exclusive};
            continue;
        }
        int leaver = (int)unit_random(&seed, granted);
        bool was_exclusive = queue[leaver].exclusive;
        uint64_t left = ticket_queue_after(&lock, ticket_release(&lock, was_exclusive));
        bool wakes = ticket_is_awaited(left, was_exclusive);
        for (length--; leaver < length; leaver++)
            queue[leaver] = queue[leaver + 1];
        assert_true(wakes || count_granted(&lock, queue, length) == granted - 1);
    }
}

UNIT_TEST(grants_in_order_and_readers_together)
{
    follow_model(0);
}

UNIT_TEST(survives_the_wrap_of_either_half)
{
    for (uint64_t before_wrap = 1; before_wrap < 40; before_wrap++)
        follow_model(-(before_wrap << 32) - before_wrap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grants_in_order_and_readers_together),
        cmocka_unit_test(survives_the_wrap_of_either_half),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
