/* A window's attributes, and its end. */
#include "rma/win.h"

#include "base/error.h"
#include "object/attribute.h"
#include "object/errhandler.h"
#include "object/info.h"
#include "rma/barrier.h"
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
    free(win->members);
    free(win->started.ranks);
    free(win->posted.ranks);
    if (win->hints)
        info_free(win->hints);
    if (win->comm)
        comm_release(win->comm);
    pthread_mutex_destroy(&win->mutex);
    free(win);
}

int win_free(struct win *win)
{
    TRY(epoch_check_closed(win));
    TRY(epoch_check_unexposed(win));
    TRY(attributes_delete_all(&win->object, &win->attributes));
    barrier_pass(win, BARRIER_FOR_FREE);
    regions_free(win);
    errhandler_assign(&win->object, NULL);
    object_unregister(&win->object);
    win_destroy(win);
    return MPI_SUCCESS;
}
