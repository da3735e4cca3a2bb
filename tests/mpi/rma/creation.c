/* What each kind of window says about itself, and where its memory is. */
/* ranks: 0 2 5 */
/* settings: HEARTH_CROSS_COPY=off */
#include "info_check.h"
#include "windows.h"

#include <dirent.h>
#include <sys/mman.h>

static int target;

static void *attribute(MPI_Win win, int keyval)
{
    void *value;
    int found;
    MPI_Win_get_attr(win, keyval, &value, &found);
    CHECK(found);
    return value;
}

static bool hint_is(MPI_Win win, const char *key, const char *wanted)
{
    MPI_Info info;
    OK(MPI_Win_get_info(win, &info));
    bool has = info_has(info, key, wanted);
    MPI_Info_free(&info);
    return has;
}

static int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks);
    for (struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void test_shared_memory_needs_no_thread(void)
{
    int threads = count_threads();
    struct window w = window_open(CREATED_ON_ALLOC_MEM, 64);
    CHECK_EQUAL(count_threads(), threads);
    window_close(&w);
}

static void test_description(enum kind kind)
{
    struct window w = window_open(kind, 100);
    int flavor = kind == ALLOCATED ? MPI_WIN_FLAVOR_ALLOCATE
                 : kind < CREATED  ? MPI_WIN_FLAVOR_SHARED
                 : w.is_dynamic    ? MPI_WIN_FLAVOR_DYNAMIC
                                   : MPI_WIN_FLAVOR_CREATE;
    CHECK(attribute(w.win, MPI_WIN_BASE) == (w.is_dynamic ? MPI_BOTTOM : w.base));
    CHECK_EQUAL(*(MPI_Aint *)attribute(w.win, MPI_WIN_SIZE), w.is_dynamic ? 0 : 100);
    CHECK_EQUAL(*(int *)attribute(w.win, MPI_WIN_DISP_UNIT), 1);
    CHECK_EQUAL(*(int *)attribute(w.win, MPI_WIN_CREATE_FLAVOR), flavor);
    CHECK_EQUAL(*(int *)attribute(w.win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);

    char name[MPI_MAX_OBJECT_NAME];
    int length, comparison;
    MPI_Win_get_name(w.win, name, &length);
    CHECK(length == 0 && name[0] == 0);
    MPI_Win_set_name(w.win, "halo  ");
    MPI_Win_get_name(w.win, name, &length);
    CHECK(length == 4 && strcmp(name, "halo") == 0);

    MPI_Group group, world;
    MPI_Win_get_group(w.win, &group);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_compare(group, world, &comparison);
    CHECK_EQUAL(comparison, MPI_IDENT);
    MPI_Group_free(&group);
    MPI_Group_free(&world);

    CHECK(hint_is(w.win, "accumulate_ordering", "rar,raw,war,waw"));
    MPI_Info info = info_with("accumulate_ordering", "none");
    MPI_Info_set(info, "unheard_of", "true");
    MPI_Info_set(info, "alloc_shared_noncontig", "true");
    MPI_Win_set_info(w.win, info);
    MPI_Info_free(&info);
    CHECK(hint_is(w.win, "accumulate_ordering", "none") && hint_is(w.win, "unheard_of", NULL));
    CHECK(hint_is(w.win, "alloc_shared_noncontig", kind == SHARED_APART ? "true" : "false"));

    w.base[99] = (char)(world_rank + 1);
    MPI_Win_fence(0, w.win);
    if (!w.is_dynamic) {
        MPI_Aint bytes;
        int unit;
        char *base;
        MPI_Win_shared_query(w.win, target, &bytes, &unit, &base);
        bool is_private = kind == CREATED || (kind == CREATED_MIXED && target % 2 == 0);
        CHECK_EQUAL(bytes, is_private && target != world_rank ? 0 : 100);
        CHECK(bytes == 0 || base[99] == target + 1);
    }
    window_close(&w);
}

/* Odd ranks have three bytes for each unit of their rank, and even ones none. */
static void test_contiguous_layout(void)
{
    MPI_Win win;
    MPI_Aint bytes, unit;
    char *own, *next, *base;
    MPI_Win_allocate_shared_c(world_rank % 2 * 3 * world_rank, world_rank + 1, MPI_INFO_NULL,
                              MPI_COMM_WORLD, &own, &win);
    MPI_Win_shared_query_c(win, MPI_PROC_NULL, &bytes, &unit, &next);
    CHECK_EQUAL(bytes, world_size > 1 ? 3 : 0);
    for (int rank = 1; rank < world_size; rank += 2) {
        MPI_Win_shared_query_c(win, rank, &bytes, &unit, &base);
        CHECK(base == next && bytes == 3 * rank && unit == rank + 1);
        CHECK(rank != world_rank || base == own);
        next += bytes;
    }
    MPI_Win_free(&win);
}

/* A displacement counts in the target's unit. */
static void test_allocation_hints(const char *key, const char *value, uintptr_t alignment)
{
    MPI_Info info = info_with(key, value);
    MPI_Win win;
    char *base, mark = 'x';
    MPI_Win_allocate_c(100, world_rank + 2, info, MPI_COMM_WORLD, &base, &win);
    CHECK((uintptr_t)base % alignment == 0 && hint_is(win, key, value));
    base[3 * (world_rank + 2)] = 0;
    MPI_Win_fence(0, win);
    MPI_Put(&mark, 1, MPI_CHAR, target, 3, 1, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(base[3 * (world_rank + 2)], mark);
    MPI_Win_free(&win);
    MPI_Info_free(&info);
}

static void test_beyond_4_gib(void)
{
    MPI_Aint unit = (MPI_Aint)1 << 32, bytes = unit + 4096;
    char *base = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(base != MAP_FAILED && mprotect(base + unit, 4096, PROT_READ | PROT_WRITE) == 0);
    MPI_Win win;
    int value = 7;
    MPI_Win_create_c(base, bytes, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Accumulate(&value, 1, MPI_INT, target, 1, 1, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(*(int *)(base + unit), 7);
    MPI_Win_free(&win);
    munmap(base, bytes);
}

/* Every other cell is a region of its own, and one datatype reaches into all of them. */
static void test_many_regions(void)
{
    enum { REGIONS = 100 };
    static int cells[2 * REGIONS], values[REGIONS];
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    for (int i = 0; i < REGIONS; i++) {
        CHECK_ERROR(MPI_Win_attach(win, &cells[i * 37 % REGIONS * 2], sizeof(int)), MPI_SUCCESS);
        values[i] = i + 1;
    }
    CHECK_ERROR(MPI_Win_attach(win, NULL, 0), MPI_SUCCESS);
    CHECK_ERROR(MPI_Win_detach(win, NULL), MPI_SUCCESS);
    MPI_Aint own, start;
    MPI_Get_address(cells, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, (world_rank + world_size - 1) % world_size, 0, &start, 1,
                 MPI_AINT, target, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Datatype all;
    MPI_Type_vector(REGIONS, 1, 2, MPI_INT, &all);
    MPI_Type_commit(&all);
    MPI_Win_fence(0, win);
    CHECK_ERROR(MPI_Put(values, 2, MPI_INT, target, start, 2, MPI_INT, win), MPI_ERR_RMA_RANGE);
    CHECK_ERROR(MPI_Put(values, REGIONS, MPI_INT, target, start, 1, all, win), MPI_SUCCESS);
    MPI_Win_fence(0, win);
    CHECK_ERROR(MPI_Win_detach(win, &cells[REGIONS]), MPI_SUCCESS);
    CHECK_ERROR(MPI_Win_attach(win, &cells[1], sizeof(int)), MPI_SUCCESS);
    MPI_Win_fence(0, win);
    CHECK_ERROR(MPI_Accumulate(values, REGIONS, MPI_INT, target, start, 1, all, MPI_SUM, win),
                MPI_ERR_RMA_RANGE);
    CHECK_ERROR(MPI_Get(values, 3, MPI_INT, target, start, 3, MPI_INT, win), MPI_SUCCESS);
    MPI_Win_fence(0, win);
    CHECK(values[0] == 1 && values[1] == 0 && values[2] == 2);
    for (int i = 0; i < 2 * REGIONS; i++)
        CHECK_EQUAL(cells[i], i % 2 ? 0 : i / 2 + 1);
    MPI_Type_free(&all);
    MPI_Win_free(&win);
}

int main(void)
{
    test_start();
    target = (world_rank + 1) % world_size;
    test_shared_memory_needs_no_thread();
    for (enum kind kind = 0; kind < KINDS; kind++)
        test_description(kind);
    test_contiguous_layout();
    test_allocation_hints("mpi_minimum_memory_alignment", "2097152", 2097152);
    test_allocation_hints("hearth_membind", "interleave", 4096);
    test_beyond_4_gib();
    test_many_regions();
    return test_finish();
}
