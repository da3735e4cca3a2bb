/* Post and complete each flip one bit at the partner, who remembers the value that it has used up.
 * So it need not write the line. A bit never flips twice unseen: the next post follows a wait,
 * which follows the complete that saw the last post, and the other way round.
 * MPI_MODE_NOCHECK would save next to nothing, and is ignored. */
#include "rma/active.h"

#include "base/error.h"
#include "base/memory.h"
#include "coll/coll.h"
#include "rma/barrier.h"
#include "rma/batch.h"
#include "rma/epoch.h"

int active_fence(struct win *win, bool opens_epoch)
{
    if (epoch_of(win) != EPOCH_FENCE_USED && epoch_of(win) != EPOCH_FENCED)
        TRY(epoch_check_closed(win));
    TRY(epoch_check_unexposed(win));
    int error = epoch_deliver_all(win);
    epoch_set(win, opens_epoch ? EPOCH_FENCED : EPOCH_NONE);
    /* A communicator's barrier wins on dedicated cores. On shared ones its first few take
     * messages, and so several turns of every rank. */
    if (unlikely(win->is_oversubscribed))
        barrier_pass(win, BARRIER_FOR_FENCE);
    else
        TRY(coll_barrier(win->comm));
    return error;
}

static bool notice_has_come(struct win *win, enum win_notice notice, int rank)
{
    uint64_t word = atomic_load_explicit(notice_word(win->own, notice, rank), memory_order_acquire);
    return ((word & notice_bit(rank)) != 0) != win->targets[rank].used_notices[notice];
}

static void notice_await(struct win *win, enum win_notice notice, int rank)
{
    struct wait wait = wait_for(WAIT_EPOCH, win->comm, rank, MPI_ANY_TAG);
    while (!notice_has_come(win, notice, rank))
        progress_wait(&wait);
}

static void notice_use_up(struct win *win, enum win_notice notice, int rank)
{
    win->targets[rank].used_notices[notice] ^= true;
}

static int partners_set(struct partners *partners, const struct win *win, const struct group *group)
{
    if (unlikely(group->size > partners->room)) {
        partners->ranks = memory_resize(partners->ranks, group->size, sizeof *partners->ranks);
        partners->room = group->size;
    }
    partners->count = group->size;
    group_translate(group, group->size, NULL, win->comm->group, partners->ranks);
    for (int i = 0; i < group->size; i++)
        if (partners->ranks[i] == MPI_UNDEFINED)
            return fail(MPI_ERR_GROUP,
                        "member %d of the group has no part in this window; make the group from "
                        "the one that MPI_Win_get_group gives",
                        i);
    return MPI_SUCCESS;
}

int active_post(struct win *win, const struct group *origins)
{
    TRY(epoch_check_unexposed(win));
    if (epoch_of(win) == EPOCH_FENCE_USED)
        return epoch_check_closed(win);
    TRY(partners_set(&win->posted, win, origins));
    win->is_exposed = true;
    for (int i = 0; i < win->posted.count; i++) {
        int rank = win->posted.ranks[i];
        notice_flip(win->targets[rank].member, NOTICE_POSTED, win->rank);
        peer_wake(win_peer(win, rank));
    }
    return MPI_SUCCESS;
}

int active_start(struct win *win, const struct group *targets)
{
    TRY(epoch_check_closed(win));
    TRY(partners_set(&win->started, win, targets));
    for (int i = 0; i < win->started.count; i++)
        right_set(&win->targets[win->started.ranks[i]], RIGHT_AWAITING_POST);
    epoch_set(win, EPOCH_STARTED);
    return MPI_SUCCESS;
}

void active_await_post(struct win *win, int rank)
{
    notice_await(win, NOTICE_POSTED, rank);
    right_set(&win->targets[rank], RIGHT_POSTED);
}

/* Keeps the first error. */
static void complete_at(struct win *win, int rank, int *error)
{
    bool has_notified = false;
    notice_await(win, NOTICE_POSTED, rank);
    if (win->targets[rank].mailbox) {
        int own = batch_complete(win, rank, &has_notified);
        *error = *error ? *error : own;
    }
    notice_use_up(win, NOTICE_POSTED, rank);
    right_set(&win->targets[rank], RIGHT_NONE);
    if (!has_notified)
        notice_flip(win->targets[rank].member, NOTICE_COMPLETED, win->rank);
    peer_wake(win_peer(win, rank));
}

int active_complete(struct win *win)
{
    if (epoch_of(win) != EPOCH_STARTED)
        return fail(MPI_ERR_RMA_SYNC, "there is no epoch to complete; call MPI_Win_start first");
    int error = MPI_SUCCESS;
    const int *ranks = win->started.ranks, count = win->started.count;
    /* A target that is late with its post must not hold up the others. */
    for (int i = 0; i < count; i++)
        if (notice_has_come(win, NOTICE_POSTED, ranks[i]))
            complete_at(win, ranks[i], &error);
    for (int i = 0; i < count; i++)
        if (right_of(&win->targets[ranks[i]]) != RIGHT_NONE)
            complete_at(win, ranks[i], &error);
    epoch_set(win, EPOCH_NONE);
    return error;
}

static int check_exposed(const struct win *win)
{
    if (win->is_exposed)
        return MPI_SUCCESS;
    return fail(MPI_ERR_RMA_SYNC, "there is no exposure epoch to end; call MPI_Win_post first");
}

int active_wait(struct win *win)
{
    TRY(check_exposed(win));
    for (int i = 0; i < win->posted.count; i++) {
        notice_await(win, NOTICE_COMPLETED, win->posted.ranks[i]);
        notice_use_up(win, NOTICE_COMPLETED, win->posted.ranks[i]);
    }
    win->is_exposed = false;
    return MPI_SUCCESS;
}

int active_test(struct win *win, bool *has_ended)
{
    TRY(check_exposed(win));
    *has_ended = true;
    for (int i = 0; *has_ended && i < win->posted.count; i++)
        *has_ended = notice_has_come(win, NOTICE_COMPLETED, win->posted.ranks[i]);
    if (*has_ended)
        return active_wait(win);
    progress_poll(context_lane(win->comm->context));
    return MPI_SUCCESS;
}
