/* A large message moves while either end is away from MPI, if the kernel allows CMA;
 * and it still moves when the kernel stops allowing that. */
/* ranks: 2 */
/* settings: HEARTH_CROWDED=yes */
/* settings: HEARTH_LARGE_PATH=syscall */
/* settings: HEARTH_CROWDED=no HEARTH_STREAMING=yes HEARTH_STRING_COPY=yes HEARTH_CROSS_COPY=off */
#include "absent.h"
#include "deny.h"

enum { BYTES = 3 << 20 };

static char private_data[BYTES], *data = private_data;

static void transfer(int seed, int absent_rank)
{
    char done[] = {'a' + seed, '\0'};
    if (world_rank == 0)
        pattern_fill(data, BYTES, seed);
    transfer_while_absent(data, BYTES, absent_rank, done);
    CHECK(pattern_holds(data, BYTES, seed));
}

/* Both ranks are mostly away. Their brief waits for something else must not hide that. */
static void test_seldom_tested_transfer(void)
{
    enum { HUGE_BYTES = 32 << 20, MOST_TESTS = 16 };
    char *huge = calloc(HUGE_BYTES, 1);
    MPI_Request request, other;
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank == 0) {
        MPI_Isend(huge, HUGE_BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(huge, HUGE_BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    }
    int tests = 0;
    for (int is_done = 0; !is_done; tests++) {
        usleep(2000);
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
        MPI_Irecv(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &other);
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF);
        MPI_Wait(&other, MPI_STATUS_IGNORE);
    }
    /* One may have gone on testing while the other copied. */
    MPI_Allreduce(MPI_IN_PLACE, &tests, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    CHECK(tests <= MOST_TESTS);
    free(huge);
}

int main(void)
{
    test_start();
    bool can_take_over = kernel_allows_cma();
    if (can_take_over && !getenv("HEARTH_CROSS_COPY")) {
        transfer(1, 0);
        transfer(2, 1);
        test_seldom_tested_transfer();
    }
    deny(SYS_process_vm_readv);
    deny(SYS_process_vm_writev);
    transfer(3, -1);
    transfer(4, -1);
    /* A sender can fill a shared buffer by itself, even if it began with the pipeline. */
    MPI_Alloc_mem(BYTES, MPI_INFO_NULL, &data);
    transfer(5, getenv("HEARTH_LARGE_PATH") ? -1 : 1);
    MPI_Free_mem(data);
    return can_take_over ? test_finish() : test_skip("taking over needs process_vm_readv");
}
