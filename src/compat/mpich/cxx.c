/* What MPICH's own library of C++ bindings needs in order to run on Hearth. Versions up to 4.2 name
 * proxies; later ones pass a state pointer with each callback. */
#include "api/call.h"
#include "compat/callbacks.h"
#include "object/attribute.h"
#include "object/errhandler.h"

typedef void op_proxy(const void *left, void *inout, int count, FOREIGN_Datatype type,
                      any_function *function);
typedef void stateful_op(void *left, void *inout, FOREIGN_Count count, FOREIGN_Datatype type,
                         void *state);

static void call_op_proxy(any_function *record, void *left, void *inout, int count,
                          FOREIGN_Datatype type)
{
    const struct closure *closure = (const void *)record;
    ((op_proxy *)closure->context)(left, inout, count, type, closure->function);
}

static void invoke_op_proxy(any_function *record, const void *left, void *inout, int64_t count,
                            const struct datatype *type)
{
    callbacks_reduce_in_parts(call_op_proxy, record, left, inout, count, type);
}

static void set_op_proxy(FOREIGN_Op handle, op_proxy *proxy)
{
    struct op *op = handle_object(op_to_native(handle), OBJECT_OP);
    op->function = (any_function *)closure_of(op->function, (void *)proxy);
    op->invoke = invoke_op_proxy;
}
FOREIGN_ALIAS(MPII_Op_set_cxx, set_op_proxy)

/* The proxy's first argument is 0 for a communicator, 1 for a file and 2 for a window. */
typedef void errhandler_proxy(int kind, void *handle, int *code, any_function *function);

static int invoke_errhandler_proxy(any_function *function, enum object_kind kind,
                                   struct object *owner, int code)
{
    uintptr_t bits = owner ? foreign_handle_of(owner) : HANDLE_BITS(FOREIGN_FILE_NULL);
    errhandler_proxy *proxy = (errhandler_proxy *)note_for(invoke_errhandler_proxy);
    code = error_to_foreign(code);
    if (kind == OBJECT_FILE)
        proxy(1, &(FOREIGN_File){(FOREIGN_File)bits}, &code, function);
    else
        proxy(kind == OBJECT_COMM ? 0 : 2, &(int){(int)bits}, &code, function);
    return error_to_native(code);
}

/* One proxy serves all handlers. */
static void set_errhandler_proxy(FOREIGN_Errhandler handle, any_function *proxy)
{
    note_add(invoke_errhandler_proxy, proxy);
    errhandler_set_invoker(handle_object(errhandler_to_native(handle), OBJECT_ERRHANDLER),
                           invoke_errhandler_proxy);
}
FOREIGN_ALIAS(MPII_Errhandler_set_cxx, set_errhandler_proxy)

/* `language` is that in which the attribute was set. */
enum { SET_FROM_C = 0 };
typedef int copy_proxy(any_function *function, int handle, int keyval, void *extra_state,
                       int language, void *value, void **copy, int *flag);
typedef int delete_proxy(any_function *function, int handle, int keyval, int language, void *value,
                         void *extra_state);

static int invoke_copy_proxy(const struct keyval_callbacks *callbacks, struct object *owner,
                             int keyval, void *value, void **copy, bool *is_copied)
{
    const struct closure *closure = (const void *)callbacks->copy_function;
    int flag = 0;
    int code =
        ((copy_proxy *)closure->context)(closure->function, (int)foreign_handle_of(owner), keyval,
                                         callbacks->extra_state, SET_FROM_C, value, copy, &flag);
    *is_copied = flag;
    return error_to_native(code);
}

static int invoke_delete_proxy(const struct keyval_callbacks *callbacks, struct object *owner,
                               int keyval, void *value)
{
    const struct closure *closure = (const void *)callbacks->delete_function;
    return error_to_native(
        ((delete_proxy *)closure->context)(closure->function, (int)foreign_handle_of(owner), keyval,
                                           SET_FROM_C, value, callbacks->extra_state));
}

static void set_keyval_proxies(int keyval, copy_proxy *on_copy, delete_proxy *on_delete)
{
    struct keyval_callbacks *callbacks = keyval_callbacks_of(keyval);
    if (callbacks->copy_function) {
        callbacks->copy_function = (any_function *)closure_of(callbacks->copy_function, on_copy);
        callbacks->invoke_copy = invoke_copy_proxy;
    }
    if (callbacks->delete_function) {
        callbacks->delete_function =
            (any_function *)closure_of(callbacks->delete_function, on_delete);
        callbacks->invoke_delete = invoke_delete_proxy;
    }
}
FOREIGN_ALIAS(MPII_Keyval_set_proxy, set_keyval_proxies)

static void invoke_stateful_op(any_function *record, const void *left, void *inout, int64_t count,
                               const struct datatype *type)
{
    const struct closure *closure = (const void *)record;
    ((stateful_op *)closure->function)((void *)left, inout, count,
                                       (int)foreign_handle_of(&type->object), closure->context);
}

/* A state lives as long as its closure, which is for good: the destructors are never due. */
static int create_stateful_op(any_function *function, any_function *destructor, int commute,
                              void *state, FOREIGN_Op *op)
{
    (void)destructor;
    any_function *record = (any_function *)closure_of(function, state);
    *op = (int)foreign_handle_of(&op_create(record, invoke_stateful_op, commute)->object);
    return FOREIGN_SUCCESS;
}
FOREIGN_EXPORT_EXTENSION(Op_create_x, create_stateful_op)

static int invoke_stateful_errhandler(any_function *record, enum object_kind kind,
                                      struct object *owner, int code)
{
    (void)kind;
    const struct closure *closure = (const void *)record;
    ((void (*)(uintptr_t, int, void *))closure->function)(owner ? foreign_handle_of(owner) : 0,
                                                          error_to_foreign(code), closure->context);
    return code;
}

#define STATEFUL_ERRHANDLER(Name, kind)                                                            \
    static int create_stateful_##Name(any_function *function, any_function *destructor,            \
                                      void *state, FOREIGN_Errhandler *handle)                     \
    {                                                                                              \
        (void)destructor;                                                                          \
        any_function *record = (any_function *)closure_of(function, state);                        \
        void *errhandler = errhandler_create(kind, record, invoke_stateful_errhandler);            \
        *handle = (int)foreign_handle_of(errhandler);                                              \
        return FOREIGN_SUCCESS;                                                                    \
    }                                                                                              \
    FOREIGN_EXPORT_EXTENSION(Name##_create_errhandler_x, create_stateful_##Name)

STATEFUL_ERRHANDLER(Comm, OBJECT_COMM)
STATEFUL_ERRHANDLER(File, OBJECT_FILE)
STATEFUL_ERRHANDLER(Session, OBJECT_SESSION)
STATEFUL_ERRHANDLER(Win, OBJECT_WIN)
