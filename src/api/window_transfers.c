/* Put and get. */
#include "api/window_access.h"

static NOINLINE int put_in_general(struct win *win, const struct buffer *origin,
                                   const struct location *target)
{
    struct access access = {.win = win, .update.action = ACTION_REPLACE};
    int64_t room;
    TRY(check_buffer("origin_", *origin, &access.operand));
    TRY(check_target(target, &room));
    access.bytes = access.operand.bytes;
    TRY(check_fits("origin", access.bytes, "target", room));
    return access_window(&access, target);
}

static NOINLINE int get_in_general(struct win *win, const struct buffer *origin,
                                   const struct location *target)
{
    struct access access = {.win = win, .update.action = ACTION_KEEP, .has_result = true};
    TRY(check_buffer("origin_", *origin, &access.result));
    TRY(check_target(target, &access.bytes));
    TRY(check_fits("target", access.bytes, "origin", access.result.bytes));
    return access_window(&access, target);
}

/* True if both ends name the same adjacent bytes in the same way, and nothing is amiss. */
ALWAYS_INLINE bool is_plain(const void *address, int64_t count, const struct datatype *type,
                            int64_t target_count, const struct datatype *target_type,
                            int64_t *bytes)
{
    return type == target_type && count == target_count && type->dense && type->committed &&
           type->true_lb == 0 && !__builtin_mul_overflow(count, type->size, bytes) &&
           is_address(address);
}

static INLINED int api_put(const void *origin_addr, int64_t origin_count,
                           struct datatype *origin_datatype, int target_rank, MPI_Aint target_disp,
                           int64_t target_count, struct datatype *target_datatype, struct win *win)
{
    int64_t bytes;
    char *direct = likely(is_plain(origin_addr, origin_count, origin_datatype, target_count,
                                   target_datatype, &bytes))
                       ? access_try_direct(win, target_rank, target_disp, bytes)
                       : NULL;
    if (unlikely(!direct))
        return put_in_general(
            win, &(struct buffer){origin_addr, origin_count, origin_datatype},
            &(struct location){target_rank, target_disp, target_count, target_datatype});
    update_copy(direct, origin_addr, bytes);
    return MPI_SUCCESS;
}

static INLINED int api_get(void *origin_addr, int64_t origin_count,
                           struct datatype *origin_datatype, int target_rank, MPI_Aint target_disp,
                           int64_t target_count, struct datatype *target_datatype, struct win *win)
{
    int64_t bytes;
    const char *direct = likely(is_plain(origin_addr, origin_count, origin_datatype, target_count,
                                         target_datatype, &bytes))
                             ? access_try_direct(win, target_rank, target_disp, bytes)
                             : NULL;
    if (unlikely(!direct))
        return get_in_general(
            win, &(struct buffer){origin_addr, origin_count, origin_datatype},
            &(struct location){target_rank, target_disp, target_count, target_datatype});
    update_copy(origin_addr, direct, bytes);
    polling_count_call(win);
    return MPI_SUCCESS;
}

static int api_rput(const void *origin_addr, int64_t origin_count, struct datatype *origin_datatype,
                    int target_rank, MPI_Aint target_disp, int64_t target_count,
                    struct datatype *target_datatype, struct win *win, struct request **request)
{
    TRY(api_put(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count,
                target_datatype, win));
    return complete_at_once(win, target_rank, request);
}

static int api_rget(void *origin_addr, int64_t origin_count, struct datatype *origin_datatype,
                    int target_rank, MPI_Aint target_disp, int64_t target_count,
                    struct datatype *target_datatype, struct win *win, struct request **request)
{
    TRY(api_get(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count,
                target_datatype, win));
    return complete_at_once(win, target_rank, request);
}

#include "entries/window_transfers.inc"
