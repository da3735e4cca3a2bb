/* MPI_Alloc_mem is like malloc: a forked child has its own copy, a reservation takes no memory, and
 * freed blocks serve other sizes. */
/* ranks: 0 2 */
#include "observe.h"

#include <sys/wait.h>

#define SPARSE (1024 * MIB)
#define STRIDE (64 * MIB)

static const int64_t sizes[] = {1, 100, 100, 5000, 300000, 3 * MIB, 40 * MIB};
static char *blocks[LENGTH_OF(sizes)], *sparse;

static char *allocate(int64_t bytes)
{
    char *block;
    MPI_Alloc_mem(bytes, MPI_INFO_NULL, &block);
    return block;
}

static void fill_all(int value)
{
    for (int i = 0; i < LENGTH_OF(sizes); i++)
        memset(blocks[i], value + i, sizes[i]);
    for (int64_t at = 0; at < SPARSE; at += STRIDE)
        sparse[at] = (char)value;
}

static void check_all(int value)
{
    for (int i = 0; i < LENGTH_OF(sizes); i++)
        CHECK(blocks[i][0] == value + i && !memcmp(blocks[i], blocks[i] + 1, sizes[i] - 1));
    for (int64_t at = 0; at < SPARSE; at += STRIDE)
        CHECK_EQUAL(sparse[at], value);
}

static void free_all(void)
{
    for (int i = 0; i < LENGTH_OF(sizes); i++)
        MPI_Free_mem(blocks[i]);
    MPI_Free_mem(sparse);
}

static void allocate_all(void)
{
    for (int i = 0; i < LENGTH_OF(sizes); i++)
        blocks[i] = allocate(sizes[i]);
    sparse = allocate(SPARSE);
}

static void await_success(int child)
{
    int status;
    CHECK_EQUAL(waitpid(child, &status, 0), child);
    CHECK_EQUAL(status, 0);
}

static void be_child(int go)
{
    char byte;
    CHECK_EQUAL(read(go, &byte, 1), 1);
    check_all(10);
    CHECK(resident_bytes(sparse, SPARSE) <= SPARSE / 16);
    fill_all(30);
    int grandchild = fork();
    if (grandchild == 0) {
        check_all(30);
        fill_all(40);
        _exit(0);
    }
    await_success(grandchild);
    check_all(30);
    free_all();
    allocate_all();
    fill_all(50);
    check_all(50);
    free_all();
    _exit(0);
}

static void test_fork(void)
{
    int go[2];
    allocate_all();
    fill_all(10);
    CHECK(pipe(go) == 0);
    int child = fork();
    if (child == 0)
        be_child(go[0]);
    fill_all(20);
    CHECK_EQUAL(write(go[1], "", 1), 1);
    await_success(child);
    check_all(20);
    CHECK(resident_bytes(sparse, SPARSE) <= SPARSE / 16);
    free_all();
}

static void test_reservation(void)
{
    char *block = allocate(SPARSE);
    CHECK_EQUAL(resident_bytes(block, SPARSE), 0);
    memset(block, 1, 64 * MIB);
    CHECK_EQUAL(resident_bytes(block, SPARSE), 64 * MIB);
    MPI_Free_mem(block);
    CHECK_EQUAL(resident_bytes(block, SPARSE), 0);
}

/* Without merging, each size would leave its 16 MiB behind: 400 in all. */
static void test_size_drift(void)
{
    enum { LIVE = 16 << 20, LEAST = 1000 };
    static char *live[LIVE / LEAST];
    int64_t before = job_bytes();
    for (int64_t bytes = LEAST; bytes < 2 * MIB; bytes += bytes / 3) {
        for (int i = 0; i < LIVE / bytes; i++)
            memset(live[i] = allocate(bytes), 1, bytes);
        CHECK(job_bytes() < before + 6 * (int64_t)LIVE);
        for (int i = 0; i < LIVE / bytes; i++)
            MPI_Free_mem(live[i]);
    }
}

int main(void)
{
    test_start();
    if (world_rank == 0) {
        test_reservation();
        test_size_drift();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    test_fork();
    return test_finish();
}
