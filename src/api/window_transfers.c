/* Put and get. */
#include "api/window_access.h"
#include "api/window_fast.h"
#include "rma/polling.h"

static int api_put(const void *origin_addr, int64_t origin_count, struct datatype *origin_datatype,
                   int target_rank, MPI_Aint target_disp, int64_t target_count,
                   struct datatype *target_datatype, struct win *win)
{
    struct origin_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct location target = {target_rank, target_disp, target_count, target_datatype};
    struct access access = {.win = win, .update.action = UPDATE_REPLACE};
    int64_t room;
    TRY(check_buffer(&origin_names, origin, &access.operand));
    TRY(check_target(&target, &room));
    access.bytes = access.operand.bytes;
    TRY(check_fits("origin", access.bytes, "target", room));
    return access_window(&access, &target);
}

ALWAYS_INLINE bool fast_path_put(const void *origin_addr, int64_t origin_count,
                                 MPI_Datatype origin_datatype, int target_rank,
                                 MPI_Aint target_disp, int64_t target_count,
                                 MPI_Datatype target_datatype, MPI_Win win)
{
    return ends_agree(origin_addr, origin_count, origin_datatype, target_count, target_datatype) &&
           try_transfer(win, target_rank, target_disp, target_count, target_datatype,
                        UPDATE_REPLACE, (void *)origin_addr, true);
}

static int api_get(void *origin_addr, int64_t origin_count, struct datatype *origin_datatype,
                   int target_rank, MPI_Aint target_disp, int64_t target_count,
                   struct datatype *target_datatype, struct win *win)
{
    struct origin_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct location target = {target_rank, target_disp, target_count, target_datatype};
    struct access access = {.win = win, .update.action = UPDATE_NO_OP, .has_result = true};
    TRY(check_buffer(&origin_names, origin, &access.result));
    TRY(check_target(&target, &access.bytes));
    TRY(check_fits("target", access.bytes, "origin", access.result.bytes));
    return access_window(&access, &target);
}

ALWAYS_INLINE bool fast_path_get(void *origin_addr, int64_t origin_count,
                                 MPI_Datatype origin_datatype, int target_rank,
                                 MPI_Aint target_disp, int64_t target_count,
                                 MPI_Datatype target_datatype, MPI_Win win)
{
    return ends_agree(origin_addr, origin_count, origin_datatype, target_count, target_datatype) &&
           polling_try_count_call() &&
           try_transfer(win, target_rank, target_disp, target_count, target_datatype, UPDATE_NO_OP,
                        origin_addr, true);
}

static int api_rput(const void *origin_addr, int64_t origin_count, struct datatype *origin_datatype,
                    int target_rank, MPI_Aint target_disp, int64_t target_count,
                    struct datatype *target_datatype, struct win *win, struct request **request)
{
    TRY(api_put(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count,
                target_datatype, win));
    return complete_at_once(win, target_rank, request);
}

ALWAYS_INLINE bool fast_path_rput(const void *origin_addr, int64_t origin_count,
                                  MPI_Datatype origin_datatype, int target_rank,
                                  MPI_Aint target_disp, int64_t target_count,
                                  MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request)
{
    return ends_agree(origin_addr, origin_count, origin_datatype, target_count, target_datatype) &&
           request &&
           try_transfer(win, target_rank, target_disp, target_count, target_datatype,
                        UPDATE_REPLACE, (void *)origin_addr, false) &&
           give_complete_request(request);
}

static int api_rget(void *origin_addr, int64_t origin_count, struct datatype *origin_datatype,
                    int target_rank, MPI_Aint target_disp, int64_t target_count,
                    struct datatype *target_datatype, struct win *win, struct request **request)
{
    TRY(api_get(origin_addr, origin_count, origin_datatype, target_rank, target_disp, target_count,
                target_datatype, win));
    return complete_at_once(win, target_rank, request);
}

ALWAYS_INLINE bool fast_path_rget(void *origin_addr, int64_t origin_count,
                                  MPI_Datatype origin_datatype, int target_rank,
                                  MPI_Aint target_disp, int64_t target_count,
                                  MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request)
{
    return ends_agree(origin_addr, origin_count, origin_datatype, target_count, target_datatype) &&
           request && polling_try_count_call() &&
           try_transfer(win, target_rank, target_disp, target_count, target_datatype, UPDATE_NO_OP,
                        origin_addr, false) &&
           give_complete_request(request);
}

#include "entries/window_transfers.inc"
