/* A zeroed window of each kind, addressed in bytes, for tests that should hold on all of them. */
#ifndef TESTS_RMA_WINDOWS_H
#define TESTS_RMA_WINDOWS_H

#include "check.h"

enum kind {
    ALLOCATED,
    SHARED,
    SHARED_APART,
    CREATED,
    CREATED_ON_ALLOC_MEM,
    CREATED_MIXED, /* private on even ranks only */
    DYNAMIC,
    DYNAMIC_ON_ALLOC_MEM,
    KINDS,
};

struct window {
    MPI_Win win;
    char *base;
    MPI_Aint *starts; /* each rank's first displacement */
    bool is_dynamic, is_from_malloc, is_from_alloc_mem;
};

static inline struct window window_open_on(MPI_Comm comm, enum kind kind, MPI_Aint bytes)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    struct window w = {.starts = test_allocate(size * sizeof(MPI_Aint)),
                       .is_dynamic = kind >= DYNAMIC};
    w.is_from_malloc =
        kind == CREATED || kind == DYNAMIC || (kind == CREATED_MIXED && rank % 2 == 0);
    w.is_from_alloc_mem = kind >= CREATED && !w.is_from_malloc;
    if (w.is_from_malloc)
        w.base = test_allocate(bytes);
    if (w.is_from_alloc_mem)
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &w.base);

    MPI_Info info = info_with("alloc_shared_noncontig", kind == SHARED_APART ? "true" : "false");
    if (kind == ALLOCATED) {
        MPI_Win_allocate(bytes, 1, info, comm, &w.base, &w.win);
    } else if (kind < CREATED) {
        MPI_Win_allocate_shared(bytes, 1, info, comm, &w.base, &w.win);
    } else if (!w.is_dynamic) {
        MPI_Win_create(w.base, bytes, 1, info, comm, &w.win);
    } else {
        MPI_Aint start;
        MPI_Win_create_dynamic(info, comm, &w.win);
        MPI_Win_attach(w.win, w.base, bytes);
        MPI_Get_address(w.base, &start);
        MPI_Allgather(&start, 1, MPI_AINT, w.starts, 1, MPI_AINT, comm);
    }
    MPI_Info_free(&info);
    memset(w.base, 0, bytes);
    MPI_Barrier(comm);
    return w;
}

static inline struct window window_open(enum kind kind, MPI_Aint bytes)
{
    return window_open_on(MPI_COMM_WORLD, kind, bytes);
}

static inline MPI_Aint at(const struct window *w, int rank, size_t offset)
{
    return w->starts[rank] + (MPI_Aint)offset;
}

static inline void window_close(struct window *w)
{
    CHECK_EQUAL(MPI_Win_free(&w->win), MPI_SUCCESS);
    CHECK(w->win == MPI_WIN_NULL);
    if (w->is_from_malloc)
        free(w->base);
    if (w->is_from_alloc_mem)
        MPI_Free_mem(w->base);
    free(w->starts);
}

static inline MPI_Group group_of(int count, const int *ranks)
{
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, count, ranks, &group);
    MPI_Group_free(&world);
    return group;
}

#endif
