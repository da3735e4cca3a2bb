/* Attributes of communicators, datatypes and windows. Values are letters, and callbacks log them.
 */
/* ranks: 2 */
#include "check.h"

static char letters[] = "abcdefgh", deleted[32];
static int callback_result = MPI_SUCCESS;

static int note_deletion(void *value, void *state)
{
    CHECK(state == letters);
    if (callback_result == MPI_SUCCESS)
        deleted[strlen(deleted)] = *(char *)value;
    return callback_result;
}

static void check_deleted(const char *wanted)
{
    CHECK(!strcmp(deleted, wanted));
    memset(deleted, 0, sizeof deleted);
}

static int copy_as_next_letter(MPI_Comm comm, int keyval, void *state, void *value, void *copy,
                               int *flag)
{
    void *seen;
    MPI_Comm_get_attr(comm, keyval, &seen, flag);
    CHECK(*flag && seen == value && state == letters);
    *(char **)copy = (char *)value + 1;
    return callback_result;
}

static int delete_from_comm(MPI_Comm comm, int keyval, void *value, void *state)
{
    int size;
    CHECK(MPI_Comm_size(comm, &size) == MPI_SUCCESS && keyval != MPI_KEYVAL_INVALID);
    return note_deletion(value, state);
}

static int delete_from_type(MPI_Datatype type, int keyval, void *value, void *state)
{
    CHECK(type != MPI_DATATYPE_NULL && keyval != MPI_KEYVAL_INVALID);
    return note_deletion(value, state);
}

static int delete_from_win(MPI_Win win, int keyval, void *value, void *state)
{
    CHECK(win != MPI_WIN_NULL && keyval != MPI_KEYVAL_INVALID);
    return note_deletion(value, state);
}

static char letter_on(MPI_Comm comm, int keyval)
{
    char *value;
    int found;
    MPI_Comm_get_attr(comm, keyval, &value, &found);
    return found ? *value : '-';
}

static void copying_and_deleting(void)
{
    int copied, shared, dropped;
    MPI_Comm_create_keyval(copy_as_next_letter, delete_from_comm, &copied, letters);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, delete_from_comm, &shared, letters);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, delete_from_comm, &dropped, letters);
    MPI_Comm comm, copy;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_attr(comm, shared, &letters[7]);
    MPI_Comm_set_attr(comm, copied, &letters[0]);
    MPI_Comm_set_attr(comm, dropped, &letters[2]);
    MPI_Comm_set_attr(comm, shared, &letters[4]);
    check_deleted("h");

    MPI_Comm_dup(comm, &copy);
    CHECK(letter_on(copy, copied) == 'b' && letter_on(copy, shared) == 'e' &&
          letter_on(copy, dropped) == '-');
    MPI_Comm_free(&copy);
    check_deleted("eb");

    callback_result = MPI_ERR_QUOTA;
    MPI_Request request;
    CHECK_ERROR(MPI_Comm_dup(comm, &copy), MPI_ERR_QUOTA);
    CHECK_ERROR(MPI_Comm_idup(comm, &copy, &request), MPI_ERR_QUOTA);
    CHECK(copy == MPI_COMM_NULL && request == MPI_REQUEST_NULL);
    callback_result = -5;
    CHECK_ERROR(MPI_Comm_free(&comm), MPI_ERR_OTHER);
    CHECK_EQUAL(letter_on(comm, shared), 'e');
    callback_result = MPI_SUCCESS;

    MPI_Comm_delete_attr(comm, dropped);
    check_deleted("c");
    int stale = copied;
    MPI_Comm_free_keyval(&copied);
    CHECK_EQUAL(copied, MPI_KEYVAL_INVALID);
    /* While an attribute still has it, it may be freed again, as delete callbacks do. */
    CHECK_ERROR(MPI_Comm_free_keyval(&(int){stale}), MPI_SUCCESS);
    MPI_Comm_free(&comm);
    check_deleted("ea");
    CHECK_ERROR(MPI_Comm_set_attr(MPI_COMM_WORLD, stale, letters), MPI_ERR_KEYVAL);
    MPI_Comm_free_keyval(&shared);
    MPI_Comm_free_keyval(&dropped);
}

static void on_datatypes(void)
{
    int keyval, found;
    char *value;
    MPI_Datatype copy;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, delete_from_type, &keyval, letters);
    CHECK_ERROR(MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, letters), MPI_ERR_KEYVAL);
    MPI_Type_set_attr(MPI_INT, keyval, &letters[3]);
    MPI_Type_dup(MPI_INT, &copy);
    MPI_Type_get_attr(copy, keyval, &value, &found);
    CHECK(found && *value == 'd');
    MPI_Type_free(&copy);
    MPI_Type_delete_attr(MPI_INT, keyval);
    check_deleted("dd");
    MPI_Type_free_keyval(&keyval);
}

static void on_windows(void)
{
    int keyval, found, memory[4];
    void *value;
    MPI_Win win;
    MPI_Win_create(memory, sizeof memory, sizeof *memory, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_get_attr(win, MPI_WIN_BASE, &value, &found);
    CHECK(found && value == memory);
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, delete_from_win, &keyval, letters);
    MPI_Win_set_attr(win, keyval, &letters[0]);
    MPI_Win_delete_attr(win, keyval);
    MPI_Win_get_attr(win, keyval, &value, &found);
    CHECK(!found);
    MPI_Win_set_attr(win, keyval, &letters[1]);
    MPI_Win_free_keyval(&keyval);
    MPI_Win_free(&win);
    check_deleted("ab");
}

static int predefined(int keyval)
{
    int *value, found;
    MPI_Attr_get(MPI_COMM_WORLD, keyval, &value, &found);
    CHECK(found);
    return *value;
}

static void predefined_attributes(void)
{
    CHECK_EQUAL(predefined(MPI_TAG_UB), INT32_MAX);
    CHECK_EQUAL(predefined(MPI_IO), MPI_ANY_SOURCE);
    CHECK_EQUAL(predefined(MPI_HOST), MPI_PROC_NULL);
    CHECK_EQUAL(predefined(MPI_WTIME_IS_GLOBAL), 1);
    CHECK_EQUAL(predefined(MPI_APPNUM), 0);
    CHECK_EQUAL(predefined(MPI_LASTUSEDCODE), MPI_ERR_LASTCODE);
    CHECK(predefined(MPI_UNIVERSE_SIZE) >= world_size);
    CHECK_ERROR(MPI_Attr_put(MPI_COMM_WORLD, MPI_TAG_UB, letters), MPI_ERR_KEYVAL);
    CHECK_ERROR(MPI_Attr_delete(MPI_COMM_WORLD, MPI_TAG_UB), MPI_ERR_KEYVAL);
}

int main(void)
{
    test_start();
    test_return_errors();
    copying_and_deleting();
    on_datatypes();
    on_windows();
    predefined_attributes();

    int keyval;
    MPI_Keyval_create(MPI_NULL_COPY_FN, delete_from_comm, &keyval, letters);
    MPI_Attr_put(MPI_COMM_SELF, keyval, &letters[0]);
    MPI_Attr_put(MPI_COMM_WORLD, keyval, &letters[1]);
    MPI_Keyval_free(&keyval);
    test_finish();
    check_deleted("ab");
    return 0;
}
