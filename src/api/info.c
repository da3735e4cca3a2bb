/* Info objects. */
#include "object/info.h"
#include "api/comm_arguments.h"
#include "base/fork.h"
#include "runtime/environment.h"

#include <string.h>

/* Lets threads use one info object at once. */
FORK_SAFE_MUTEX(lock);

static bool is_environment(const struct info *info)
{
    return handle_of(info) == MPI_INFO_ENV;
}

/* MPI_INFO_ENV is filled in when it is read, which spares every other program the cost. */
static void lock_for_reading(struct info *info)
{
    pthread_mutex_lock(&lock);
    if (is_environment(info))
        environment_update(info);
}

static int unlock_with(int error)
{
    pthread_mutex_unlock(&lock);
    return error;
}

static int check_key(const char *key)
{
    size_t length = strlen(key);
    if (length == 0 || length >= MPI_MAX_INFO_KEY)
        return fail(MPI_ERR_INFO_KEY, "key has %zu characters; it must have 1 to %d", length,
                    MPI_MAX_INFO_KEY - 1);
    return MPI_SUCCESS;
}

static int check_can_change(const struct info *info)
{
    if (is_environment(info))
        return fail(MPI_ERR_INFO, "info is MPI_INFO_ENV, which is read-only; use MPI_Info_dup");
    return MPI_SUCCESS;
}

static int api_info_create(struct info **info)
{
    *info = info_create();
    return MPI_SUCCESS;
}

static int api_info_create_env(int argc, char *argv[], struct info **info)
{
    TRY(check_not_negative(MPI_ERR_ARG, "argc", argc));
    *info = info_create();
    environment_describe(*info, argv ? argc : 0, argv);
    return MPI_SUCCESS;
}

static int api_info_dup(struct info *info, struct info **newinfo)
{
    lock_for_reading(info);
    *newinfo = info_copy(info);
    return unlock_with(MPI_SUCCESS);
}

static int api_info_free(struct info **info)
{
    TRY(check_can_change(*info));
    info_free(*info);
    *info = NULL;
    return MPI_SUCCESS;
}

static int api_info_set(struct info *info, const char *key, const char *value)
{
    TRY(check_can_change(info));
    TRY(check_key(key));
    if (strlen(value) > MPI_MAX_INFO_VAL)
        return fail(MPI_ERR_INFO_VALUE, "value has %zu characters; the limit is %d", strlen(value),
                    MPI_MAX_INFO_VAL);
    pthread_mutex_lock(&lock);
    info_set(info, key, value);
    return unlock_with(MPI_SUCCESS);
}

static int api_info_delete(struct info *info, const char *key)
{
    TRY(check_can_change(info));
    TRY(check_key(key));
    pthread_mutex_lock(&lock);
    if (!info_delete(info, key))
        return unlock_with(fail(MPI_ERR_INFO_NOKEY, "info has no key '%s' to delete", key));
    return unlock_with(MPI_SUCCESS);
}

/* If the key is set, gives its value's length, and as much of it as fits in `room` bytes with a
 * terminator. */
static int read_value(struct info *info, const char *key, char *value, int64_t room, int *length,
                      int *flag)
{
    TRY(check_key(key));
    lock_for_reading(info);
    const char *found = info_get(info, key);
    *flag = found != NULL;
    if (found)
        *length = (int)strlen(found);
    if (found && room > 0) {
        int64_t copied = min64(*length, room - 1);
        memcpy(value, found, copied);
        value[copied] = '\0';
    }
    return unlock_with(MPI_SUCCESS);
}

static int api_info_get(struct info *info, const char *key, int valuelen, char *value, int *flag)
{
    TRY(check_not_negative(MPI_ERR_ARG, "valuelen", valuelen));
    int length;
    return read_value(info, key, value, (int64_t)valuelen + 1, &length, flag);
}

static int api_info_get_valuelen(struct info *info, const char *key, int *valuelen, int *flag)
{
    return read_value(info, key, NULL, 0, valuelen, flag);
}

static int api_info_get_string(struct info *info, const char *key, int *buflen, char *value,
                               int *flag)
{
    TRY(check_not_negative(MPI_ERR_ARG, "buflen", *buflen));
    TRY(check_array("value", value, *buflen));
    int length = 0;
    TRY(read_value(info, key, value, *buflen, &length, flag));
    if (*flag)
        *buflen = length + 1;
    return MPI_SUCCESS;
}

static int api_info_get_nkeys(struct info *info, int *nkeys)
{
    lock_for_reading(info);
    *nkeys = info_count(info);
    return unlock_with(MPI_SUCCESS);
}

static int api_info_get_nthkey(struct info *info, int n, char *key)
{
    lock_for_reading(info);
    int error = check_below(MPI_ERR_ARG, "n", n, info_count(info));
    if (!error)
        memcpy(key, info_key_at(info, n), strlen(info_key_at(info, n)) + 1);
    return unlock_with(error);
}

#include "entries/info.inc"
