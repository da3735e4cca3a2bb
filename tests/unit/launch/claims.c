#include "launch/place/claims.h"

#include "unit.h"

#include <unistd.h>

/* Real jobs may run beside the test, but on no CPU with such a number. */
enum { CPU = MAX_IDS - 4 };

/* Returns the descriptor that holds the claims. */
static int claim(int first, int count, int threads)
{
    struct claims claims;
    claims_begin(&claims);
    struct load load = claims.others;
    for (int cpu = first; cpu < first + count; cpu++)
        load.on_cpu[cpu] += threads;
    claims_end(&claims, &load);
    return claims.fd;
}

static void expect_load(const uint8_t expected[4])
{
    struct claims claims;
    claims_begin(&claims);
    claims_end(&claims, &claims.others);
    close(claims.fd);
    assert_memory_equal(&claims.others.on_cpu[CPU], expected, 4);
}

UNIT_TEST(claims_add_up_and_end_with_their_job)
{
    int first = claim(CPU + 1, 2, 1), second = claim(CPU, 2, 2);
    expect_load((uint8_t[]){2, 3, 1, 0});
    close(first);
    expect_load((uint8_t[]){2, 2, 0, 0});
    int third = claim(CPU, 4, 1);
    expect_load((uint8_t[]){3, 3, 1, 1});
    close(second);
    close(third);
    expect_load((uint8_t[]){0, 0, 0, 0});
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(claims_add_up_and_end_with_their_job)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
