#include "base/thread.h"

#include "unit.h"

static void *end_in_a_probe(void *route)
{
    thread_self()->probed = route;
    return thread_self();
}

static void *tell_record(void *unused)
{
    (void)unused;
    return thread_self();
}

static struct thread *run(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    void *record;
    assert_int_equal(pthread_create(&thread, NULL, body, argument), 0);
    assert_int_equal(pthread_join(thread, &record), 0);
    return record;
}

UNIT_TEST(a_record_passes_on_without_the_probe_of_a_cancelled_thread)
{
    int on_stack;
    struct thread *first = run(end_in_a_probe, &on_stack), *next = run(tell_record, NULL);
    assert_ptr_equal(next, first);
    assert_null(next->probed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_record_passes_on_without_the_probe_of_a_cancelled_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
