#include "copy/copy.h"
#include "base/settings.h"
#include "copy/profile.h"

#include "unit.h"

enum { MARGIN = 256, MOST_BYTES = 44 * KIB, REP_MOVSB_CHOICES = 3 };

/* Besides the kernels that have a name. */
enum { ANY_SOURCE = COPY_REP_MOVSB + 1, ALIKE, KERNELS };

static void check_at_many_alignments(int kernel, size_t bytes)
{
    static _Alignas(CACHE_LINE) unsigned char from[MOST_BYTES + MARGIN], to[sizeof from],
        wanted[sizeof from];
    for (size_t i = 0; i < bytes + MARGIN; i++)
        from[i] = (unsigned char)(i % 251 + 1);
    for (size_t shift = 0; shift < 70; shift += 3) {
        memset(to, 0, bytes + MARGIN);
        memset(wanted, 0, bytes + MARGIN);
        if (kernel == ANY_SOURCE)
            copy_bytes(to + shift, from + shift % 7, bytes);
        else if (kernel == ALIKE)
            copy_alike(to + shift, from + shift % 7, bytes);
        else
            copy_with(kernel, to + shift, from + shift % 7, bytes);
        memcpy(wanted + shift, from + shift % 7, bytes);
        assert_int_equal(memcmp(to, wanted, bytes + MARGIN), 0);
    }
}

UNIT_TEST(copies_exactly_its_range_at_every_small_size)
{
    for (size_t bytes = 0; bytes < 700; bytes++)
        for (int kernel = 0; kernel < KERNELS; kernel++)
            check_at_many_alignments(kernel, bytes);
}

UNIT_TEST(copies_exactly_its_range_around_each_number_of_pages)
{
    for (size_t pages = 4 * KIB; pages < MOST_BYTES; pages += 4 * KIB)
        for (size_t bytes = pages - 420; bytes < pages + 170; bytes += 13)
            for (int choice = 0; choice < REP_MOVSB_CHOICES; choice++) {
                settings.string_copy = choice;
                copy_profile();
                copy_machine.prefetches_far_reads = choice % 2;
                for (int kernel = 0; kernel < KERNELS; kernel++)
                    check_at_many_alignments(kernel, bytes);
            }
}

UNIT_TEST(copies_whole_pages_and_whatever_is_left)
{
    settings.string_copy = 0; /* the default, under which whole pages go by rep movsb */
    for (size_t pages = 4 * KIB; pages < MOST_BYTES; pages += 4 * KIB)
        for (size_t bytes = pages - 1; bytes <= pages + 1; bytes++)
            check_at_many_alignments(COPY_COLD, bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_exactly_its_range_at_every_small_size),
        cmocka_unit_test(copies_exactly_its_range_around_each_number_of_pages),
        cmocka_unit_test(copies_whole_pages_and_whatever_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
