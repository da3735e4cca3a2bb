/* MPI_Alloc_mem reads hearth_membind. `make test-numa` checks where the pages go. */
/* ranks: 0 2 */
#include "check.h"

#include <unistd.h>

static int allocate(const char *policy, MPI_Aint bytes, char **memory)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "hearth_membind", policy);
    int error = MPI_Alloc_mem(bytes, info, memory);
    MPI_Info_free(&info);
    return error;
}

int main(void)
{
    static const MPI_Aint sizes[] = {0, 1, 5000, 300000};
    char *memory[LENGTH_OF(sizes)];
    test_start();
    test_return_errors();
    CHECK_ERROR(allocate("elsewhere", 8, memory), MPI_ERR_ARG);
    CHECK_ERROR(allocate("bind:4000", 8, memory), MPI_ERR_ARG);
    CHECK_ERROR(allocate("default", INTPTR_MAX, memory), MPI_ERR_NO_MEM);
    for (int i = 0; i < LENGTH_OF(sizes); i++) {
        CHECK_EQUAL(allocate("Default", sizes[i], &memory[i]), MPI_SUCCESS);
        CHECK((uintptr_t)memory[i] % getpagesize() == 0);
        pattern_fill(memory[i], sizes[i], i);
    }
    for (int i = 0; i < LENGTH_OF(sizes); i++) {
        CHECK(pattern_holds(memory[i], sizes[i], i));
        CHECK_EQUAL(MPI_Free_mem(memory[i]), MPI_SUCCESS);
    }
    return test_finish();
}
