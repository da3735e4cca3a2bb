/* The predefined attributes whose values are constants of the ABI. */
#include "compat/glue.h"

/* Open MPI's MPI_FT, which says whether fault tolerance is on. */
enum { FAULT_TOLERANCE_KEYVAL = FOREIGN_HANDLES_ARE_INTEGERS ? UNSET : 12 };

/* The program keeps the pointer, so each value needs an int that stays. */
static const int *lasting_copy(int value)
{
    static const int small[] = {-4, -3, -2, -1, 0, 1, 2, 3, 4};
    assert(value >= small[0] && value < small[0] + (int)LENGTH_OF(small));
    return &small[value - small[0]];
}

static const int *translate_value(int keyval, const int *native)
{
    static atomic_int last_used_code;
    switch (keyval) {
    case MPI_HOST:
    case MPI_IO:
        return *native >= 0 ? native : lasting_copy(rank_to_foreign(*native));
    case MPI_WIN_CREATE_FLAVOR:
        return lasting_copy(flavor_constant_to_foreign(*native));
    case MPI_WIN_MODEL:
        return lasting_copy(model_constant_to_foreign(*native));
    case MPI_LASTUSEDCODE:
        atomic_store_explicit(&last_used_code, error_to_foreign(*native), memory_order_relaxed);
        return (const int *)&last_used_code;
    default:
        return native;
    }
}

static int translate_found(int code, int keyval, void *attribute_val, const int *flag)
{
    const int **value = attribute_val;
    if (code == FOREIGN_SUCCESS && *flag)
        *value = translate_value(keyval_to_native(keyval), *value);
    return code;
}

int FOREIGN_Comm_get_attr(FOREIGN_Comm comm, int comm_keyval, void *attribute_val, int *flag)
{
    if (comm_keyval == FAULT_TOLERANCE_KEYVAL && flag) {
        *flag = false;
        return FOREIGN_SUCCESS;
    }
    return translate_found(plain_Comm_get_attr(comm, comm_keyval, attribute_val, flag), comm_keyval,
                           attribute_val, flag);
}
FOREIGN_EXPORT(Comm_get_attr)

int FOREIGN_Attr_get(FOREIGN_Comm comm, int keyval, void *attribute_val, int *flag)
{
    return translate_found(plain_Attr_get(comm, keyval, attribute_val, flag), keyval, attribute_val,
                           flag);
}
FOREIGN_EXPORT(Attr_get)

int FOREIGN_Win_get_attr(FOREIGN_Win win, int win_keyval, void *attribute_val, int *flag)
{
    return translate_found(plain_Win_get_attr(win, win_keyval, attribute_val, flag), win_keyval,
                           attribute_val, flag);
}
FOREIGN_EXPORT(Win_get_attr)
