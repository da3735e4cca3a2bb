#include "object/attribute.h"

#include "base/error.h"
#include "base/fork.h"
#include "base/memory.h"
#include "object/error_code.h"

#include <pthread.h>
#include <stdlib.h>

/* Above the predefined keys. */
enum { FIRST_KEYVAL = 1024, MOST_KEYVALS = 1 << 24 };

struct keyval {
    int number;
    enum object_kind serves;
    int references; /* the program's, and one for each attribute and running callback */
    bool is_freed;  /* by the program */
    struct keyval_callbacks callbacks;
};

/* Lists hold the latest first. */
struct attribute {
    struct keyval *keyval;
    void *value;
    bool is_being_deleted;
    struct attribute *next;
};

FORK_SAFE_MUTEX(lock);
static struct keyval **keyvals;
static int keyval_capacity, lowest_maybe_free;

static int unlock_with(int error)
{
    pthread_mutex_unlock(&lock);
    return error;
}

int keyval_create(enum object_kind serves, const struct keyval_callbacks *callbacks, int *keyval)
{
    pthread_mutex_lock(&lock);
    int position = lowest_maybe_free;
    while (position < keyval_capacity && keyvals[position])
        position++;
    if (position == MOST_KEYVALS)
        return unlock_with(fail(MPI_ERR_OTHER, "%d keyvals exist already; free some", position));
    if (position == keyval_capacity) {
        keyval_capacity = position ? 2 * position : 16;
        keyvals = memory_resize(keyvals, keyval_capacity, sizeof *keyvals);
        for (int i = position; i < keyval_capacity; i++)
            keyvals[i] = NULL;
    }
    *keyval = FIRST_KEYVAL + position;
    struct keyval created = {*keyval, serves, 1, false, *callbacks};
    keyvals[position] = memory_copy(&created, sizeof created);
    lowest_maybe_free = position + 1;
    return unlock_with(MPI_SUCCESS);
}

struct keyval_callbacks *keyval_callbacks_of(int keyval)
{
    pthread_mutex_lock(&lock);
    struct keyval_callbacks *callbacks = &keyvals[keyval - FIRST_KEYVAL]->callbacks;
    pthread_mutex_unlock(&lock);
    return callbacks;
}

static void keyval_release(struct keyval *keyval)
{
    if (--keyval->references)
        return;
    int position = keyval->number - FIRST_KEYVAL;
    keyvals[position] = NULL;
    lowest_maybe_free = min64(lowest_maybe_free, position);
    free(keyval);
}

static const char *plural_of(enum object_kind kind)
{
    return kind == OBJECT_COMM ? "communicators" : kind == OBJECT_WIN ? "windows" : "datatypes";
}

static bool is_predefined(int number)
{
    return (number >= MPI_TAG_UB && number <= MPI_UNIVERSE_SIZE) ||
           (number >= MPI_WIN_BASE && number <= MPI_WIN_MODEL);
}

static int keyval_find(int number, enum object_kind serves, struct keyval **keyval)
{
    if (is_predefined(number))
        return fail(
            MPI_ERR_KEYVAL,
            "keyval %d is predefined; it can only be read, from the kind of object that has it",
            number);
    bool is_in_table = number >= FIRST_KEYVAL && number - FIRST_KEYVAL < keyval_capacity;
    *keyval = is_in_table ? keyvals[number - FIRST_KEYVAL] : NULL;
    if (!*keyval)
        return fail(MPI_ERR_KEYVAL, "keyval is %d, which is not live; was it freed, or never set?",
                    number);
    if ((*keyval)->serves != serves)
        return fail(MPI_ERR_KEYVAL, "keyval %d was created for %s; pass one for %s", number,
                    plural_of((*keyval)->serves), plural_of(serves));
    return MPI_SUCCESS;
}

int keyval_free(enum object_kind serves, int keyval)
{
    pthread_mutex_lock(&lock);
    struct keyval *found;
    int error = keyval_find(keyval, serves, &found);
    if (error)
        return unlock_with(error);
    /* Libraries free a keyval from its delete callback, which runs once for each attribute. */
    if (found->is_freed)
        return unlock_with(MPI_SUCCESS);
    found->is_freed = true;
    keyval_release(found);
    return unlock_with(MPI_SUCCESS);
}

/* A callback's result becomes the call's, if it is an error code at all. */
static int callback_failed(const char *which, int keyval, int result)
{
    int error_class, code = error_code_class(result, &error_class) ? result : MPI_ERR_OTHER;
    return fail(code, "the %s callback of keyval %d returned %d", which, keyval, result);
}

static struct attribute *attribute_find(struct attribute *list, const struct keyval *keyval)
{
    while (list && list->keyval != keyval)
        list = list->next;
    return list;
}

