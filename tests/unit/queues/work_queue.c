#include "queues/work_queue.h"

#include "unit.h"

static int order[8], ran;

static void note(void *number)
{
    order[ran++] = (int)(intptr_t)number;
}

UNIT_TEST(runs_each_element_once_and_oldest_first)
{
    struct work_queue queue = {NULL};
    struct work work[5];
    for (intptr_t i = 0; i < 5; i++) {
        work[i] = (struct work){.run = note, .argument = (void *)i};
        work_queue_push(&queue, &work[i]);
        assert_false(work_is_done(&work[i]));
    }
    work_queue_run(&queue);
    work_queue_run(&queue);
    assert_int_equal(ran, 5);
    for (int i = 0; i < 5; i++) {
        assert_int_equal(order[i], i);
        assert_true(work_is_done(&work[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(runs_each_element_once_and_oldest_first)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
