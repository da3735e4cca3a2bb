#include "shm/copy.h"

#include "unit.h"

UNIT_TEST(copies_exactly_its_range_at_every_size_and_alignment)
{
    static unsigned char from[1024], to[1024], wanted[1024];
    for (size_t i = 0; i < sizeof from; i++)
        from[i] = (unsigned char)(i % 251 + 1);
    for (size_t bytes = 0; bytes < 700; bytes++)
        for (size_t shift = 0; shift < 70; shift += 3) {
            memset(to, 0, sizeof to);
            memset(wanted, 0, sizeof wanted);
            copy_bytes(to + shift, from + shift % 7, bytes);
            memcpy(wanted + shift, from + shift % 7, bytes);
            assert_int_equal(memcmp(to, wanted, sizeof to), 0);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_exactly_its_range_at_every_size_and_alignment)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
