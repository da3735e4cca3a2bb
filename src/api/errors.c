/* Error handlers, classes and codes. */
#include "api/call.h"
#include "object/comm.h"
#include "object/errhandler.h"
#include "object/error_code.h"

#include <stdio.h>
#include <string.h>

static int invoke_handler(void (*function)(void), enum object_kind kind, struct object *owner,
                          int code)
{
    switch (kind) {
    case OBJECT_COMM:
        ((MPI_Comm_errhandler_function *)function)(&(MPI_Comm){handle_or(owner, MPI_COMM_NULL)},
                                                   &code);
        break;
    case OBJECT_WIN:
        ((MPI_Win_errhandler_function *)function)(&(MPI_Win){handle_or(owner, MPI_WIN_NULL)},
                                                  &code);
        break;
    case OBJECT_FILE:
        ((MPI_File_errhandler_function *)function)(&(MPI_File){handle_or(owner, MPI_FILE_NULL)},
                                                   &code);
        break;
    default:
        ((MPI_Session_errhandler_function *)function)(
            &(MPI_Session){handle_or(owner, MPI_SESSION_NULL)}, &code);
    }
    return code;
}

static int create_handler(enum object_kind kind, void (*function)(void),
                          struct errhandler **errhandler)
{
    if (!function)
        return call_null_pointer("the handler function");
    *errhandler = errhandler_create(kind, function, invoke_handler);
    return MPI_SUCCESS;
}

/* `owner` is a communicator, window, file or session; NULL is MPI_FILE_NULL. */
static struct object *holder(void *owner)
{
    return owner ? owner : &errhandler_null_file;
}

static int set_handler(void *owner, enum object_kind kind, struct errhandler *errhandler)
{
    TRY(errhandler_check_kind(errhandler, kind));
    errhandler_choose(holder(owner), errhandler);
    return MPI_SUCCESS;
}

static int get_handler(void *owner, struct errhandler **errhandler)
{
    *errhandler = errhandler_of(holder(owner));
    return MPI_SUCCESS;
}

static int call_handler(void *owner, enum object_kind kind, int code)
{
    errhandler_raise(owner, kind, this_thread.call, fail(code, "%s", ""));
    return MPI_SUCCESS;
}

static int api_comm_create_errhandler(MPI_Comm_errhandler_function *function,
                                      struct errhandler **errhandler)
{
    return create_handler(OBJECT_COMM, (void (*)(void))function, errhandler);
}

static int api_comm_set_errhandler(struct comm *comm, struct errhandler *errhandler)
{
    return set_handler(comm, OBJECT_COMM, errhandler);
}

static int api_comm_get_errhandler(struct comm *comm, struct errhandler **errhandler)
{
    return get_handler(comm, errhandler);
}

static int api_comm_call_errhandler(struct comm *comm, int errorcode)
{
    return call_handler(comm, OBJECT_COMM, errorcode);
}

static int api_win_create_errhandler(MPI_Win_errhandler_function *function,
                                     struct errhandler **errhandler)
{
    return create_handler(OBJECT_WIN, (void (*)(void))function, errhandler);
}

static int api_win_set_errhandler(struct win *win, struct errhandler *errhandler)
{
    return set_handler(win, OBJECT_WIN, errhandler);
}

static int api_win_get_errhandler(struct win *win, struct errhandler **errhandler)
{
    return get_handler(win, errhandler);
}

static int api_win_call_errhandler(struct win *win, int errorcode)
{
    return call_handler(win, OBJECT_WIN, errorcode);
}

static int api_file_create_errhandler(MPI_File_errhandler_function *function,
                                      struct errhandler **errhandler)
{
    return create_handler(OBJECT_FILE, (void (*)(void))function, errhandler);
}

static int api_file_set_errhandler(struct file *file, struct errhandler *errhandler)
{
    return set_handler(file, OBJECT_FILE, errhandler);
}

static int api_file_get_errhandler(struct file *file, struct errhandler **errhandler)
{
    return get_handler(file, errhandler);
}

static int api_file_call_errhandler(struct file *file, int errorcode)
{
    return call_handler(file, OBJECT_FILE, errorcode);
}

static int api_session_create_errhandler(MPI_Session_errhandler_function *function,
                                         struct errhandler **errhandler)
{
    return create_handler(OBJECT_SESSION, (void (*)(void))function, errhandler);
}

static int api_session_set_errhandler(struct session *session, struct errhandler *errhandler)
{
    return set_handler(session, OBJECT_SESSION, errhandler);
}

static int api_session_get_errhandler(struct session *session, struct errhandler **errhandler)
{
    return get_handler(session, errhandler);
}

static int api_session_call_errhandler(struct session *session, int errorcode)
{
    return call_handler(session, OBJECT_SESSION, errorcode);
}

static int api_errhandler_free(struct errhandler **errhandler)
{
    TRY(errhandler_free(*errhandler));
    *errhandler = NULL;
    return MPI_SUCCESS;
}

static int api_error_class(int errorcode, int *errorclass)
{
    if (!error_code_class(errorcode, errorclass))
        return fail(MPI_ERR_ARG, "errorcode is %d, which is not an error code", errorcode);
    return MPI_SUCCESS;
}

/* If the code is that of this thread's last failure, the text tells the cause too. */
static int api_error_string(int errorcode, char *string, int *resultlen)
{
    int error_class;
    TRY(api_error_class(errorcode, &error_class));
    error_code_text(errorcode, string);
    size_t length = strlen(string);
    const char *detail = error_detail(errorcode);
    if (*detail && error_code_name(errorcode))
        snprintf(string + length, MPI_MAX_ERROR_STRING - length, ": %s", detail);
    *resultlen = (int)strlen(string);
    return MPI_SUCCESS;
}

static int api_add_error_class(int *errorclass)
{
    return error_code_add_class(errorclass);
}

static int api_add_error_code(int errorclass, int *errorcode)
{
    return error_code_add(errorclass, errorcode);
}

static int api_add_error_string(int errorcode, const char *string)
{
    return error_code_set_text(errorcode, string);
}

static int api_remove_error_class(int errorclass)
{
    return error_code_remove_class(errorclass);
}

static int api_remove_error_code(int errorcode)
{
    return error_code_remove(errorcode);
}

static int api_remove_error_string(int errorcode)
{
    return error_code_remove_text(errorcode);
}

#include "entries/errors.inc"
