/* Accumulates, and the other atomic operations. */
#include "api/window_access.h"
#include "api/window_fast.h"
#include "rma/polling.h"

static const struct data_names result_names = {"result_addr", "result_count", "result_datatype"};
static const struct data_names compare_names = {"compare_addr", "count", "datatype"};

static COLD int explain_op(const struct op *op, const struct datatype *element)
{
    if (!object_is_predefined(&op->object))
        return fail(MPI_ERR_OP, "one-sided calls cannot run a user's operation; use a predefined "
                                "one, or get and put under an exclusive lock");
    return op_check_further(op, element);
}

static int check_update(const struct op *op, const struct datatype *target_type,
                        struct update *update)
{
    if (unlikely(!target_type->uniform))
        return fail(MPI_ERR_TYPE, "the target's datatype mixes predefined types; accumulate each "
                                  "of them with a call of its own");
    if (unlikely(!update_from_op(update, op, target_type->uniform)))
        return explain_op(op, target_type->uniform);
    return MPI_SUCCESS;
}

/* Lets pass types that differ only in name, such as MPI_LONG and MPI_INT64_T. */
static int check_same_element(const char *name, struct origin_buffer buffer,
                              const struct update *update)
{
    const struct datatype *own = buffer.type->uniform, *wanted = update->element;
    if (likely(own == wanted) ||
        (own && own->size == wanted->size && own->type_class == wanted->type_class))
        return MPI_SUCCESS;
    return fail(MPI_ERR_TYPE,
                "the %s's and the target's datatypes are made of different predefined types; "
                "build both from the same one",
                name);
}

/* With MPI_NO_OP the origin means nothing. */
static int fetch_in_general(struct win *win, const struct origin_buffer *origin,
                            const struct origin_buffer *result, const struct location *target,
                            const struct op *op)
{
    struct access access = {.win = win, .has_result = true};
    bool has_origin = op != op_predefined(MPI_NO_OP);
    if (has_origin)
        TRY(check_buffer(&origin_names, *origin, &access.operand));
    TRY(check_buffer(&result_names, *result, &access.result));
    /* Programs fetch into the operand, though they should not. Packing sets it aside first. */
    if (unlikely(has_origin && origin->address == result->address))
        access.operand =
            (struct payload){(void *)origin->address, access.operand.bytes, origin->type};
    TRY(check_target(target, &access.bytes));
    TRY(check_fits("origin", access.operand.bytes, "target", access.bytes));
    TRY(check_fits("target", access.bytes, "result", access.result.bytes));
    if (access.bytes > 0) {
        TRY(check_update(op, target->type, &access.update));
        TRY(check_same_element("result", *result, &access.update));
    }
    if (access.operand.bytes > 0)
        TRY(check_same_element("origin", *origin, &access.update));
    if (unlikely(has_origin && access.operand.bytes < access.bytes)) {
        /* What the origin does not cover is only fetched. */
        struct access whole = {win,
                               {UPDATE_NO_OP, .element = access.update.element},
                               access.bytes,
                               .result = access.result,
                               .has_result = true};
        TRY(access_window(&whole, target));
        access.bytes = access.operand.bytes;
    }
    return access_window(&access, target);
}

static int api_accumulate(const void *origin_addr, int64_t origin_count,
                          struct datatype *origin_datatype, int target_rank, MPI_Aint target_disp,
                          int64_t target_count, struct datatype *target_datatype, struct op *op,
                          struct win *win)
{
    struct origin_buffer origin = {origin_addr, origin_count, origin_datatype};
    struct location target = {target_rank, target_disp, target_count, target_datatype};
    struct access access = {.win = win};
    int64_t room;
    TRY(check_buffer(&origin_names, origin, &access.operand));
    TRY(check_target(&target, &room));
    access.bytes = access.operand.bytes;
    TRY(check_fits("origin", access.bytes, "target", room));
    if (access.bytes > 0) {
        TRY(check_update(op, target_datatype, &access.update));
        TRY(check_same_element("origin", origin, &access.update));
    }
    return access_window(&access, &target);
}

ALWAYS_INLINE bool fast_path_accumulate(const void *origin_addr, int64_t origin_count,
                                        MPI_Datatype origin_datatype, int target_rank,
                                        MPI_Aint target_disp, int64_t target_count,
                                        MPI_Datatype target_datatype, MPI_Op op, MPI_Win win)
{
    return ends_agree(origin_addr, origin_count, origin_datatype, target_count, target_datatype) &&
           try_accumulate(win, target_rank, target_disp, target_count, target_datatype, op,
                          origin_addr, NULL);
}

static int api_get_accumulate(const void *origin_addr, int64_t origin_count,
                              struct datatype *origin_datatype, void *result_addr,
                              int64_t result_count, struct datatype *result_datatype,
                              int target_rank, MPI_Aint target_disp, int64_t target_count,
                              struct datatype *target_datatype, struct op *op, struct win *win)
{
    return fetch_in_general(
        win, &(struct origin_buffer){origin_addr, origin_count, origin_datatype},
        &(struct origin_buffer){result_addr, result_count, result_datatype},
        &(struct location){target_rank, target_disp, target_count, target_datatype}, op);
}

ALWAYS_INLINE bool try_fetch(const void *origin_addr, void *result_addr, int64_t count,
                             MPI_Datatype datatype, int rank, MPI_Aint displacement, MPI_Op op,
                             MPI_Win win)
{
    return is_address(result_addr) &&
           ((is_address(origin_addr) && origin_addr != result_addr) || op == MPI_NO_OP) &&
           polling_try_count_call() &&
           try_accumulate(win, rank, displacement, count, datatype, op, origin_addr, result_addr);
}

