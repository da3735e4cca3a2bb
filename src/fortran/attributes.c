/* Attribute keys, their callbacks, and setting and getting values; box.h says how those are kept.
 */
#include "fortran/box.h"

#include "fortran/lock.h"

#include <search.h>
#include <string.h>

/* The state and the values are MPI_Aint, or MPI_Fint under the deprecated MPI_KEYVAL_CREATE. */
typedef void copy_procedure(const MPI_Fint *object, const MPI_Fint *keyval, const void *state,
                            const void *value_in, void *value_out, MPI_Fint *flag,
                            MPI_Fint *ierror);
typedef void delete_procedure(const MPI_Fint *object, const MPI_Fint *keyval, const void *value,
                              const void *state, MPI_Fint *ierror);

union value {
    MPI_Aint wide;
    MPI_Fint narrow;
};

struct key {
    copy_procedure *on_copy;
    delete_procedure *on_delete;
    MPI_Aint state;
    MPI_Aint is_narrow; /* this wide so that memcmp meets no padding */
};

BINDING_MUTEX(lock);

static int compare_keys(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(struct key));
}

/* MPI does not say when it is done with a key's state, so it stays, shared by all equal keys. */
static struct key *keep_key(struct key key)
{
    static void *keys;
    pthread_mutex_lock(&lock);
    struct key **found = tfind(&key, &keys, compare_keys);
    struct key *kept = found ? *found : allocate(sizeof *kept);
    if (!found) {
        *kept = key;
        tsearch(kept, &keys, compare_keys);
    }
    pthread_mutex_unlock(&lock);
    return kept;
}

static union value value_for(const struct key *key, MPI_Aint value)
{
    return key->is_narrow ? (union value){.narrow = (MPI_Fint)value} : (union value){.wide = value};
}

static int run_attribute_copy(MPI_Fint object, MPI_Fint keyval, const struct key *key,
                              void *attribute, void **copy, int *flag)
{
    MPI_Aint old = box_open(attribute);
    union value state = value_for(key, key->state), in = value_for(key, old), out = {0};
    MPI_Fint error = MPI_SUCCESS, wanted = false;
    key->on_copy(&object, &keyval, &state, &in, &out, &wanted, &error);
    *flag = wanted != 0;
    if (error != MPI_SUCCESS || !wanted)
        return error;
    /* An unchanged value stays what it was for C: a pointer set from C is not boxed. */
    if (key->is_narrow ? out.narrow == in.narrow : out.wide == in.wide)
        *copy = box_share(attribute);
    else
        *copy = box_make(key->is_narrow ? out.narrow : out.wide);
    return MPI_SUCCESS;
}

static int run_delete(MPI_Fint object, MPI_Fint keyval, const struct key *key, void *attribute)
{
    union value state = value_for(key, key->state), value = value_for(key, box_open(attribute));
    MPI_Fint error = MPI_SUCCESS;
    key->on_delete(&object, &keyval, &value, &state, &error);
    if (error == MPI_SUCCESS)
        box_release(attribute);
    return error;
}

/* The predefined attributes behave as if set from Fortran, but for a window's base. */
static MPI_Aint attribute_c2f(int keyval, const void *attribute)
{
    switch (keyval) {
    case MPI_TAG_UB:
    case MPI_IO:
    case MPI_HOST:
    case MPI_WTIME_IS_GLOBAL:
    case MPI_APPNUM:
    case MPI_LASTUSEDCODE:
    case MPI_UNIVERSE_SIZE:
    case MPI_WIN_DISP_UNIT:
    case MPI_WIN_CREATE_FLAVOR:
    case MPI_WIN_MODEL:
        return *(const int *)attribute;
    case MPI_WIN_SIZE:
        return *(const MPI_Aint *)attribute;
    case MPI_WIN_BASE:
        return (MPI_Aint)attribute;
    default:
        return box_open(attribute);
    }
}

static void finish_set(int error, void *box, MPI_Fint *ierror)
{
    if (error != MPI_SUCCESS)
        box_release(box);
    set_ierror(ierror, error);
}

