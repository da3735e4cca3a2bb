/* Open MPI 4's C++ bindings. Including its mpi.h from C++ makes a program refer to a few of their
 * functions, used or not. Those are here, and libmpi_cxx.so.40 is another name of this library.
 * A program that does use the bindings gets Open MPI's own library of them, and what that needs of
 * Open MPI's internals is here too. */
#include "api/call.h"
#include "compat/callbacks.h"

/* MPI::Comm, MPI::Datatype and MPI::Win */
struct wrapper {
    void *virtual_table, *handle;
};

/* The derived class's constructor, which is inline in the program, sets the virtual table. */
static void construct_comm(struct wrapper *comm)
{
    comm->handle = FOREIGN_COMM_NULL;
}
FOREIGN_ALIAS(_ZN3MPI4CommC1Ev, construct_comm)
FOREIGN_ALIAS(_ZN3MPI4CommC2Ev, construct_comm)

static void free_datatype(struct wrapper *datatype)
{
    FOREIGN_Type_free((FOREIGN_Datatype *)&datatype->handle);
}
FOREIGN_ALIAS(_ZN3MPI8Datatype4FreeEv, free_datatype)

static void free_win(struct wrapper *win)
{
    FOREIGN_Win_free((FOREIGN_Win *)&win->handle);
}
FOREIGN_ALIAS(_ZN3MPI3Win4FreeEv, free_win)

/* MPI::Op::Init creates an operation of the *intercept*, and then names the program's function. */
typedef void op_intercept(void *left, void *inout, int *count, FOREIGN_Datatype *type,
                          any_function *function);

/* MPI::Datatype's virtual table is in the program, out of reach, so only the handle is valid. */
static void intercept_op(void *left, void *inout, const int *count, FOREIGN_Datatype *type,
                         any_function *function)
{
    ((void (*)(void *, void *, int, struct wrapper *))function)(left, inout, *count,
                                                                &(struct wrapper){NULL, *type});
}
FOREIGN_ALIAS(ompi_mpi_cxx_op_intercept, intercept_op)

static void call_intercept(any_function *record, void *left, void *inout, int count,
                           FOREIGN_Datatype type)
{
    const struct closure *closure = (const void *)record;
    ((op_intercept *)closure->function)(left, inout, &count, &type,
                                        (any_function *)closure->context);
}

static void invoke_intercept(any_function *record, const void *left, void *inout, int64_t count,
                             const struct datatype *type)
{
    callbacks_reduce_in_parts(call_intercept, record, left, inout, count, type);
}

static void set_op_callback(FOREIGN_Op handle, any_function *function)
{
    struct op *op = handle_object(op_to_native(handle), OBJECT_OP);
    op->function = (any_function *)closure_of(op->function, (void *)function);
    op->invoke = invoke_intercept;
}
FOREIGN_ALIAS(ompi_op_set_cxx_callback, set_op_callback)

static void refuse_cxx_callback(void)
{
    die("Open MPI's C++ bindings cannot create attribute keys or error handlers on Hearth; use the "
        "C interface for those");
}
FOREIGN_ALIAS(ompi_attr_create_keyval, refuse_cxx_callback)
FOREIGN_ALIAS(ompi_errhandler_create, refuse_cxx_callback)
FOREIGN_ALIAS(ompi_errhandler_invoke, refuse_cxx_callback)

/* Read only on the way to the functions above. */
FOREIGN_VISIBLE int ompi_errcode_intern_lastused;
FOREIGN_VISIBLE void *ompi_errcodes_intern[16], *ompi_registered_datareps[16];
