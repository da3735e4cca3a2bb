/* Attributes: values that a program caches on communicators, datatypes and windows, under
 * *keyvals*.
 *
 * An owner holds a `struct attribute *` list, NULL when empty, and passes its address here. No lock
 * is held during a callback, which may set and delete attributes itself. Functions that return int
 * return an error class. */
#ifndef HEARTH_OBJECT_ATTRIBUTE_H
#define HEARTH_OBJECT_ATTRIBUTE_H

#include "base/object.h"

struct attribute;

/* For duplicating `owner`: runs the copy callbacks. If one fails, *copies holds what was copied
 * until then, and the caller deletes the new object as usual. */
int attributes_copy(struct object *owner, struct attribute *const *list, struct attribute **copies);
/* For freeing `owner`: runs the delete callbacks, the latest attribute's first. If one fails, it
 * and the rest stay, and the object should not be freed. */
int attributes_delete_all(struct object *owner, struct attribute **list);
/* Drops whatever is left, with no callbacks. */
void attributes_discard(struct attribute **list);

int attribute_set(struct object *owner, struct attribute **list, int keyval, void *value);
int attribute_get(const struct object *owner, struct attribute *const *list, int keyval,
                  void **value, bool *found);
int attribute_delete(struct object *owner, struct attribute **list, int keyval);

struct keyval_callbacks;

/* These call the program's functions with the owner's handle, and return what those return. */
typedef int keyval_copy_invoker(const struct keyval_callbacks *callbacks, struct object *owner,
                                int keyval, void *value, void **copy, bool *is_copied);
typedef int keyval_delete_invoker(const struct keyval_callbacks *callbacks, struct object *owner,
                                  int keyval, void *value);

struct keyval_callbacks {
    keyval_copy_invoker *invoke_copy;
    keyval_delete_invoker *invoke_delete;
    void (*copy_function)(void), (*delete_function)(void);
    void *extra_state;
};

int keyval_create(enum object_kind serves, const struct keyval_callbacks *callbacks, int *keyval);
/* For a foreign ABI, right after creation: the keyval's own copy, in which to replace the invokers.
 */
struct keyval_callbacks *keyval_callbacks_of(int keyval);
/* Attributes that are still set keep their callbacks. */
int keyval_free(enum object_kind serves, int keyval);

#endif
