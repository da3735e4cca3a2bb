#include "io/coverage.h"

#include "unit.h"

enum { BITS = 1000, ORIGIN = 4096 };

static void mark_random_fragments(coverage_word *map, bool *model, int shift, uint64_t *seed)
{
    struct datatype_fragment fragments[BITS];
    int count = 0, longest = 1 + (int)unit_random(seed, 200);
    for (int64_t bit = unit_random(seed, longest); bit < BITS;
         bit += unit_random(seed, 2 * longest)) {
        int64_t length = min64(1 + unit_random(seed, longest), BITS - bit);
        fragments[count++] = (struct datatype_fragment){ORIGIN + (bit << shift), length << shift};
        while (length--)
            model[bit++] = true;
    }
    coverage_mark(map, shift, ORIGIN, fragments, count);
}

UNIT_TEST(finds_what_was_marked)
{
    uint64_t seed = 1;
    coverage_word map[BITS / 64 + 1] = {0};
    for (unsigned round = 0; round < 200; round++) {
        bool model[BITS] = {false};
        for (unsigned writer = 0; writer < round % 3; writer++)
            mark_random_fragments(map, model, (int)round % 5, &seed);
        int64_t next[2] = {BITS, BITS};
        for (int64_t bit = BITS - 1; bit >= 0; bit--) {
            next[model[bit]] = bit;
            assert_int_equal(coverage_find(map, BITS, bit, false), next[false]);
            assert_int_equal(coverage_find(map, BITS, bit, true), next[true]);
        }
        coverage_clear(map, BITS);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_what_was_marked)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
