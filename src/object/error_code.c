#include "object/error_code.h"

#include "base/error.h"
#include "base/fork.h"
#include "base/memory.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STANDARD(code, text)                                                                       \
    {                                                                                              \
        code, #code, text                                                                          \
    }

/* Arrays and not pointers, which the loader would have to relocate in every rank. */
static const struct standard_code {
    int code;
    char name[32], text[52];
} standard_codes[] = {
    STANDARD(MPI_SUCCESS, "no error"),
    STANDARD(MPI_ERR_BUFFER, "invalid buffer"),
    STANDARD(MPI_ERR_COUNT, "invalid count"),
    STANDARD(MPI_ERR_TYPE, "invalid datatype"),
    STANDARD(MPI_ERR_TAG, "invalid tag"),
    STANDARD(MPI_ERR_COMM, "invalid communicator"),
    STANDARD(MPI_ERR_RANK, "invalid rank"),
    STANDARD(MPI_ERR_REQUEST, "invalid request"),
    STANDARD(MPI_ERR_ROOT, "invalid root"),
    STANDARD(MPI_ERR_GROUP, "invalid group"),
    STANDARD(MPI_ERR_OP, "invalid operation"),
    STANDARD(MPI_ERR_TOPOLOGY, "invalid topology"),
    STANDARD(MPI_ERR_DIMS, "invalid dimensions"),
    STANDARD(MPI_ERR_ARG, "invalid argument"),
    STANDARD(MPI_ERR_UNKNOWN, "unknown error"),
    STANDARD(MPI_ERR_TRUNCATE, "the message is longer than the receive buffer"),
    STANDARD(MPI_ERR_OTHER, "an error that has no class of its own"),
    STANDARD(MPI_ERR_INTERN, "a fault in the library"),
    STANDARD(MPI_ERR_PENDING, "the request is still pending"),
    STANDARD(MPI_ERR_IN_STATUS, "the statuses hold the error codes"),
    STANDARD(MPI_ERR_ACCESS, "permission denied"),
    STANDARD(MPI_ERR_AMODE, "invalid access mode"),
    STANDARD(MPI_ERR_ASSERT, "invalid assertion"),
    STANDARD(MPI_ERR_BAD_FILE, "invalid file name"),
    STANDARD(MPI_ERR_BASE, "invalid base address"),
    STANDARD(MPI_ERR_CONVERSION, "a data conversion function failed"),
    STANDARD(MPI_ERR_DISP, "invalid displacement"),
    STANDARD(MPI_ERR_DUP_DATAREP, "the data representation is already registered"),
    STANDARD(MPI_ERR_FILE_EXISTS, "the file exists"),
    STANDARD(MPI_ERR_FILE_IN_USE, "the file is in use"),
    STANDARD(MPI_ERR_FILE, "invalid file"),
    STANDARD(MPI_ERR_INFO_KEY, "invalid info key"),
    STANDARD(MPI_ERR_INFO_NOKEY, "the info key is not set"),
    STANDARD(MPI_ERR_INFO_VALUE, "invalid info value"),
    STANDARD(MPI_ERR_INFO, "invalid info object"),
    STANDARD(MPI_ERR_IO, "input or output failed"),
    STANDARD(MPI_ERR_KEYVAL, "invalid attribute key"),
    STANDARD(MPI_ERR_LOCKTYPE, "invalid lock type"),
    STANDARD(MPI_ERR_NAME, "the service name is not published"),
    STANDARD(MPI_ERR_NO_MEM, "out of memory"),
    STANDARD(MPI_ERR_NOT_SAME, "an argument differs between processes"),
    STANDARD(MPI_ERR_NO_SPACE, "no space left"),
    STANDARD(MPI_ERR_NO_SUCH_FILE, "no such file"),
    STANDARD(MPI_ERR_PORT, "invalid port name"),
    STANDARD(MPI_ERR_QUOTA, "quota exceeded"),
    STANDARD(MPI_ERR_READ_ONLY, "the file is read-only"),
    STANDARD(MPI_ERR_RMA_ATTACH, "the memory cannot be attached"),
    STANDARD(MPI_ERR_RMA_CONFLICT, "conflicting accesses to a window"),
    STANDARD(MPI_ERR_RMA_RANGE, "an access outside the window"),
    STANDARD(MPI_ERR_RMA_SHARED, "the memory cannot be shared"),
    STANDARD(MPI_ERR_RMA_SYNC, "wrong synchronisation of a window"),
    STANDARD(MPI_ERR_SERVICE, "invalid service name"),
    STANDARD(MPI_ERR_SIZE, "invalid size"),
    STANDARD(MPI_ERR_SPAWN, "processes could not be spawned"),
    STANDARD(MPI_ERR_UNSUPPORTED_DATAREP, "unsupported data representation"),
    STANDARD(MPI_ERR_UNSUPPORTED_OPERATION, "unsupported operation"),
    STANDARD(MPI_ERR_WIN, "invalid window"),
    STANDARD(MPI_ERR_RMA_FLAVOR, "the wrong flavour of window"),
    STANDARD(MPI_ERR_PROC_ABORTED, "a process has aborted"),
    STANDARD(MPI_ERR_VALUE_TOO_LARGE, "the value is too large for its argument"),
    STANDARD(MPI_ERR_SESSION, "invalid session"),
    STANDARD(MPI_ERR_ERRHANDLER, "invalid error handler"),
    STANDARD(MPI_ERR_ABI, "invalid use of the ABI calls"),
    STANDARD(MPI_T_ERR_CANNOT_INIT, "the tool interface cannot be initialised"),
    STANDARD(MPI_T_ERR_NOT_ACCESSIBLE, "not accessible now"),
    STANDARD(MPI_T_ERR_NOT_INITIALIZED, "the tool interface is not initialised"),
    STANDARD(MPI_T_ERR_NOT_SUPPORTED, "not supported"),
    STANDARD(MPI_T_ERR_MEMORY, "out of memory"),
    STANDARD(MPI_T_ERR_INVALID, "invalid argument"),
    STANDARD(MPI_T_ERR_INVALID_INDEX, "invalid index"),
    STANDARD(MPI_T_ERR_INVALID_ITEM, "invalid item"),
    STANDARD(MPI_T_ERR_INVALID_SESSION, "invalid session"),
    STANDARD(MPI_T_ERR_INVALID_HANDLE, "invalid handle"),
    STANDARD(MPI_T_ERR_INVALID_NAME, "invalid name"),
    STANDARD(MPI_T_ERR_OUT_OF_HANDLES, "no handles left"),
    STANDARD(MPI_T_ERR_OUT_OF_SESSIONS, "no sessions left"),
    STANDARD(MPI_T_ERR_CVAR_SET_NOT_NOW, "the variable cannot be set now"),
    STANDARD(MPI_T_ERR_CVAR_SET_NEVER, "the variable can never be set"),
    STANDARD(MPI_T_ERR_PVAR_NO_WRITE, "the variable cannot be written"),
    STANDARD(MPI_T_ERR_PVAR_NO_STARTSTOP, "the variable cannot be started or stopped"),
    STANDARD(MPI_T_ERR_PVAR_NO_ATOMIC, "the variable cannot be read and reset at once"),
    STANDARD(MPI_ERR_LASTCODE, "the last predefined error code"),
};

