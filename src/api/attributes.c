/* Keyvals and attributes of communicators, datatypes and windows. */
#include "api/call.h"
#include "datatype/datatype.h"
#include "object/attribute.h"
#include "object/comm.h"
#include "object/error_code.h"
#include "rma/win.h"

#include <string.h>

typedef void any_function(void);

static int invoke_copy(const struct keyval_callbacks *callbacks, struct object *owner, int keyval,
                       void *value, void **copy, bool *is_copied)
{
    any_function *function = callbacks->copy_function;
    /* The predefined callbacks have the same values for every kind of object. */
    if (!function || function == (any_function *)MPI_COMM_DUP_FN) {
        *copy = value;
        *is_copied = function != NULL;
        return MPI_SUCCESS;
    }
    /* Windows are never copied. */
    int flag = 0;
    void *state = callbacks->extra_state;
    int result = owner->kind == OBJECT_COMM
                     ? ((MPI_Comm_copy_attr_function *)function)(handle_of(owner), keyval, state,
                                                                 value, copy, &flag)
                     : ((MPI_Type_copy_attr_function *)function)(handle_of(owner), keyval, state,
                                                                 value, copy, &flag);
    *is_copied = flag != 0;
    return result;
}

static int invoke_delete(const struct keyval_callbacks *callbacks, struct object *owner, int keyval,
                         void *value)
{
    any_function *function = callbacks->delete_function;
    void *state = callbacks->extra_state;
    if (!function)
        return MPI_SUCCESS;
    if (owner->kind == OBJECT_COMM)
        return ((MPI_Comm_delete_attr_function *)function)(handle_of(owner), keyval, value, state);
    if (owner->kind == OBJECT_WIN)
        return ((MPI_Win_delete_attr_function *)function)(handle_of(owner), keyval, value, state);
    return ((MPI_Type_delete_attr_function *)function)(handle_of(owner), keyval, value, state);
}

static int create_keyval(enum object_kind kind, any_function *copy_function,
                         any_function *delete_function, int *keyval, void *extra_state)
{
    struct keyval_callbacks callbacks = {invoke_copy, invoke_delete, copy_function, delete_function,
                                         extra_state};
    return keyval_create(kind, &callbacks, keyval);
}

