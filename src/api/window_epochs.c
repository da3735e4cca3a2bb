/* Synchronisation on windows. */
#include "api/call.h"
#include "rma/active.h"
#include "rma/passive.h"

static inline int check_assertions(int given, int allowed)
{
    if (likely(!(given & ~allowed)))
        return MPI_SUCCESS;
    return fail(MPI_ERR_ASSERT,
                "assert is %#x; pass 0, or MPI_MODE_ constants that this call takes, joined by |",
                (unsigned)given);
}

static int api_win_fence(int assertions, struct win *win)
{
    TRY(check_assertions(assertions, MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE |
                                         MPI_MODE_NOSUCCEED));
    return active_fence(win, !(assertions & MPI_MODE_NOSUCCEED));
}

static int api_win_post(struct group *group, int assertions, struct win *win)
{
    TRY(check_assertions(assertions, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT));
    return active_post(win, group);
}

static int api_win_start(struct group *group, int assertions, struct win *win)
{
    TRY(check_assertions(assertions, MPI_MODE_NOCHECK));
    return active_start(win, group);
}

static int api_win_complete(struct win *win)
{
    return active_complete(win);
}

static int api_win_wait(struct win *win)
{
    return active_wait(win);
}

static int api_win_test(struct win *win, int *flag)
{
    bool has_ended;
    TRY(active_test(win, &has_ended));
    *flag = has_ended;
    return MPI_SUCCESS;
}

static int api_win_lock(int lock_type, int rank, int assertions, struct win *win)
{
    if (unlikely(lock_type != MPI_LOCK_EXCLUSIVE && lock_type != MPI_LOCK_SHARED))
        return fail(MPI_ERR_LOCKTYPE, "lock_type is %d; pass MPI_LOCK_EXCLUSIVE or MPI_LOCK_SHARED",
                    lock_type);
    if (likely(!assertions))
        return passive_lock(win, rank,
                            lock_type == MPI_LOCK_EXCLUSIVE ? RIGHT_EXCLUSIVE : RIGHT_SHARED);
    TRY(check_assertions(assertions, MPI_MODE_NOCHECK));
    return passive_lock(win, rank, RIGHT_UNCHECKED);
}

ALWAYS_INLINE bool fast_path_win_lock(int lock_type, int rank, int assertions, MPI_Win handle)
{
    struct win *win = handle_object(handle, OBJECT_WIN);
    if (unlikely(!win || assertions))
        return false;
    if (lock_type == MPI_LOCK_EXCLUSIVE)
        return passive_try_lock(win, rank, RIGHT_EXCLUSIVE);
    return lock_type == MPI_LOCK_SHARED && passive_try_lock(win, rank, RIGHT_SHARED);
}

static int api_win_unlock(int rank, struct win *win)
{
    return passive_unlock(win, rank);
}

ALWAYS_INLINE bool fast_path_win_unlock(int rank, MPI_Win handle)
{
    struct win *win = handle_object(handle, OBJECT_WIN);
    return likely(win) && passive_try_unlock(win, rank);
}

static int api_win_lock_all(int assertions, struct win *win)
{
    TRY(check_assertions(assertions, MPI_MODE_NOCHECK));
    return passive_lock_all(win, !assertions);
}

static int api_win_unlock_all(struct win *win)
{
    return passive_unlock_all(win);
}

static int api_win_flush(int rank, struct win *win)
{
    return passive_flush(win, rank, FLUSH_AT_TARGET);
}

ALWAYS_INLINE bool fast_path_win_flush(int rank, MPI_Win handle)
{
    struct win *win = handle_object(handle, OBJECT_WIN);
    return likely(win) && passive_try_flush(win, rank, FLUSH_AT_TARGET);
}

static int api_win_flush_all(struct win *win)
{
    return passive_flush_all(win, FLUSH_AT_TARGET);
}

/* Local completion would allow puts to stay queued, but programs expect them to be on their way. */
static int api_win_flush_local(int rank, struct win *win)
{
    return passive_flush(win, rank, FLUSH_LOCAL);
}

ALWAYS_INLINE bool fast_path_win_flush_local(int rank, MPI_Win handle)
{
    struct win *win = handle_object(handle, OBJECT_WIN);
    return likely(win) && passive_try_flush(win, rank, FLUSH_LOCAL);
}

static int api_win_flush_local_all(struct win *win)
{
    return passive_flush_all(win, FLUSH_LOCAL);
}

static int api_win_sync(struct win *win)
{
    passive_sync(win);
    return MPI_SUCCESS;
}

#include "entries/window_epochs.inc"
