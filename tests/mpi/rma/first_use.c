/* Another rank's part of a window is mapped when it is first used, and that may fail. */
/* ranks: 3 */
#include "windows.h"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Too large to share a mapping with another rank's. */
enum { PART_BYTES = 64 << 20 };

static int64_t mapped_bytes(void)
{
    char text[64] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(text, sizeof text, file) && fclose(file) == 0);
    return strtoll(text, NULL, 10) * getpagesize();
}

/* Leaves no room for a part. Returns the old limit. */
static struct rlimit limit_mappings(void)
{
    struct rlimit old;
    CHECK(getrlimit(RLIMIT_AS, &old) == 0);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){mapped_bytes() + PART_BYTES / 2, old.rlim_max}) ==
          0);
    return old;
}

static void test_failure(MPI_Win win, int rank)
{
    char text[MPI_MAX_ERROR_STRING], expected[32];
    int value = 0, length, unit;
    MPI_Aint size;
    void *base;
    struct rlimit old = limit_mappings();
    CHECK_ERROR(MPI_Win_shared_query(win, rank, &size, &unit, &base), MPI_ERR_NO_MEM);
    int error = MPI_Get(&value, 1, MPI_INT, rank, 0, 1, MPI_INT, win);
    CHECK(setrlimit(RLIMIT_AS, &old) == 0);
    CHECK_ERROR(error, MPI_ERR_NO_MEM);
    MPI_Error_string(error, text, &length);
    snprintf(expected, sizeof expected, "rank %d's part", rank);
    CHECK(strstr(text, expected) && strstr(text, "ulimit -v"));
}

/* An emulator may accept a limit and not apply it. */
static bool can_limit_mappings(void)
{
    struct rlimit old = limit_mappings();
    void *trial = mmap(NULL, PART_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(setrlimit(RLIMIT_AS, &old) == 0);
    CHECK(trial == MAP_FAILED || munmap(trial, PART_BYTES) == 0);
    return trial == MAP_FAILED;
}

int main(void)
{
    /* A new thread's arena would change the size of the address space while it is measured. */
    mallopt(M_ARENA_MAX, 1);
    test_start();
    int *own, *there, value, unit, next = (world_rank + 1) % world_size;
    int previous = (world_rank + world_size - 1) % world_size;
    MPI_Aint size;
    MPI_Win win;
    MPI_Win_allocate(PART_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    *own = world_rank + 1;
    MPI_Win_fence(0, win);
    if (can_limit_mappings())
        test_failure(win, next);

    int64_t before = mapped_bytes();
    CHECK_EQUAL(MPI_Get(&value, 1, MPI_INT, next, 0, 1, MPI_INT, win), MPI_SUCCESS);
    CHECK(mapped_bytes() >= before + PART_BYTES);
    CHECK_EQUAL(MPI_Win_shared_query(win, previous, &size, &unit, &there), MPI_SUCCESS);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(value, next + 1);
    CHECK(size == PART_BYTES && *there == previous + 1);
    MPI_Win_free(&win);
    return test_finish();
}