static int free_keyval(enum object_kind kind, int *keyval)
{
    TRY(keyval_free(kind, *keyval));
    *keyval = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

/* `attribute_val` is where a pointer is stored. */
static int give_value(const void *value, void *attribute_val, int *flag)
{
    memcpy(attribute_val, &value, sizeof value);
    *flag = true;
    return MPI_SUCCESS;
}

static int get_value(const struct object *owner, struct attribute *const *list, int keyval,
                     void *attribute_val, int *flag)
{
    void *value;
    bool found;
    *flag = false;
    TRY(attribute_get(owner, list, keyval, &value, &found));
    return found ? give_value(value, attribute_val, flag) : MPI_SUCCESS;
}

static bool shares_clock_origin(const struct group *group)
{
    for (int rank = 0; group->spans_jobs && rank < group->size; rank++)
        if (group->members[rank]->job->header->clock_origin != own_job->header->clock_origin)
            return false;
    return true;
}

/* Every communicator has these, since libraries ask for them on their own duplicates. */
static const int *predefined_comm_attribute(const struct comm *comm, int keyval)
{
    static const int largest_tag = INT_MAX, any_rank = MPI_ANY_SOURCE, no_rank = MPI_PROC_NULL,
                     yes = 1, no = 0;
    switch (keyval) {
    case MPI_TAG_UB:
        return &largest_tag;
    case MPI_IO:
        return &any_rank;
    case MPI_HOST:
        return &no_rank;
    case MPI_WTIME_IS_GLOBAL:
        return shares_clock_origin(comm->group) && shares_clock_origin(comm->remote) ? &yes : &no;
    case MPI_APPNUM:
        return &own_peer->record->appnum;
    case MPI_LASTUSEDCODE:
        return error_code_last_class();
    case MPI_UNIVERSE_SIZE:
        return &own_job->header->universe_size;
    default:
        return NULL;
    }
}

static int api_comm_create_keyval(MPI_Comm_copy_attr_function *copy_fn,
                                  MPI_Comm_delete_attr_function *delete_fn, int *keyval,
                                  void *extra_state)
{
    return create_keyval(OBJECT_COMM, (any_function *)copy_fn, (any_function *)delete_fn, keyval,
                         extra_state);
}

static int api_comm_free_keyval(int *keyval)
{
    return free_keyval(OBJECT_COMM, keyval);
}

static int api_comm_set_attr(struct comm *comm, int keyval, void *attribute_val)
{
    return attribute_set(&comm->object, &comm->attributes, keyval, attribute_val);
}

static int api_comm_get_attr(struct comm *comm, int keyval, void *attribute_val, int *flag)
{
    const int *predefined = predefined_comm_attribute(comm, keyval);
    if (predefined)
        return give_value(predefined, attribute_val, flag);
    return get_value(&comm->object, &comm->attributes, keyval, attribute_val, flag);
}

static int api_comm_delete_attr(struct comm *comm, int keyval)
{
    return attribute_delete(&comm->object, &comm->attributes, keyval);
}

static int api_type_create_keyval(MPI_Type_copy_attr_function *copy_fn,
                                  MPI_Type_delete_attr_function *delete_fn, int *keyval,
                                  void *extra_state)
{
    return create_keyval(OBJECT_DATATYPE, (any_function *)copy_fn, (any_function *)delete_fn,
                         keyval, extra_state);
}

static int api_type_free_keyval(int *keyval)
{
    return free_keyval(OBJECT_DATATYPE, keyval);
}

static int api_type_set_attr(struct datatype *datatype, int keyval, void *attribute_val)
{
    return attribute_set(&datatype->object, &datatype->attributes, keyval, attribute_val);
}

static int api_type_get_attr(struct datatype *datatype, int keyval, void *attribute_val, int *flag)
{
    return get_value(&datatype->object, &datatype->attributes, keyval, attribute_val, flag);
}

static int api_type_delete_attr(struct datatype *datatype, int keyval)
{
    return attribute_delete(&datatype->object, &datatype->attributes, keyval);
}

static int api_win_create_keyval(MPI_Win_copy_attr_function *copy_fn,
                                 MPI_Win_delete_attr_function *delete_fn, int *keyval,
                                 void *extra_state)
{
    return create_keyval(OBJECT_WIN, (any_function *)copy_fn, (any_function *)delete_fn, keyval,
                         extra_state);
}

static int api_win_free_keyval(int *keyval)
{
    return free_keyval(OBJECT_WIN, keyval);
}

static int api_win_set_attr(struct win *win, int keyval, void *attribute_val)
{
    return attribute_set(&win->object, &win->attributes, keyval, attribute_val);
}

static int api_win_get_attr(struct win *win, int keyval, void *attribute_val, int *flag)
{
    void *predefined;
    intptr_t as_integer;
    if (win_predefined_attribute(win, keyval, &predefined, &as_integer))
        return give_value(predefined, attribute_val, flag);
    return get_value(&win->object, &win->attributes, keyval, attribute_val, flag);
}

static int api_win_delete_attr(struct win *win, int keyval)
{
    return attribute_delete(&win->object, &win->attributes, keyval);
}

/* The names that MPI-1 had for the communicator calls. */

static int api_keyval_create(MPI_Copy_function *copy_fn, MPI_Delete_function *delete_fn,
                             int *keyval, void *extra_state)
{
    return api_comm_create_keyval(copy_fn, delete_fn, keyval, extra_state);
}

static int api_keyval_free(int *keyval)
{
    return api_comm_free_keyval(keyval);
}

static int api_attr_put(struct comm *comm, int keyval, void *attribute_val)
{
    return api_comm_set_attr(comm, keyval, attribute_val);
}

static int api_attr_get(struct comm *comm, int keyval, void *attribute_val, int *flag)
{
    return api_comm_get_attr(comm, keyval, attribute_val, flag);
}

static int api_attr_delete(struct comm *comm, int keyval)
{
    return api_comm_delete_attr(comm, keyval);
}

#include "entries/attributes.inc"
