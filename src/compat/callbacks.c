#include "compat/callbacks.h"

#include "api/call.h"
#include "io/representation.h"
#include "object/attribute.h"
#include "object/errhandler.h"

static FOREIGN_Datatype foreign_datatype(const struct datatype *type)
{
    return (FOREIGN_Datatype)foreign_handle_of(&type->object);
}

void callbacks_reduce_in_parts(part_reducer *reduce, any_function *function, const void *left,
                               void *inout, int64_t count, const struct datatype *type)
{
    for (int64_t done = 0; done < count; done += INT_MAX)
        reduce(function, address_plus(left, done * type->extent),
               address_plus(inout, done * type->extent), (int)min64(count - done, INT_MAX),
               foreign_datatype(type));
}

static void call_op(any_function *function, void *left, void *inout, int count,
                    FOREIGN_Datatype type)
{
    ((FOREIGN_User_function *)function)(left, inout, &count, &type);
}

static void invoke_op(any_function *function, const void *left, void *inout, int64_t count,
                      const struct datatype *type)
{
    callbacks_reduce_in_parts(call_op, function, left, inout, count, type);
}

static void invoke_large_op(any_function *function, const void *left, void *inout, int64_t count,
                            const struct datatype *type)
{
    FOREIGN_Datatype handle = foreign_datatype(type);
    ((FOREIGN_User_function_c *)function)((void *)left, inout, &count, &handle);
}

void callbacks_adopt_op(MPI_Op op)
{
    ((struct op *)handle_object(op, OBJECT_OP))->invoke = invoke_op;
}

void callbacks_adopt_large_op(MPI_Op op)
{
    ((struct op *)handle_object(op, OBJECT_OP))->invoke = invoke_large_op;
}

/* In both ABIs every kind of handle but a file's is passed as a communicator's is. */

static int invoke_errhandler(any_function *function, enum object_kind kind, struct object *owner,
                             int code)
{
    const void *null = kind == OBJECT_COMM   ? (void *)MPI_COMM_NULL
                       : kind == OBJECT_FILE ? (void *)MPI_FILE_NULL
                       : kind == OBJECT_WIN  ? (void *)MPI_WIN_NULL
                                             : (void *)MPI_SESSION_NULL;
    uintptr_t handle = owner ? foreign_handle_of(owner) : handle_to_foreign(null, kind);
    FOREIGN_File file = (FOREIGN_File)handle;
    FOREIGN_Comm other = (FOREIGN_Comm)handle;
    code = error_to_foreign(code);
    /* Open MPI's handlers may read a message and a null pointer after the code. */
    ((FOREIGN_Comm_errhandler_function *)function)(kind == OBJECT_FILE ? (void *)&file : &other,
                                                   &code, this_thread.call, NULL);
    return error_to_native(code);
}

void callbacks_adopt_errhandler(MPI_Errhandler errhandler)
{
    errhandler_set_invoker(handle_object(errhandler, OBJECT_ERRHANDLER), invoke_errhandler);
}

static int invoke_copy(const struct keyval_callbacks *callbacks, struct object *owner, int keyval,
                       void *value, void **copy, bool *is_copied)
{
    FOREIGN_Comm_copy_attr_function *function = (void *)callbacks->copy_function;
    int flag = 0, code = FOREIGN_SUCCESS;
    if (function)
        code = function((FOREIGN_Comm)foreign_handle_of(owner), keyval, callbacks->extra_state,
                        value, (void *)copy, &flag);
    *is_copied = flag;
    return error_to_native(code);
}

static int invoke_delete(const struct keyval_callbacks *callbacks, struct object *owner, int keyval,
                         void *value)
{
    FOREIGN_Comm_delete_attr_function *function = (void *)callbacks->delete_function;
    if (!function)
        return MPI_SUCCESS;
    return error_to_native(
        function((FOREIGN_Comm)foreign_handle_of(owner), keyval, value, callbacks->extra_state));
}

void callbacks_adopt_keyval(int keyval)
{
    struct keyval_callbacks *callbacks = keyval_callbacks_of(keyval);
    callbacks->invoke_copy = invoke_copy;
    callbacks->invoke_delete = invoke_delete;
}

static int invoke_extent(const struct representation *representation, struct datatype *basic,
                         int64_t *extent)
{
    FOREIGN_Datarep_extent_function *function = (void *)representation->extent;
    return error_to_native(function(foreign_datatype(basic), extent, representation->state));
}

static int invoke_conversion(const struct representation *representation, any_function *function,
                             void *memory, struct datatype *type, int64_t count, void *stored,
                             int64_t position)
{
    if (representation->takes_large_counts)
        return error_to_native(((FOREIGN_Datarep_conversion_function_c *)function)(
            memory, foreign_datatype(type), count, stored, position, representation->state));
    return error_to_native(((FOREIGN_Datarep_conversion_function *)function)(
        memory, foreign_datatype(type), (int)count, stored, position, representation->state));
}

void callbacks_adopt_representation(const char *name)
{
    static const struct representation_invoker invoker = {invoke_extent, invoke_conversion};
    struct representation *representation;
    if (representation_find(name, &representation) == MPI_SUCCESS)
        representation->invoker = &invoker;
}
