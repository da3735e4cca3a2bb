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

#include <stdio.h>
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

static COLD int explain_failed_mapping(int rank)
{
    char cause[ERROR_DETAIL_BYTES];
    snprintf(cause, sizeof cause, "%s", error_detail(MPI_ERR_NO_MEM));
    return fail(MPI_ERR_NO_MEM, "at the first use of rank %d's part of the window: %s", rank,
                cause);
}

/* Threads that race here store the same values. */
int win_map_target(struct win *win, int rank)
{
    struct win_target *target = &win->targets[rank];
    if (target->mailbox || target_direct_bytes(target) == target->bytes)
        return MPI_SUCCESS;
    struct job *job = win_peer(win, rank)->job;
    if (!job_try_map(job, address_segment(target->base)))
        return explain_failed_mapping(rank);
    target_set_direct(target, job_at(job, target->base));
    return MPI_SUCCESS;
}

void win_destroy(struct win *win)
{
    user_memory_free(&win->memory);
    if (win->own_address)
        heap_free(own_job, win->own_address, member_bytes(win->size));
    if (win->own_mailbox)
        mailbox_close_own();
    batches_free(win);
    free(win->gates);
    if (win->hints)
        info_free(win->hints);
    if (win->comm)
        comm_release(win->comm);
    pthread_mutex_destroy(&win->mutex);
    free(win);
}

/* In the tree of MPI_Win_free, a rank's parent is its number with the last nonzero digit cleared.
 * So most edges join ranks that are near. */
enum { TREE_RADIX = 8 };

/* The place value of that digit. The rank's subtree has at most so many ranks. */
static int subtree_span(const struct win *win, int rank)
{
    int span = 1;
    while (span < win->size && rank % (span * TREE_RADIX) == 0)
        span *= TREE_RADIX;
    return span;
}

static int next_child(const struct win *win, int child)
{
    return child + subtree_span(win, child);
}

static void count_at(const struct win *win, int rank, atomic_int *count)
{
    /* Pairs with the acquire in await_count. */
    atomic_fetch_add_explicit(count, 1, memory_order_release);
    peer_wake(win_peer(win, rank));
}

static void await_count(const struct win *win, atomic_int *count, int wanted)
{
    struct wait wait = wait_for(WAIT_COLLECTIVE, win->comm, MPI_ANY_SOURCE, MPI_ANY_TAG);
    while (atomic_load_explicit(count, memory_order_acquire) != wanted)
        progress_wait(&wait);
}

/* A barrier that needs no collective slots, which a window without fences never has. Each rank
 * polls its own record, which nobody touches afterwards. */
static void await_all_freeing(const struct win *win)
{
    int span = subtree_span(win, win->rank), end = (int)min64(win->rank + span, win->size);
    int children = 0, parent = win->rank - win->rank % (span * TREE_RADIX);
    for (int child = win->rank + 1; child < end; child = next_child(win, child))
        children++;
    await_count(win, &win->own->children_freeing, children);
    if (win->rank > 0) {
        count_at(win, parent, &win->targets[parent].member->children_freeing);
        await_count(win, &win->own->all_are_freeing, 1);
    }
    for (int child = win->rank + 1; child < end; child = next_child(win, child))
        count_at(win, child, &win->targets[child].member->all_are_freeing);
}

int win_free(struct win *win)
{
    TRY(epoch_check_closed(win));
    TRY(epoch_check_unexposed(win));
    TRY(attributes_delete_all(&win->object, &win->attributes));
    await_all_freeing(win);
    regions_free(win);
    errhandler_assign(&win->object, NULL);
    object_unregister(&win->object);
    win_destroy(win);
    return MPI_SUCCESS;
}
