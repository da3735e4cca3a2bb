/* Error handlers, and raising an error on one. */
#ifndef HEARTH_OBJECT_ERRHANDLER_H
#define HEARTH_OBJECT_ERRHANDLER_H

#include "base/object.h"

/* Hands a failed call's error to the handler of `owner`, and returns the code for the call to
 * return. With no owner the handler is MPI_FILE_NULL's if `kind` is OBJECT_FILE, else
 * MPI_COMM_SELF's, or outside the world model the initial one. An owner of kind OBJECT_ERRHANDLER
 * is itself the handler, for calls that take one as an argument. */
int errhandler_raise(struct object *owner, enum object_kind kind, const char *call, int code);

/* Gives `owner` the handler, and releases the one it had. NULL only releases. */
void errhandler_assign(struct object *owner, struct errhandler *errhandler);

/* `handle` is one of mpi.h's constants. */
static inline struct errhandler *errhandler_predefined(const void *handle)
{
    return object_find((uintptr_t)handle, OBJECT_ERRHANDLER);
}

/* The handler that a newly opened file starts with: MPI_FILE_NULL's. */
struct errhandler *errhandler_for_new_files(void);

#endif
