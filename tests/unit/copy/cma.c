#include "copy/cma.h"
#include "base/error.h"
#include "copy/profile.h"

#include "unit.h"

#include <string.h>
#include <unistd.h>

enum { BYTES = 150001, PAGE = 4 * KIB };

static _Alignas(PAGE) unsigned char from[BYTES + PAGE], to[sizeof from], wanted[sizeof from];

static void check_copy(struct peer *self, enum cma_direction direction, size_t distance)
{
    memset(to, 0, sizeof to);
    memset(wanted, 0, sizeof wanted);
    memcpy(wanted + 5 + distance, from + 5, BYTES);
    unsigned char *source = from + 5, *destination = to + 5 + distance;
    int cause = direction == CMA_READ
                    ? cma_copy(self, direction, destination, (uintptr_t)source, BYTES)
                    : cma_copy(self, direction, source, (uintptr_t)destination, BYTES);
    assert_int_equal(cause, 0);
    assert_int_equal(memcmp(to, wanted, sizeof to), 0);
}

UNIT_TEST(copies_exactly_its_range_at_every_small_distance)
{
    assert_int_equal(job_create(1, &own_job), MPI_SUCCESS);
    struct peer *self = &own_job->peers[0];
    atomic_store_explicit(&self->record->pid, getpid(), memory_order_relaxed);
    if (cma_copy(self, CMA_WRITE, from, (uintptr_t)to, 1) != 0)
        skip();
    copy_profile();
    copy_machine.rep_movsb_has_cliff = true;
    for (size_t i = 0; i < sizeof from; i++)
        from[i] = (unsigned char)(i % 251 + 1);
    for (size_t distance = 0; distance < 40; distance++) {
        check_copy(self, CMA_READ, distance);
        check_copy(self, CMA_WRITE, distance);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_exactly_its_range_at_every_small_distance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
