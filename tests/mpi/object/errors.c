/* Error handlers on each kind of object, and the program's own classes and codes. */
/* ranks: 1 */
#include "check.h"

static const void *last_owner;
static int last_code;

static void note(const void *owner, int code)
{
    last_owner = owner;
    last_code = code;
}

static void on_comm(MPI_Comm *comm, int *code, ...)
{
    note(*comm, *code);
}

static void on_win(MPI_Win *win, int *code, ...)
{
    note(*win, *code);
}

static void on_file(MPI_File *file, int *code, ...)
{
    note(*file, *code);
}

static void forgive(MPI_File *file, int *code, ...)
{
    note(*file, *code);
    *code = MPI_SUCCESS;
}

static void on_session(MPI_Session *session, int *code, ...)
{
    note(*session, *code);
}

static void check_raised(const void *owner, int code)
{
    CHECK(last_owner == owner);
    CHECK_EQUAL(last_code, code);
    note(NULL, MPI_SUCCESS);
}

static void check_same_and_free(MPI_Errhandler *first, MPI_Errhandler *second)
{
    CHECK(*first == *second);
    MPI_Errhandler_free(first);
    MPI_Errhandler_free(second);
    CHECK(*first == MPI_ERRHANDLER_NULL);
}

static void on_communicators(void)
{
    MPI_Errhandler handler, seen;
    MPI_Comm child;
    int size;
    MPI_Comm_create_errhandler(on_comm, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &child);
    MPI_Comm_get_errhandler(child, &seen);

    /* With no object, errors go to MPI_COMM_WORLD until MPI_COMM_SELF is given a handler. */
    CHECK_ERROR(MPI_Group_size(MPI_GROUP_NULL, &size), MPI_ERR_GROUP);
    check_raised(MPI_COMM_WORLD, MPI_ERR_GROUP);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    CHECK_ERROR(MPI_Comm_size(MPI_COMM_NULL, &size), MPI_ERR_COMM);
    check_raised(MPI_COMM_SELF, MPI_ERR_COMM);

    MPI_Errhandler stale = handler;
    check_same_and_free(&handler, &seen);
    test_return_errors();
    CHECK(MPI_Errhandler_free(&stale) != MPI_SUCCESS && stale != MPI_ERRHANDLER_NULL);
    CHECK_ERROR(MPI_Comm_size(child, NULL), MPI_ERR_ARG);
    check_raised(child, MPI_ERR_ARG);
    CHECK_EQUAL(MPI_Comm_call_errhandler(child, MPI_ERR_TAG), MPI_SUCCESS);
    check_raised(child, MPI_ERR_TAG);
    MPI_Comm_free(&child);
}

static void on_windows(void)
{
    MPI_Errhandler handler, seen;
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &win);
    MPI_Win_create_errhandler(on_win, &handler);
    CHECK_ERROR(MPI_Comm_set_errhandler(MPI_COMM_SELF, handler), MPI_ERR_ARG);
    MPI_Win_set_errhandler(win, handler);
    MPI_Win_get_errhandler(win, &seen);
    check_same_and_free(&handler, &seen);
    MPI_Win_call_errhandler(win, MPI_ERR_DISP);
    check_raised(win, MPI_ERR_DISP);
    MPI_Win_free(&win);
}

static void on_files(void)
{
    MPI_Errhandler handler, seen;
    MPI_File file;
    MPI_File_get_errhandler(MPI_FILE_NULL, &seen);
    CHECK(seen == MPI_ERRORS_RETURN);
    MPI_File_create_errhandler(on_file, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    MPI_File_open(MPI_COMM_SELF, "missing", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    check_raised(MPI_FILE_NULL, MPI_ERR_NO_SUCH_FILE);
    MPI_File_open(MPI_COMM_SELF, "new", MPI_MODE_RDWR | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    MPI_File_get_errhandler(file, &seen);
    check_same_and_free(&handler, &seen);
    MPI_File_call_errhandler(file, MPI_ERR_IO);
    check_raised(file, MPI_ERR_IO);

    MPI_File_create_errhandler(forgive, &handler);
    MPI_File_set_errhandler(file, handler);
    MPI_Errhandler_free(&handler);
    CHECK_EQUAL(MPI_File_get_amode(file, NULL), MPI_SUCCESS);
    check_raised(file, MPI_ERR_ARG);
    MPI_File_close(&file);
}

static void on_sessions(void)
{
    MPI_Errhandler handler, seen;
    MPI_Session session;
    MPI_Session_create_errhandler(on_session, &handler);
    MPI_Session_init(MPI_INFO_NULL, handler, NULL);
    check_raised(MPI_SESSION_NULL, MPI_ERR_ARG);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Session_set_errhandler(session, handler);
    MPI_Session_get_errhandler(session, &seen);
    check_same_and_free(&handler, &seen);
    MPI_Session_call_errhandler(session, MPI_ERR_OTHER);
    check_raised(session, MPI_ERR_OTHER);
    MPI_Session_finalize(&session);
}

static const char *string_of(int code)
{
    static char string[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, string, &length);
    CHECK_EQUAL(length, strlen(string));
    return string;
}

static void standard_codes(void)
{
#ifdef MPI_ABI_VERSION
    const int last = MPI_ERR_ABI;
#else
    const int last = MPI_ERR_WIN; /* other ABIs have gaps after it */
#endif
    for (int code = MPI_SUCCESS; code <= last; code++)
        CHECK(error_class_of(code) == code && !strncmp(string_of(code), "MPI_", 4));
    CHECK(strstr(string_of(MPI_Comm_rank(MPI_COMM_SELF, NULL)), "rank is a null pointer"));
    int error_class;
    CHECK_ERROR(MPI_Error_class(-1, &error_class), MPI_ERR_ARG);
}

static void added_codes(void)
{
    int error_class, code, *last, found;
    MPI_Add_error_class(&error_class);
    MPI_Add_error_code(error_class, &code);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
    CHECK(error_class > MPI_ERR_LASTCODE && *last == error_class);
    CHECK(code != error_class && error_class_of(code) == error_class && !*string_of(code));
    MPI_Add_error_string(code, "first");
    MPI_Add_error_string(code, "the mesh is torn");
    CHECK(!strcmp(string_of(code), "the mesh is torn"));
    CHECK_ERROR(MPI_Add_error_string(MPI_ERR_TAG, "mine"), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Add_error_code(code, &found), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Remove_error_code(code), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Remove_error_string(code), MPI_SUCCESS);
    CHECK_ERROR(MPI_Remove_error_class(error_class), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Remove_error_code(code), MPI_SUCCESS);
    CHECK_ERROR(MPI_Remove_error_class(error_class), MPI_SUCCESS);
    CHECK_ERROR(MPI_Error_class(code, &found), MPI_ERR_ARG);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
    CHECK_EQUAL(*last, MPI_ERR_LASTCODE);
}

/* The numbers of removed codes are given out again, lowest first. */
static void reused_codes(void)
{
    int codes[3], again;
    for (int i = 0; i < LENGTH_OF(codes); i++)
        MPI_Add_error_code(MPI_ERR_OTHER, &codes[i]);
    MPI_Remove_error_code(codes[0]);
    MPI_Remove_error_code(codes[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Add_error_code(MPI_ERR_OTHER, &again);
        CHECK_EQUAL(again, codes[i]);
    }
}

int main(void)
{
    test_start();
    on_communicators();
    on_windows();
    on_files();
    on_sessions();
    standard_codes();
    added_codes();
    reused_codes();
    return test_finish();
}
