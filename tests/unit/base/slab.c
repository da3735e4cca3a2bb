#include "base/slab.h"

#include "unit.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SLAB_BYTES = 64 * KIB, BLOCKS = 3000 };

static const size_t sizes[] = {64, 320, 4352, 20480, 40000};

static bool is_resident(const char *byte)
{
    unsigned char present;
    assert_int_equal(mincore((void *)((uintptr_t)byte & -getpagesize()), 1, &present), 0);
    return present & 1;
}

UNIT_TEST(blocks_never_overlap_and_survive_trims)
{
    static struct slab_pool pool = {.slab_bytes = SLAB_BYTES};
    static struct slab_size by_size[LENGTH_OF(sizes)];
    static char *blocks[BLOCKS];
    static char expected[40000];
    uint64_t seed = 3;
    for (int step = 0; step < 10 * BLOCKS; step++) {
        uint32_t i = unit_random(&seed, BLOCKS), size = i % LENGTH_OF(sizes);
        if (blocks[i]) {
            assert_true(memcmp(blocks[i], memset(expected, (int)i, sizes[size]), sizes[size]) == 0);
            slab_give(&pool, blocks[i]);
            blocks[i] = NULL;
        } else {
            blocks[i] = memset(slab_take(&pool, &by_size[size], sizes[size]), (int)i, sizes[size]);
            assert_int_equal((uintptr_t)blocks[i] % CACHE_LINE, 0);
        }
        if (step % 100 == 0)
            slabs_trim(&pool, step % 300 == 0);
    }
}

UNIT_TEST(an_empty_slab_serves_another_size)
{
    static struct slab_pool pool = {.slab_bytes = SLAB_BYTES};
    static struct slab_size small, large;
    char *first = slab_take(&pool, &small, 64), *second = slab_take(&pool, &small, 64);
    assert_false(slab_give(&pool, first));
    assert_true(slab_give(&pool, second));
    assert_ptr_equal(slab_take(&pool, &large, 4096), first);
}

UNIT_TEST(pages_go_back_after_a_whole_interval_without_use)
{
    static struct slab_pool pool = {.slab_bytes = SLAB_BYTES};
    static struct slab_size size;
    char *block = NULL;
    for (int interval = 0; interval < 3; interval++) {
        block = memset(slab_take(&pool, &size, 8192), 1, 8192);
        slab_give(&pool, block);
        slabs_trim(&pool, false);
        assert_true(is_resident(block));
        assert_int_equal(slabs_idle_bytes(&pool), SLAB_BYTES);
    }
    slabs_trim(&pool, false);
    assert_false(is_resident(block));
    assert_int_equal(slabs_idle_bytes(&pool), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_never_overlap_and_survive_trims),
        cmocka_unit_test(an_empty_slab_serves_another_size),
        cmocka_unit_test(pages_go_back_after_a_whole_interval_without_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
