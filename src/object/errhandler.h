/* Error handlers, and raising an error on one. */
#ifndef HEARTH_OBJECT_ERRHANDLER_H
#define HEARTH_OBJECT_ERRHANDLER_H

#include "base/object.h"

/* Calls the program's `function` with the owner's handle. A NULL owner is the null handle.
 * Returns the code as the function left it. */
typedef int errhandler_invoker(void (*function)(void), enum object_kind kind, struct object *owner,
                               int code);

/* A handler of the program's, for objects of one kind. */
struct errhandler *errhandler_create(enum object_kind serves, void (*function)(void),
                                     errhandler_invoker *invoke);
/* For a foreign ABI, right after creation. */
void errhandler_set_invoker(struct errhandler *errhandler, errhandler_invoker *invoke);
/* For a foreign ABI, which may have one more predefined handler. */
void errhandler_add_predefined(const void *handle, errhandler_invoker *invoke);
void errhandler_release(struct errhandler *errhandler);
/* The same for a reference of the program's, which may be stale. Returns an error class. */
int errhandler_free(struct errhandler *errhandler);

/* Returns an error class if the handler was made for another kind of object. */
int errhandler_check_kind(const struct errhandler *errhandler, enum object_kind kind);

/* Hands a failed call's error to the handler of `owner`, and returns the code for the call to
 * return. With no owner the handler is MPI_FILE_NULL's if `kind` is OBJECT_FILE, else
 * a predefined communicator's, or outside the world model the initial one. An owner of kind
 * OBJECT_ERRHANDLER is itself the handler, for calls that take one as an argument. */
int errhandler_raise(struct object *owner, enum object_kind kind, const char *call, int code);

/* Gives `owner` the handler, and releases the one it had. NULL only releases. */
void errhandler_assign(struct object *owner, struct errhandler *errhandler);

/* errhandler_assign on the program's request. */
void errhandler_choose(struct object *owner, struct errhandler *errhandler);

/* A new reference to the handler that `owner` has. */
struct errhandler *errhandler_of(const struct object *owner);
/* Gives `heir` the handler that `owner` has. */
void errhandler_inherit(struct object *heir, const struct object *owner);

/* Holds MPI_FILE_NULL's handler, which a newly opened file starts with. */
extern struct object errhandler_null_file HIDDEN;

/* The handler that a window starts with. */
struct errhandler *errhandler_default(void);
/* The handler that the predefined communicators start with, and that serves outside them. */
struct errhandler *errhandler_initial(void);

#endif
