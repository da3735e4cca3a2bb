/* Calls that succeed leave errno alone, though system calls fail inside them. */
/* ranks: 2 */
/* settings: HEARTH_LARGE_PATH=syscall */
#include "deny.h"
#include "observe.h"

enum { LARGE = 1 << 20, EAGER = 16384, BURST = 2500 };

static char data[LARGE];

#define QUIETLY(call)                                                                              \
    do {                                                                                           \
        errno = EDOM;                                                                              \
        OK(call);                                                                                  \
        CHECK_EQUAL(errno, EDOM);                                                                  \
    } while (0)

static void pass(int bytes)
{
    if (world_rank == 0)
        QUIETLY(MPI_Send(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD));
    else
        QUIETLY(MPI_Recv(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
}

/* Repeats it until several naps have timed out within one wait. */
static void test_long_wait(void)
{
    for (int has_napped = false; !has_napped;) {
        int64_t sleeps = counter("sleeps");
        usleep(world_rank == 0 ? 100000 : 0);
        pass(1);
        has_napped = counter("sleeps") - sleeps >= 4;
        QUIETLY(MPI_Bcast(&has_napped, 1, MPI_INT, 1, MPI_COMM_WORLD));
    }
}

static void test_growth(void)
{
    int64_t before = held_bytes();
    for (int i = 0; world_rank == 0 && i < BURST; i++)
        pass(EAGER);
    QUIETLY(MPI_Barrier(MPI_COMM_WORLD));
    CHECK(world_rank == 0 || held_bytes() > before + 16 * MIB);
    for (int i = 0; world_rank == 1 && i < BURST; i++)
        pass(EAGER);
    for (MPI_Aint bytes = 1; bytes <= 256 * MIB; bytes *= 4) {
        void *block;
        MPI_Win win;
        QUIETLY(MPI_Alloc_mem(bytes, MPI_INFO_NULL, &block));
        QUIETLY(MPI_Free_mem(block));
        QUIETLY(MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &block, &win));
        QUIETLY(MPI_Win_free(&win));
    }
}

static void test_failing_cma(void)
{
    pass(LARGE);
    deny(SYS_process_vm_readv);
    deny(SYS_process_vm_writev);
    int64_t before = counter("pipeline_bytes");
    pass(LARGE);
    CHECK_EQUAL(counter("pipeline_bytes") - before, world_rank == 0 ? LARGE : 0);
}

int main(void)
{
    test_start();
    test_long_wait();
    test_growth();
    test_failing_cma();
    return test_finish();
}
