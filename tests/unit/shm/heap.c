#include "shm/heap.h"
#include "base/error.h"

#include "unit.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct job *new_job(void)
{
    struct job *job;
    assert_int_equal(job_create(3, &job), MPI_SUCCESS);
    return job;
}

static bool is_filled(const unsigned char *bytes, size_t count, int value)
{
    return count == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, count - 1) == 0);
}

/* Returns false if a block was misaligned, dirty, or overwritten through another. */
static bool churn(struct job *job, uint64_t seed)
{
    struct {
        shared_address address;
        size_t bytes;
    } blocks[64] = {0};
    for (int step = 0; step < 1500; step++) {
        int i = (int)unit_random(&seed, 64), mark = i + 1;
        if (blocks[i].address) {
            if (!is_filled(job_at(job, blocks[i].address), blocks[i].bytes, mark))
                return false;
            heap_free(job, blocks[i].address, blocks[i].bytes);
        }
        size_t bytes = unit_random(&seed, 2U << unit_random(&seed, step % 100 ? 19 : 23));
        blocks[i].bytes = bytes;
        blocks[i].address = heap_allocate_zeroed(job, bytes, NODE_ANY);
        unsigned char *block = job_at(job, blocks[i].address);
        if (!blocks[i].address || (uintptr_t)block % (bytes >= 4096 ? 4096 : CACHE_LINE) != 0 ||
            !is_filled(block, bytes, 0) || job_address_of(job, block, bytes) != blocks[i].address)
            return false;
        memset(block, mark, bytes);
    }
    return true;
}

UNIT_TEST(blocks_of_two_processes_never_overlap)
{
    struct job *job = new_job();
    pid_t child = fork();
    if (child == 0)
        _exit(!churn(job, 2));
    assert_true(churn(job, 1));
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
}

static int64_t resident_bytes(const struct job *job)
{
    struct stat file;
    fstat(job->fd, &file);
    return file.st_blocks * 512;
}

/* Not under qemu-user. */
static bool pages_can_be_removed(void)
{
    char *page =
        mmap(NULL, LARGEST_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    *page = 1;
    return madvise(page, LARGEST_PAGE, MADV_REMOVE) == 0 && *page == 0;
}

UNIT_TEST(large_blocks_give_their_pages_back_and_are_reused)
{
    struct job *job = new_job();
    shared_address block = heap_allocate(job, 8 * MIB, NODE_ANY);
    memset(job_at(job, block), 1, 8 * MIB);
    assert_true(resident_bytes(job) >= 8 * MIB);
    heap_free(job, block, 8 * MIB);
    if (pages_can_be_removed()) /* not 0, as the header may take a huge page */
        assert_true(resident_bytes(job) < 5 * MIB);
    assert_int_equal(heap_allocate(job, 8 * MIB - 100, NODE_ANY), block);
}

UNIT_TEST(more_than_the_machine_has_is_refused)
{
    struct job *job = new_job();
    assert_int_equal(heap_allocate(job, (size_t)1 << 46, NODE_ANY), 0);
    assert_int_equal(heap_allocate(job, SIZE_MAX, NODE_ANY), 0);
    assert_non_null(strstr(error_detail(MPI_ERR_NO_MEM), "free"));
}

UNIT_TEST(nodes_have_separate_pages)
{
    struct job *job = new_job();
    job->header->node_count = 2;
    shared_address first = heap_allocate(job, 64, 0), second = heap_allocate(job, 64, 1);
    assert_int_not_equal(address_segment(first), address_segment(second));
    heap_free(job, first, 64);
    assert_int_not_equal(heap_allocate(job, 64, 1), first);
    assert_int_equal(heap_allocate(job, 64, 0), first);
}

UNIT_TEST(private_memory_has_no_shared_address)
{
    struct job *job = new_job();
    char *block = job_at(job, heap_allocate(job, 4 * MIB, NODE_ANY));
    assert_int_equal(job_address_of(job, &job, sizeof job), 0);
    assert_int_equal(job_address_of(job, block + 1, 4 * MIB), 0);
}

UNIT_TEST(another_layout_version_is_refused)
{
    struct job *job = new_job(), *opened;
    char locator[JOB_LOCATOR_BYTES];
    job_write_locator(job, locator);
    job->header->version++;
    assert_int_equal(job_open_locator(locator, &opened), MPI_ERR_OTHER);
    assert_non_null(strstr(error_detail(MPI_ERR_OTHER), "same installation"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_of_two_processes_never_overlap),
        cmocka_unit_test(large_blocks_give_their_pages_back_and_are_reused),
        cmocka_unit_test(more_than_the_machine_has_is_refused),
        cmocka_unit_test(nodes_have_separate_pages),
        cmocka_unit_test(private_memory_has_no_shared_address),
        cmocka_unit_test(another_layout_version_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
