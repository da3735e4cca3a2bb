#include "rma/direct.h"

#include <stdlib.h>

#include "unit.h"

enum { WORDS = 640, WORDS_PER_ZONE = 16, COUNTER = 3 * WORDS_PER_ZONE };

/* Two origins' views of one window, of which only rank 0 has memory. */
static struct win *origins[2];
static struct win_member members[2];
static int64_t memory[WORDS], ones[WORDS];

static void make_origins(void)
{
    for (int rank = 0; rank < 2; rank++) {
        struct win *win = origins[rank] = aligned_alloc(CACHE_LINE, 4 * KIB);
        *win = (struct win){.rank = rank, .size = 2, .own = &members[rank]};
        win->targets[0] = (struct win_target){.member = &members[0], .bytes = sizeof memory};
        win->targets[1] = (struct win_target){.member = &members[1]};
        target_set_direct(&win->targets[0], (char *)memory);
    }
    for (int i = 0; i < WORDS; i++)
        ones[i] = 1;
}

static void add_ones(int origin, int first, int count)
{
    struct update sum;
    assert_true(update_from_op(&sum, op_predefined(MPI_SUM), datatype_predefined(MPI_INT64_T)));
    direct_update(origins[origin], 0, &sum, (char *)&memory[first], (char *)ones, NULL,
                  count * (int64_t)sizeof *ones);
}

static bool was_updated_in_place;

static void add_and_note(void *to, const void *left, const void *right, int64_t count)
{
    assert_int_equal(count, 1);
    was_updated_in_place = to == &memory[COUNTER];
    *(int64_t *)to = *(const int64_t *)left + *(const int64_t *)right;
}

/* Returns whether the counter was written with a plain store. */
static bool count_plainly(int origin)
{
    struct update update;
    assert_true(update_from_op(&update, op_predefined(MPI_MAX), datatype_predefined(MPI_INT64_T)));
    update.kernel = add_and_note;
    direct_update(origins[origin], 0, &update, (char *)&memory[COUNTER], (char *)ones, NULL,
                  sizeof *ones);
    return was_updated_in_place;
}

static uint64_t open_zones(void)
{
    return atomic_load(&members[0].gate.open_zones);
}

UNIT_TEST(zones_cover_exactly_the_bytes)
{
    for (int64_t bytes = 1; bytes < 700; bytes += 7) {
        int64_t width = 1;
        while (64 * width < bytes)
            width *= 2;
        for (int64_t first = 0; first < bytes; first += 5) {
            uint64_t expected = 0;
            for (int64_t last = first; last < bytes; last++) {
                expected |= UINT64_C(1) << last / width;
                assert_int_equal(gate_zones(&(struct win_target){.bytes = bytes}, first, last),
                                 expected);
            }
        }
    }
    assert_int_equal(gate_zones(&(struct win_target){.bytes = 0}, 1 << 20, 1 << 20),
                     GATE_ALL_ZONES);
}

UNIT_TEST(a_counter_opens_its_zone_until_a_bulk_update_enters_that)
{
    make_origins();
    for (int turn = 0; turn < 100; turn++) {
        add_ones(turn % 2, COUNTER, 1);
        add_ones(turn % 2, 0, COUNTER);
        add_ones(turn % 2, COUNTER + WORDS_PER_ZONE, 100);
    }
    assert_int_equal(open_zones(), 1 << 3);

    spinlock_take(&members[0].gate.lock); /* only a passer gets by */
    add_ones(0, COUNTER, 1);
    spinlock_release(&members[0].gate.lock);

    atomic_store(&members[1].passing, 2); /* elsewhere, in another thread: this one must hold */
    assert_false(count_plainly(1));
    atomic_store(&members[1].passing, 0);
    assert_int_equal(open_zones(), 1 << 3);

    add_ones(1, 0, COUNTER + 1);
    assert_int_equal(open_zones(), 0);
    assert_true(count_plainly(1));
    assert_int_equal(memory[0], 101);
    assert_int_equal(memory[COUNTER], 104);
    free(origins[0]);
    free(origins[1]);
}

int main(void)
{
    /* The predefined objects register themselves only if their files are linked in. */
    if (op_check_further(op_predefined(MPI_SUM), datatype_predefined(MPI_INT)))
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zones_cover_exactly_the_bytes),
        cmocka_unit_test(a_counter_opens_its_zone_until_a_bulk_update_enters_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
