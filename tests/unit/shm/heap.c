#include "shm/heap.h"
#include "base/error.h"
#include "shm/arena.h"
#include "shm/mapping.h"

#include "../../mpi/heap_info.h"
#include "unit.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct trim_report trim_cache(bool all)
{
    struct trim_report report = {0};
    heap_trim_cache(&report, all);
    return report;
}

static struct job *new_job(void)
{
    struct job *job;
    own_job = NULL;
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
        blocks[i].address = heap_allocate_zeroed(job, HEAP_WINDOWS, bytes, NODE_ANY);
        unsigned char *block = job_at(job, blocks[i].address);
        if (!blocks[i].address || (uintptr_t)block % (bytes >= 16 * KIB ? 4096 : LINE_PAIR) != 0 ||
            !is_filled(block, bytes, 0) || job_address_of(job, block, bytes) != blocks[i].address)
            return false;
        memset(block, mark, bytes);
        if (step % 50 == 0)
            arenas_purge(job, clock_now() + (step + seed) % 3 * ARENA_CALM_TIME);
    }
    return true;
}

UNIT_TEST(blocks_of_two_processes_never_overlap)
{
    struct job *job = new_job();
    pid_t child = fork();
    if (child == 0)
        _exit(!churn(job, 2));
    own_job = job; /* so that one goes through a cache, and the other does not */
    assert_true(churn(job, 1));
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    trim_cache(true);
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

static shared_address touched_block(struct job *job, size_t bytes)
{
    shared_address block = heap_allocate(job, HEAP_WINDOWS, bytes, NODE_ANY);
    memset(job_at(job, block), 1, bytes);
    return block;
}

UNIT_TEST(freed_pages_go_back_once_their_segment_is_calm)
{
    if (!pages_can_be_removed())
        skip();
    struct job *job = own_job = new_job();
    shared_address block = touched_block(job, 8 * MIB);
    heap_free(job, block, 8 * MIB);
    assert_int_equal(trim_cache(false).held_bytes, 8 * MIB);
    assert_int_equal(heap_allocate(job, HEAP_WINDOWS, 8 * MIB - 100, NODE_ANY), block);
    int64_t before = clock_now();
    arena_give(job, &block, 1, 8 * MIB);
    assert_true(arenas_purge(job, before));
    assert_true(resident_bytes(job) >= 8 * MIB);
    assert_true(arenas_purge(job, clock_now() + ARENA_CALM_TIME));
    assert_true(resident_bytes(job) < 5 * MIB); /* not 0, as the header may take a huge page */
    assert_false(arenas_purge(job, clock_now() + ARENA_CALM_TIME));
}

static void purge_after_a_free(struct job *job, shared_address block, int64_t now)
{
    job->header->segments[address_segment(block)].freed_at = now;
    arenas_purge(job, now);
}

UNIT_TEST(pages_go_by_age_where_frees_never_end)
{
    if (!pages_can_be_removed())
        skip();
    struct job *job = new_job();
    shared_address block = touched_block(job, LARGEST_PAGE);
    arena_give(job, &block, 1, LARGEST_PAGE);
    int64_t start = clock_now() + ARENA_AGEING_TIME;
    purge_after_a_free(job, block, start);
    purge_after_a_free(job, block, start + ARENA_AGEING_TIME - 1);
    assert_true(is_filled(job_at(job, block), LARGEST_PAGE, 1));
    purge_after_a_free(job, block, start + ARENA_AGEING_TIME);
    assert_true(is_filled(job_at(job, block), LARGEST_PAGE, 0));
}

/* A fresh block's pages count as zeros, whatever its owner has written since. */
UNIT_TEST(a_purge_passes_free_zeros_but_not_a_taken_block)
{
    if (!pages_can_be_removed())
        skip();
    struct job *job = new_job();
    shared_address blocks[5];
    for (size_t i = 0; i < LENGTH_OF(blocks); i++)
        blocks[i] = touched_block(job, LARGEST_PAGE);
    arena_give(job, &blocks[1], 1, LARGEST_PAGE);
    arenas_purge_all(job);
    for (size_t i = 0; i < LENGTH_OF(blocks); i += 2)
        arena_give(job, &blocks[i], 1, LARGEST_PAGE);
    arenas_purge_all(job);
    for (size_t i = 0; i < LENGTH_OF(blocks); i++)
        assert_true(is_filled(job_at(job, blocks[i]), LARGEST_PAGE, i == 3));
}

UNIT_TEST(nobody_joins_a_purge_that_is_under_way)
{
    struct job *job = new_job();
    shared_address block = touched_block(job, MIB);
    arena_give(job, &block, 1, MIB);
    job->header->purge_lock = 1;
    assert_true(arenas_purge(job, clock_now() + ARENA_CALM_TIME));
    assert_true(is_filled(job_at(job, block), MIB, 1));
}

UNIT_TEST(a_huge_block_goes_back_at_once)
{
    if (!pages_can_be_removed())
        skip();
    struct job *job = own_job = new_job();
    heap_free(job, touched_block(job, 40 * MIB), 40 * MIB);
    assert_true(resident_bytes(job) < 5 * MIB);
}

UNIT_TEST(freed_neighbours_merge_for_a_larger_block)
{
    enum { SMALL = 20 * KIB, COUNT = 64 };
    struct job *job = new_job();
    shared_address blocks[COUNT];
    for (int i = 0; i < COUNT; i++)
        blocks[i] = touched_block(job, SMALL);
    for (int i = 0; i < COUNT; i += 2)
        heap_free(job, blocks[i], SMALL);
    assert_true(heap_allocate(job, HEAP_WINDOWS, 2 * SMALL, NODE_ANY) >= blocks[COUNT - 1] + SMALL);
    for (int i = 1; i < COUNT; i += 2)
        heap_free(job, blocks[i], SMALL);
    shared_address whole = heap_allocate_zeroed(job, HEAP_WINDOWS, COUNT * SMALL, NODE_ANY);
    assert_int_equal(whole, blocks[0]);
    assert_true(is_filled(job_at(job, whole), COUNT * SMALL, 0));
}

UNIT_TEST(a_steady_state_takes_no_shared_lock)
{
    struct job *job = own_job = new_job();
    heap_free(job, touched_block(job, 300), 300);
    heap_free(job, touched_block(job, MIB), MIB);
    struct arena *arenas = job->header->arenas[NODE_ANY - NODE_INTERLEAVED][HEAP_WINDOWS];
    for (int unit = 0; unit < HEAP_UNITS; unit++) /* taking one would now hang */
        arenas[unit].lock = 1;
    for (int i = 0; i < 1000; i++) {
        size_t bytes = i % 2 ? 300 : MIB;
        heap_free(job, heap_allocate(job, HEAP_WINDOWS, bytes, NODE_ANY), bytes);
    }
    for (int unit = 0; unit < HEAP_UNITS; unit++)
        arenas[unit].lock = 0;
    struct trim_report first = trim_cache(false), second = trim_cache(false);
    assert_true(first.held_bytes > MIB && !first.has_freed);
    assert_true(second.held_bytes == 0 && second.has_freed);
}

UNIT_TEST(a_rank_whose_blocks_others_free_keeps_no_list_of_them)
{
    struct job *job = own_job = new_job();
    size_t before = 0;
    for (int i = 0; i < 100000; i++) {
        shared_address block = heap_allocate(job, HEAP_BUFFERS, LINE_PAIR, NODE_ANY);
        arena_give(job, &block, 1, LINE_PAIR);
        if (i == 1000)
            before = mallinfo2().uordblks + mallinfo2().hblkhd;
    }
    assert_int_equal(mallinfo2().uordblks + mallinfo2().hblkhd, before);
    trim_cache(true);
}

UNIT_TEST(many_large_blocks_take_few_segments_and_are_all_found)
{
    enum { COUNT = 4096 };
    static shared_address blocks[COUNT];
    struct job *job = new_job();
    for (int i = 0; i < COUNT; i++)
        blocks[i] = heap_allocate(job, HEAP_ALLOC_MEM, 4 * MIB, NODE_ANY);
    assert_in_range(job_segment_count(job), 2, COUNT / 40);
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal((uintptr_t)job_at(job, blocks[i]) % HUGE_PAGE, 0);
        assert_int_equal(job_address_of(job, job_at(job, blocks[i] + i), 100), blocks[i] + i);
    }
}