/* The three kinds of object differ only in their names. */
#define ATTRIBUTE_PROCEDURES(Handle, Kind, kind, KIND)                                             \
    static int kind##_copy(Handle object, int keyval, void *key, void *in, void *out, int *flag)   \
    {                                                                                              \
        return run_attribute_copy(PMPI_##Kind##_c2f(object), keyval, key, in, out, flag);          \
    }                                                                                              \
                                                                                                   \
    static int kind##_delete(Handle object, int keyval, void *attribute, void *key)                \
    {                                                                                              \
        return run_delete(PMPI_##Kind##_c2f(object), keyval, key, attribute);                      \
    }                                                                                              \
                                                                                                   \
    static void kind##_create_keyval(copy_procedure *on_copy, delete_procedure *on_delete,         \
                                     MPI_Fint *keyval, const MPI_Aint *state, MPI_Fint *ierror)    \
    {                                                                                              \
        struct key *key = keep_key((struct key){on_copy, on_delete, *state, false});               \
        set_ierror(ierror, MPI_##Kind##_create_keyval(kind##_copy, kind##_delete, keyval, key));   \
    }                                                                                              \
                                                                                                   \
    static void kind##_set_attr(const MPI_Fint *object, const MPI_Fint *keyval,                    \
                                const MPI_Aint *value, MPI_Fint *ierror)                           \
    {                                                                                              \
        void *box = box_make(*value);                                                              \
        finish_set(MPI_##Kind##_set_attr(PMPI_##Kind##_f2c(*object), keyval_f2c(*keyval), box),    \
                   box, ierror);                                                                   \
    }                                                                                              \
                                                                                                   \
    static void kind##_get_attr(const MPI_Fint *object, const MPI_Fint *keyval, MPI_Aint *value,   \
                                MPI_Fint *flag, MPI_Fint *ierror)                                  \
    {                                                                                              \
        void *attribute;                                                                           \
        int key = keyval_f2c(*keyval);                                                             \
        int error = MPI_##Kind##_get_attr(PMPI_##Kind##_f2c(*object), key, &attribute, flag);      \
        if (error == MPI_SUCCESS && *flag)                                                         \
            *value = attribute_c2f(key, attribute);                                                \
        set_ierror(ierror, error);                                                                 \
    }                                                                                              \
                                                                                                   \
    ALL_NAMES(kind##_create_keyval, kind##_create_keyval, KIND##_CREATE_KEYVAL);                   \
    ALL_NAMES(kind##_set_attr, kind##_set_attr, KIND##_SET_ATTR);                                  \
    ALL_NAMES(kind##_get_attr, kind##_get_attr, KIND##_GET_ATTR)

ATTRIBUTE_PROCEDURES(MPI_Comm, Comm, comm, COMM);
ATTRIBUTE_PROCEDURES(MPI_Datatype, Type, type, TYPE);
ATTRIBUTE_PROCEDURES(MPI_Win, Win, win, WIN);

/* The deprecated forms, with default integers */

static void fortran_keyval_create(copy_procedure *on_copy, delete_procedure *on_delete,
                                  MPI_Fint *keyval, const MPI_Fint *state, MPI_Fint *ierror)
{
    struct key *key = keep_key((struct key){on_copy, on_delete, *state, true});
    set_ierror(ierror, MPI_Keyval_create(comm_copy, comm_delete, keyval, key));
}
MPIF_NAMES(fortran_keyval_create, keyval_create, KEYVAL_CREATE);

static void attr_put(const MPI_Fint *comm, const MPI_Fint *keyval, const MPI_Fint *value,
                     MPI_Fint *ierror)
{
    comm_set_attr(comm, keyval, &(MPI_Aint){*value}, ierror);
}
MPIF_NAMES(attr_put, attr_put, ATTR_PUT);

static void attr_get(const MPI_Fint *comm, const MPI_Fint *keyval, MPI_Fint *value, MPI_Fint *flag,
                     MPI_Fint *ierror)
{
    MPI_Aint wide;
    MPI_Fint error;
    comm_get_attr(comm, keyval, &wide, flag, &error);
    if (error == MPI_SUCCESS && *flag)
        *value = (MPI_Fint)wide;
    set_ierror(ierror, error);
}
MPIF_NAMES(attr_get, attr_get, ATTR_GET);

/* The predefined callbacks, which a program may also call */

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static void null_copy(const MPI_Fint *object, const MPI_Fint *keyval, const void *state,
                      const void *in, void *out, MPI_Fint *flag, MPI_Fint *ierror)
{
    *flag = false;
    *ierror = MPI_SUCCESS;
}

static void dup_wide(const MPI_Fint *object, const MPI_Fint *keyval, const void *state,
                     const MPI_Aint *in, MPI_Aint *out, MPI_Fint *flag, MPI_Fint *ierror)
{
    *out = *in;
    *flag = true;
    *ierror = MPI_SUCCESS;
}

static void dup_narrow(const MPI_Fint *object, const MPI_Fint *keyval, const void *state,
                       const MPI_Fint *in, MPI_Fint *out, MPI_Fint *flag, MPI_Fint *ierror)
{
    *out = *in;
    *flag = true;
    *ierror = MPI_SUCCESS;
}

static void null_delete(const MPI_Fint *object, const MPI_Fint *keyval, const void *value,
                        const void *state, MPI_Fint *ierror)
{
    *ierror = MPI_SUCCESS;
}

/* NOLINTEND(misc-unused-parameters) */

MPIF_NAMES(null_copy, null_copy_fn, NULL_COPY_FN);
MPIF_NAMES(null_copy, comm_null_copy_fn, COMM_NULL_COPY_FN);
MPIF_NAMES(null_copy, type_null_copy_fn, TYPE_NULL_COPY_FN);
MPIF_NAMES(null_copy, win_null_copy_fn, WIN_NULL_COPY_FN);
MPIF_NAMES(dup_narrow, dup_fn, DUP_FN);
MPIF_NAMES(dup_wide, comm_dup_fn, COMM_DUP_FN);
MPIF_NAMES(dup_wide, type_dup_fn, TYPE_DUP_FN);
MPIF_NAMES(dup_wide, win_dup_fn, WIN_DUP_FN);
MPIF_NAMES(null_delete, null_delete_fn, NULL_DELETE_FN);
MPIF_NAMES(null_delete, comm_null_delete_fn, COMM_NULL_DELETE_FN);
MPIF_NAMES(null_delete, type_null_delete_fn, TYPE_NULL_DELETE_FN);
MPIF_NAMES(null_delete, win_null_delete_fn, WIN_NULL_DELETE_FN);