static void attribute_push(struct attribute **list, struct keyval *keyval, void *value)
{
    keyval->references++;
    struct attribute attribute = {.keyval = keyval, .value = value, .next = *list};
    *list = memory_copy(&attribute, sizeof attribute);
}

static void attribute_drop(struct attribute **list, struct attribute *attribute)
{
    while (*list != attribute)
        list = &(*list)->next;
    *list = attribute->next;
    keyval_release(attribute->keyval);
    free(attribute);
}

/* Called with the lock, which it gives up during the callback. The mark keeps everyone else,
 * including the callback, from freeing the attribute meanwhile. */
static int attribute_remove(struct object *owner, struct attribute **list,
                            struct attribute *attribute)
{
    if (attribute->is_being_deleted)
        return MPI_SUCCESS;
    const struct keyval *keyval = attribute->keyval;
    attribute->is_being_deleted = true;
    pthread_mutex_unlock(&lock);
    int result = keyval->callbacks.invoke_delete(&keyval->callbacks, owner, keyval->number,
                                                 attribute->value);
    pthread_mutex_lock(&lock);
    attribute->is_being_deleted = false;
    if (result != MPI_SUCCESS)
        return callback_failed("delete", keyval->number, result);
    attribute_drop(list, attribute);
    return MPI_SUCCESS;
}

int attribute_set(struct object *owner, struct attribute **list, int keyval, void *value)
{
    pthread_mutex_lock(&lock);
    struct keyval *found;
    int error = keyval_find(keyval, owner->kind, &found);
    if (error)
        return unlock_with(error);
    found->references++;
    /* Another thread may set it again while the old value's callback runs. */
    struct attribute *old;
    while (!error && (old = attribute_find(*list, found)) && !old->is_being_deleted)
        error = attribute_remove(owner, list, old);
    if (!error)
        attribute_push(list, found, value);
    keyval_release(found);
    return unlock_with(error);
}

int attribute_get(const struct object *owner, struct attribute *const *list, int keyval,
                  void **value, bool *found)
{
    pthread_mutex_lock(&lock);
    struct keyval *key;
    int error = keyval_find(keyval, owner->kind, &key);
    const struct attribute *attribute = error ? NULL : attribute_find(*list, key);
    *found = attribute != NULL;
    if (attribute)
        *value = attribute->value;
    return unlock_with(error);
}

int attribute_delete(struct object *owner, struct attribute **list, int keyval)
{
    pthread_mutex_lock(&lock);
    struct keyval *found;
    int error = keyval_find(keyval, owner->kind, &found);
    struct attribute *attribute = error ? NULL : attribute_find(*list, found);
    return unlock_with(attribute ? attribute_remove(owner, list, attribute) : error);
}

int attributes_delete_all(struct object *owner, struct attribute **list)
{
    if (!*list)
        return MPI_SUCCESS;
    pthread_mutex_lock(&lock);
    int error = MPI_SUCCESS;
    while (!error && *list) {
        if ((*list)->is_being_deleted)
            error = fail(MPI_ERR_OTHER, "the object is being freed from its own delete callback");
        else
            error = attribute_remove(owner, list, *list);
    }
    return unlock_with(error);
}

void attributes_discard(struct attribute **list)
{
    if (!*list)
        return;
    pthread_mutex_lock(&lock);
    while (*list)
        attribute_drop(list, *list);
    pthread_mutex_unlock(&lock);
}

static int copy_one(struct object *owner, const struct attribute *original,
                    struct attribute **copies)
{
    struct keyval *keyval = original->keyval;
    void *copy = NULL;
    bool is_copied = false;
    int result = keyval->callbacks.invoke_copy(&keyval->callbacks, owner, keyval->number,
                                               original->value, &copy, &is_copied);
    if (result != MPI_SUCCESS)
        return callback_failed("copy", keyval->number, result);
    pthread_mutex_lock(&lock);
    if (is_copied)
        attribute_push(copies, keyval, copy);
    return unlock_with(MPI_SUCCESS);
}

int attributes_copy(struct object *owner, struct attribute *const *list, struct attribute **copies)
{
    /* Callbacks may change the list, so work from a copy of it, which has the oldest first. */
    struct attribute *originals = NULL;
    pthread_mutex_lock(&lock);
    for (const struct attribute *attribute = *list; attribute; attribute = attribute->next)
        attribute_push(&originals, attribute->keyval, attribute->value);
    pthread_mutex_unlock(&lock);

    int error = MPI_SUCCESS;
    for (const struct attribute *original = originals; original && !error;
         original = original->next)
        error = copy_one(owner, original, copies);
    attributes_discard(&originals);
    return error;
}