UNIT_TEST(more_than_the_machine_has_is_refused)
{
    struct job *job = new_job();
    assert_int_equal(heap_allocate(job, HEAP_WINDOWS, (size_t)1 << 46, NODE_ANY), 0);
    assert_int_equal(heap_allocate(job, HEAP_WINDOWS, SIZE_MAX, NODE_ANY), 0);
    assert_non_null(strstr(error_detail(MPI_ERR_NO_MEM), "free"));
}

UNIT_TEST(nodes_have_separate_pages)
{
    struct job *job = new_job();
    job->header->node_count = 2;
    shared_address first = heap_allocate(job, HEAP_WINDOWS, 64, 0),
                   second = heap_allocate(job, HEAP_WINDOWS, 64, 1);
    assert_int_not_equal(address_segment(first), address_segment(second));
    heap_free(job, first, 64);
    assert_int_not_equal(heap_allocate(job, HEAP_WINDOWS, 64, 1), first);
    assert_int_equal(heap_allocate(job, HEAP_WINDOWS, 64, 0), first);
}

UNIT_TEST(private_memory_has_no_shared_address)
{
    struct job *job = new_job();
    char *block = job_at(job, heap_allocate(job, HEAP_WINDOWS, 4 * MIB, NODE_ANY));
    assert_int_equal(job_address_of(job, &job, sizeof job), 0);
    assert_int_equal(job_address_of(job, block + 1, 64 * MIB), 0);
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
        cmocka_unit_test(freed_pages_go_back_once_their_segment_is_calm),
        cmocka_unit_test(pages_go_by_age_where_frees_never_end),
        cmocka_unit_test(a_purge_passes_free_zeros_but_not_a_taken_block),
        cmocka_unit_test(nobody_joins_a_purge_that_is_under_way),
        cmocka_unit_test(a_huge_block_goes_back_at_once),
        cmocka_unit_test(freed_neighbours_merge_for_a_larger_block),
        cmocka_unit_test(a_steady_state_takes_no_shared_lock),
        cmocka_unit_test(a_rank_whose_blocks_others_free_keeps_no_list_of_them),
        cmocka_unit_test(many_large_blocks_take_few_segments_and_are_all_found),
        cmocka_unit_test(more_than_the_machine_has_is_refused),
        cmocka_unit_test(nodes_have_separate_pages),
        cmocka_unit_test(private_memory_has_no_shared_address),
        cmocka_unit_test(another_layout_version_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
