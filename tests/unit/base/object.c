#include "base/object.h"

#include "unit.h"

UNIT_TEST(finds_exactly_the_live_objects_of_a_kind)
{
    enum { COUNT = 5000 };
    static struct object objects[COUNT];
    uint64_t seed = 7;
    for (int step = 0; step < 20 * COUNT; step++) {
        struct object *object = &objects[unit_random(&seed, 1 + step / 20)];
        if (object->kind == OBJECT_NONE) {
            object_register(object, OBJECT_INFO);
            continue;
        }
        assert_ptr_equal(object_find(object->index, OBJECT_INFO), object);
        assert_null(object_find(object->index, OBJECT_COMM));
        object_unregister(object);
        assert_null(object_find(object->index, OBJECT_INFO));
    }
    assert_null(object_find(0, OBJECT_INFO));
    assert_null(object_find(UINTPTR_MAX, OBJECT_INFO));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_exactly_the_live_objects_of_a_kind)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
