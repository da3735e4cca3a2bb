#include "wait/time_slice.h"

#include "unit.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The field sched_runtime of struct sched_attr, in nanoseconds. It is 0 before Linux 6.12. */
static uint64_t own_slice(void)
{
    uint64_t words[6] = {0};
    return syscall(SYS_sched_getattr, 0, words, sizeof words, 0) == 0 ? words[3] : 0;
}

UNIT_TEST(lengthens_the_slice_and_leaves_the_priority)
{
    uint64_t before = own_slice();
    if (before == 0 || before >= 10000000)
        skip();
    assert_int_equal(setpriority(PRIO_PROCESS, 0, 19), 0);
    time_slice_lengthen();
    assert_int_equal(own_slice(), 10000000);
    assert_int_equal(getpriority(PRIO_PROCESS, 0), 19);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lengthens_the_slice_and_leaves_the_priority)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