ALWAYS_INLINE bool fast_path_get_accumulate(const void *origin_addr, int64_t origin_count,
                                            MPI_Datatype origin_datatype, void *result_addr,
                                            int64_t result_count, MPI_Datatype result_datatype,
                                            int target_rank, MPI_Aint target_disp,
                                            int64_t target_count, MPI_Datatype target_datatype,
                                            MPI_Op op, MPI_Win win)
{
    return ends_agree(result_addr, result_count, result_datatype, target_count, target_datatype) &&
           (op == MPI_NO_OP || ends_agree(origin_addr, origin_count, origin_datatype, target_count,
                                          target_datatype)) &&
           try_fetch(origin_addr, result_addr, target_count, target_datatype, target_rank,
                     target_disp, op, win);
}

static int check_predefined(const struct datatype *type)
{
    if (likely(type->type_class != CLASS_DERIVED))
        return MPI_SUCCESS;
    return fail(MPI_ERR_TYPE, "the datatype is derived; pass a predefined one, or use "
                              "MPI_Get_accumulate");
}

static int api_fetch_and_op(const void *origin_addr, void *result_addr, struct datatype *datatype,
                            int target_rank, MPI_Aint target_disp, struct op *op, struct win *win)
{
    TRY(check_predefined(datatype));
    return fetch_in_general(win, &(struct origin_buffer){origin_addr, 1, datatype},
                            &(struct origin_buffer){result_addr, 1, datatype},
                            &(struct location){target_rank, target_disp, 1, datatype}, op);
}

ALWAYS_INLINE bool fast_path_fetch_and_op(const void *origin_addr, void *result_addr,
                                          MPI_Datatype datatype, int target_rank,
                                          MPI_Aint target_disp, MPI_Op op, MPI_Win win)
{
    return try_fetch(origin_addr, result_addr, 1, datatype, target_rank, target_disp, op, win);
}

static inline bool is_comparable(const struct datatype *type)
{
    return type->type_class == CLASS_INTEGER || type->type_class == CLASS_LOGICAL ||
           type->type_class == CLASS_BYTE;
}

static int check_comparable(const struct datatype *type)
{
    if (likely(is_comparable(type)))
        return MPI_SUCCESS;
    return fail(MPI_ERR_TYPE, "only predefined integer, logical and byte types can be compared "
                              "and swapped; pass an integer type of the same size");
}

enum { LARGEST_INTEGER = 16 };

ALWAYS_INLINE void make_swap_operand(char *operand, const void *new, const void *expected,
                                     int64_t bytes)
{
    update_copy(operand, new, bytes);
    update_copy(operand + bytes, expected, bytes);
}

static int api_compare_and_swap(const void *origin_addr, const void *compare_addr,
                                void *result_addr, struct datatype *datatype, int target_rank,
                                MPI_Aint target_disp, struct win *win)
{
    TRY(check_comparable(datatype));
    TRY(check_data(&origin_names, origin_addr, 1, datatype));
    TRY(check_data(&compare_names, compare_addr, 1, datatype));
    TRY(check_data(&result_names, result_addr, 1, datatype));
    int64_t bytes = datatype->size;
    char operand[2 * LARGEST_INTEGER];
    make_swap_operand(operand, origin_addr, compare_addr, bytes);
    struct update update = {UPDATE_COMPARE_AND_SWAP, .element = datatype};
    struct access access = {win,
                            update,
                            bytes,
                            payload_of_bytes(operand, bytes),
                            payload_of_bytes(result_addr, bytes),
                            .has_result = true};
    return access_window(&access, &(struct location){target_rank, target_disp, 1, datatype});
}

ALWAYS_INLINE bool fast_path_compare_and_swap(const void *origin_addr, const void *compare_addr,
                                              void *result_addr, MPI_Datatype datatype,
                                              int target_rank, MPI_Aint target_disp, MPI_Win win)
{
    const struct datatype *type = handle_object(datatype, OBJECT_DATATYPE);
    if (unlikely(type_number(datatype) >= TYPE_HANDLES || !type || !is_comparable(type) ||
                 !is_address(origin_addr) || !is_address(compare_addr) ||
                 !is_address(result_addr) || !polling_try_count_call()))
        return false;
    char operand[2 * LARGEST_INTEGER];
    make_swap_operand(operand, origin_addr, compare_addr, type->size);
    return try_update(win, target_rank, target_disp, 1, datatype, MPI_OP_NULL,
                      (struct update){.action = UPDATE_COMPARE_AND_SWAP}, operand, result_addr);
}

static int api_raccumulate(const void *origin_addr, int64_t origin_count,
                           struct datatype *origin_datatype, int target_rank, MPI_Aint target_disp,
                           int64_t target_count, struct datatype *target_datatype, struct op *op,
                           struct win *win, struct request **request)
{
    TRY(api_accumulate(origin_addr, origin_count, origin_datatype, target_rank, target_disp,
                       target_count, target_datatype, op, win));
    return complete_at_once(win, target_rank, request);
}

static int api_rget_accumulate(const void *origin_addr, int64_t origin_count,
                               struct datatype *origin_datatype, void *result_addr,
                               int64_t result_count, struct datatype *result_datatype,
                               int target_rank, MPI_Aint target_disp, int64_t target_count,
                               struct datatype *target_datatype, struct op *op, struct win *win,
                               struct request **request)
{
    TRY(api_get_accumulate(origin_addr, origin_count, origin_datatype, result_addr, result_count,
                           result_datatype, target_rank, target_disp, target_count, target_datatype,
                           op, win));
    *request = &request_already_complete;
    return MPI_SUCCESS;
}

#include "entries/window_accumulates.inc"
