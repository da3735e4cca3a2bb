/* A window's attributes, and its end. */
#include "rma/win.h"

#include "base/error.h"
#include "object/attribute.h"
#include "object/errhandler.h"
#include "object/info.h"
#include "rma/batch.h"
#include "rma/epoch.h"
#include "rma/mailbox.h"
#include "rma/regions.h"
#include "shm/heap.h"

#include <stdlib.h>

static bool point_at_int(int *value, void **for_c, intptr_t *for_fortran)
{
    *for_c = value;
    *for_fortran = *value;
    return true;
}

bool win_predefined_attribute(struct win *win, int keyval, void **for_c, intptr_t *for_fortran)
{
    switch (keyval) {
    case MPI_WIN_BASE:
        *for_c = win->base;
        *for_fortran = (intptr_t)win->base;
        return true;
    case MPI_WIN_SIZE:
        *for_c = &win->bytes;
        *for_fortran = win->bytes;
        return true;
    case MPI_WIN_DISP_UNIT:
        return point_at_int(&win->disp_unit, for_c, for_fortran);
    case MPI_WIN_CREATE_FLAVOR:
        return point_at_int(&win->flavor, for_c, for_fortran);
    case MPI_WIN_MODEL:
        return point_at_int(&win->model, for_c, for_fortran);
    default:
        return false;
    }
}

int win_bad_rank(const struct win *win, int rank)
{
    return fail(MPI_ERR_RANK, "the target rank is %d, but the window has ranks 0 to %d", rank,
                win->size - 1);
}

static void free_block(const struct block *block)
{
    if (block->address)
        heap_free(block->job, block->address, block->bytes);
}

void win_destroy(struct win *win)
{
    user_memory_free(&win->memory);
    free_block(&win->own_block);
    if (win->own_mailbox)
        mailbox_close_own();
    batches_free(win);
    if (win->hints)
        info_free(win->hints);
    if (win->comm)
        comm_release(win->comm);
    pthread_mutex_destroy(&win->mutex);
    free(win);
}

/* A barrier that needs no collective slots, which a window without fences never has. */
static void await_all_freeing(struct win *win)
{
    atomic_int *freeing = &win->first->freeing;
    if (atomic_fetch_add_explicit(freeing, 1, memory_order_acq_rel) + 1 == win->size)
        group_wake(win->comm->group);
    struct wait wait = wait_for(WAIT_COLLECTIVE, win->comm, MPI_ANY_SOURCE, MPI_ANY_TAG);
    while (atomic_load_explicit(freeing, memory_order_acquire) != win->size)
        progress_wait(&wait);
}

/* Rank 0's record holds the barrier, so it is for the last rank out to free. */
static void leave(struct win *win)
{
    if (win->rank == 0)
        win->own_block.address = 0;
    if (atomic_fetch_add_explicit(&win->first->gone, 1, memory_order_acq_rel) + 1 == win->size)
        free_block(&win->first_block);
}

int win_free(struct win *win)
{
    TRY(epoch_check_closed(win));
    TRY(epoch_check_unexposed(win));
    TRY(attributes_delete_all(&win->object, &win->attributes));
    await_all_freeing(win);
    regions_free(win);
    leave(win);
    errhandler_assign(&win->object, NULL);
    object_unregister(&win->object);
    win_destroy(win);
    return MPI_SUCCESS;
}
