/* Calling the program's functions with foreign handles and codes.
 *
 * The core stores each function with an *invoker*, which knows how to call it. After a native entry
 * point has made an object, and before the program can use it, the glue *adopts* the object: it
 * puts in the foreign invoker. */
#ifndef HEARTH_COMPAT_CALLBACKS_H
#define HEARTH_COMPAT_CALLBACKS_H

#include "compat/closure.h"
#include "compat/glue.h"
#include "datatype/op.h"

void callbacks_adopt_op(MPI_Op op);
void callbacks_adopt_large_op(MPI_Op op);
void callbacks_adopt_errhandler(MPI_Errhandler errhandler);
void callbacks_adopt_keyval(int keyval);
void callbacks_adopt_representation(const char *name);

static inline uintptr_t foreign_handle_of(const struct object *object)
{
    return handle_to_foreign((void *)(uintptr_t)object->index, object->kind);
}

/* For an op_invoker whose function counts in an int. */
typedef void part_reducer(any_function *function, void *left, void *inout, int count,
                          FOREIGN_Datatype type);
void callbacks_reduce_in_parts(part_reducer *reduce, any_function *function, const void *left,
                               void *inout, int64_t count, const struct datatype *type);

#endif
