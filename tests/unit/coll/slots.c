#include "coll/slots.h"

#include "unit.h"

static void parts_of_a_step_fit_and_are_aligned(void **state)
{
    (void)state;
    for (int size = 2; size <= 4096; size++) {
        int64_t room = slots_room_per_member(size);
        assert_in_range(room * size, SLOTS_STEP_BYTES / 2, SLOTS_STEP_BYTES);
        assert_int_equal(room % _Alignof(max_align_t), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(parts_of_a_step_fit_and_are_aligned)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
