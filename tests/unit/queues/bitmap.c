#include "queues/bitmap.h"

#include "unit.h"

enum { BITS = 333 };

UNIT_TEST(agrees_with_an_array_of_flags)
{
    uint64_t bitmap[BITS / BITMAP_WORD_BITS + 1] = {0}, seed = 1;
    bool flags[BITS] = {0};
    for (int step = 0; step < 20000; step++) {
        size_t start = unit_random(&seed, BITS), end = start + unit_random(&seed, BITS - start + 1);
        bool value = unit_random(&seed, 2);
        size_t wanted = start;
        while (wanted < end && flags[wanted] != value)
            wanted++;
        assert_int_equal(bitmap_find(bitmap, start, end, value), wanted);
        if (step % 3)
            continue;
        bitmap_fill(bitmap, start, end, value);
        for (size_t i = start; i < end; i++)
            flags[i] = value;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_an_array_of_flags)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