enum { FIRST_ADDED = MPI_ERR_LASTCODE + 1, MOST_ADDED = 1 << 20 };

/* A class is its own class. */
struct added_code {
    int error_class;
    bool is_used;
    char *text;
};

FORK_SAFE_MUTEX(lock);
static struct added_code *added;
static int added_count, lowest_maybe_free;
static int last_class = MPI_ERR_LASTCODE;

static const struct standard_code *find_standard(int code)
{
    for (size_t i = 0; i < LENGTH_OF(standard_codes); i++)
        if (standard_codes[i].code == code)
            return &standard_codes[i];
    return NULL;
}

static struct added_code *find_added(int code)
{
    bool exists = code >= FIRST_ADDED && code - FIRST_ADDED < added_count &&
                  added[code - FIRST_ADDED].is_used;
    return exists ? &added[code - FIRST_ADDED] : NULL;
}

static bool is_added_class(int code)
{
    const struct added_code *entry = find_added(code);
    return entry && entry->error_class == code;
}

static int unlock_with(int error)
{
    pthread_mutex_unlock(&lock);
    return error;
}

bool error_code_class(int code, int *error_class)
{
    *error_class = code;
    if (find_standard(code))
        return true;
    pthread_mutex_lock(&lock);
    const struct added_code *entry = find_added(code);
    *error_class = entry ? entry->error_class : MPI_ERR_UNKNOWN;
    pthread_mutex_unlock(&lock);
    return entry != NULL;
}

