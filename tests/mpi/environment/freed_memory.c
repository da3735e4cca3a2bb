/* After MPI_Init, the temporaries of one step stay in the heap for the next. */
/* ranks: 0 2 */
#include "check.h"
#include "heap_info.h"

enum { TEMPORARIES = 8, TEMPORARY_BYTES = 100000 };

static size_t heap_bytes(void)
{
    return mallinfo2().arena;
}

int main(void)
{
    void *volatile temporaries[TEMPORARIES];
    test_start();
    for (int i = 0; i < TEMPORARIES; i++)
        temporaries[i] = test_allocate(TEMPORARY_BYTES);
    size_t during_step = heap_bytes();
    for (int i = 0; i < TEMPORARIES; i++)
        free(temporaries[i]);
    if (during_step < (size_t)TEMPORARIES * TEMPORARY_BYTES)
        return test_skip("the allocator is not glibc's");
    CHECK_EQUAL(heap_bytes(), during_step);
    return test_finish();
}
