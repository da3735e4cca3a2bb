/* Users' operations, and MPI_Reduce_local. */
#include "datatype/op.h"
#include "api/arguments.h"
#include "api/slips.h"

static void invoke_with_int(void (*function)(void), const void *left, void *inout, int64_t count,
                            const struct datatype *type)
{
    for (int64_t done = 0; done < count; done += INT_MAX) {
        int length = (int)min64(count - done, INT_MAX);
        MPI_Datatype handle = handle_of(type);
        ((MPI_User_function *)function)(address_plus(left, done * type->extent),
                                        address_plus(inout, done * type->extent), &length, &handle);
    }
}

static void invoke_with_count(void (*function)(void), const void *left, void *inout, int64_t count,
                              const struct datatype *type)
{
    MPI_Datatype handle = handle_of(type);
    ((MPI_User_function_c *)function)((void *)left, inout, &count, &handle);
}

static int create(void (*function)(void), op_invoker *invoke, int commute, struct op **op)
{
    if (!function)
        return call_null_pointer("user_fn");
    *op = op_create(function, invoke, commute);
    return MPI_SUCCESS;
}

static int api_op_create(MPI_User_function *user_fn, int commute, struct op **op)
{
    return create((void (*)(void))user_fn, invoke_with_int, commute, op);
}

static int api_op_create_c(MPI_User_function_c *user_fn, int commute, struct op **op)
{
    return create((void (*)(void))user_fn, invoke_with_count, commute, op);
}

static int api_op_free(struct op **op)
{
    if ((*op)->name)
        return fail(MPI_ERR_OP,
                    "%s is predefined and cannot be freed; free only what MPI_Op_create made",
                    (*op)->name);
    if (atomic_exchange_explicit(&(*op)->freed, true, memory_order_relaxed))
        return fail(MPI_ERR_OP, "the operation has been freed already; free it only once");
    op_release(*op);
    *op = NULL;
    return MPI_SUCCESS;
}

static int api_op_commutative(struct op *op, int *commute)
{
    *commute = op->commutative;
    return MPI_SUCCESS;
}

static int api_reduce_local(const void *inbuf, void *inoutbuf, int64_t count,
                            struct datatype *datatype, struct op *op)
{
    static const struct data_names in_names = {"inbuf", "count", "datatype"};
    static const struct data_names inout_names = {"inoutbuf", "count", "datatype"};
    TRY(check_data(&in_names, inbuf, count, datatype));
    TRY(check_data(&inout_names, inoutbuf, count, datatype));
    TRY(op_check(op, datatype));
    if (unlikely(check_mode_is_on()))
        slip_note_operand(op, datatype);
    if (inbuf == inoutbuf && count * datatype->size > 0 && !slip_is_forgiven(SLIP_ALIASED_BUFFERS))
        return fail(MPI_ERR_BUFFER,
                    "inbuf and inoutbuf are the same; pass buffers that do not overlap");
    op_apply(op, datatype, inbuf, inoutbuf, count);
    return MPI_SUCCESS;
}

#include "entries/op.inc"
