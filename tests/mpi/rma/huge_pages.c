/* Large windows and allocations get huge pages where all is touched, and stay sparse elsewhere. */
/* ranks: 2 */
#include "observe.h"

#define HUGE_PAGE (2 * MIB)
#define BYTES (16 * MIB)

enum { COLLAPSE = 25 }; /* MADV_COLLAPSE */

static int64_t huge_bytes(void)
{
    return number_in("/proc/self/smaps_rollup", "ShmemPmdMapped:") * KIB;
}

/* And only when asked: otherwise any touch takes a huge page. */
static bool kernel_can_collapse(void)
{
    int fd = memfd_create("trial", 0);
    CHECK(fd >= 0 && ftruncate(fd, HUGE_PAGE) == 0);
    char *room = mmap(NULL, 2 * HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *page = mmap(room + -(uintptr_t)room % HUGE_PAGE, HUGE_PAGE, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_FIXED, fd, 0);
    CHECK(page != MAP_FAILED);
    memset(page, 1, HUGE_PAGE);
    int can = huge_bytes() == 0 && madvise(page, HUGE_PAGE, COLLAPSE) == 0 && huge_bytes() > 0;
    munmap(room, 2 * HUGE_PAGE);
    close(fd);
    MPI_Allreduce(MPI_IN_PLACE, &can, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return can;
}

/* The sparse half comes first, so it has been looked at by the time that the other is huge. */
static void check_block(char *block)
{
    int64_t before = huge_bytes();
    char *dense = block + BYTES / 2;
    for (char *at = block; at < dense; at += HUGE_PAGE)
        *at = 1;
    pattern_fill(dense, BYTES / 2, world_rank);
    CHECK_SOON(huge_bytes() >= before + BYTES / 2);
    CHECK_EQUAL(huge_bytes(), before + BYTES / 2);
    CHECK_EQUAL(resident_bytes(block, BYTES / 2), BYTES / 2 / HUGE_PAGE * getpagesize());
    CHECK(pattern_holds(dense, BYTES / 2, world_rank));
}

int main(void)
{
    test_start();
    if (!kernel_can_collapse())
        return test_skip("the kernel does not give shared memory huge pages just when asked");
    char *base, *block;
    MPI_Win win;
    MPI_Win_allocate(BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    check_block(base);
    MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &block);
    check_block(block);
    MPI_Free_mem(block);
    MPI_Win_free(&win);
    return test_finish();
}