const char *error_code_name(int code)
{
    const struct standard_code *standard = find_standard(code);
    return standard ? standard->name : NULL;
}

void error_code_text(int code, char text[MPI_MAX_ERROR_STRING])
{
    const struct standard_code *standard = find_standard(code);
    if (standard) {
        snprintf(text, MPI_MAX_ERROR_STRING, "%s: %s", standard->name, standard->text);
        return;
    }
    pthread_mutex_lock(&lock);
    const struct added_code *entry = find_added(code);
    snprintf(text, MPI_MAX_ERROR_STRING, "%s", entry && entry->text ? entry->text : "");
    pthread_mutex_unlock(&lock);
}

const int *error_code_last_class(void)
{
    return &last_class;
}

/* Takes the lowest free number, so that processes that make the same calls get the same ones. */
static int take_number(int *code)
{
    int position = lowest_maybe_free;
    while (position < added_count && added[position].is_used)
        position++;
    if (position == MOST_ADDED)
        return fail(MPI_ERR_OTHER, "%d error classes and codes exist already; remove some",
                    MOST_ADDED);
    if (position == added_count)
        added = memory_resize(added, ++added_count, sizeof *added);
    lowest_maybe_free = position + 1;
    *code = FIRST_ADDED + position;
    added[position] = (struct added_code){.error_class = *code, .is_used = true};
    return MPI_SUCCESS;
}

int error_code_add_class(int *error_class)
{
    pthread_mutex_lock(&lock);
    int error = take_number(error_class);
    if (!error && *error_class > last_class)
        last_class = *error_class;
    return unlock_with(error);
}

int error_code_add(int error_class, int *code)
{
    pthread_mutex_lock(&lock);
    if (!find_standard(error_class) && !is_added_class(error_class))
        return unlock_with(fail(MPI_ERR_ARG,
                                "errorclass is %d, which is not an error class; "
                                "pass a predefined one or one from MPI_Add_error_class",
                                error_class));
    int error = take_number(code);
    if (!error)
        added[*code - FIRST_ADDED].error_class = error_class;
    return unlock_with(error);
}

static int not_added(int code, const char *what)
{
    return fail(MPI_ERR_ARG, "%d is not an error %s that the program has added", code, what);
}

int error_code_set_text(int code, const char *text)
{
    if (strlen(text) >= MPI_MAX_ERROR_STRING)
        return fail(MPI_ERR_ARG, "string has %zu characters; the limit is %d", strlen(text),
                    MPI_MAX_ERROR_STRING - 1);
    pthread_mutex_lock(&lock);
    struct added_code *entry = find_added(code);
    if (!entry)
        return unlock_with(not_added(code, "class or code"));
    free(entry->text);
    entry->text = memory_copy_string(text);
    return unlock_with(MPI_SUCCESS);
}

int error_code_remove_text(int code)
{
    pthread_mutex_lock(&lock);
    struct added_code *entry = find_added(code);
    if (!entry)
        return unlock_with(not_added(code, "class or code"));
    if (!entry->text)
        return unlock_with(fail(MPI_ERR_ARG, "error code %d has no string to remove", code));
    free(entry->text);
    entry->text = NULL;
    return unlock_with(MPI_SUCCESS);
}

static int give_number_back(int code)
{
    if (added[code - FIRST_ADDED].text)
        return fail(MPI_ERR_ARG, "%d still has a string; call MPI_Remove_error_string first", code);
    added[code - FIRST_ADDED].is_used = false;
    lowest_maybe_free = min64(lowest_maybe_free, code - FIRST_ADDED);
    while (last_class >= FIRST_ADDED && !is_added_class(last_class))
        last_class--;
    return MPI_SUCCESS;
}

int error_code_remove(int code)
{
    pthread_mutex_lock(&lock);
    if (!find_added(code) || is_added_class(code))
        return unlock_with(not_added(code, "code"));
    return unlock_with(give_number_back(code));
}

int error_code_remove_class(int error_class)
{
    pthread_mutex_lock(&lock);
    if (!is_added_class(error_class))
        return unlock_with(not_added(error_class, "class"));
    for (int code = FIRST_ADDED; code < FIRST_ADDED + added_count; code++) {
        const struct added_code *entry = find_added(code);
        if (entry && code != error_class && entry->error_class == error_class)
            return unlock_with(fail(
                MPI_ERR_ARG, "class %d still has the code %d; call MPI_Remove_error_code first",
                error_class, code));
    }
    return unlock_with(give_number_back(error_class));
}
