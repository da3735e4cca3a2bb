/* Info objects, which work before MPI_Init and after MPI_Finalize too. */
/* ranks: 0 3 */
#include "info_check.h"

static bool has_keys(MPI_Info info, const char *wanted)
{
    char keys[64] = "";
    int count;
    MPI_Info_get_nkeys(info, &count);
    for (int n = 0; n < count; n++) {
        char key[MPI_MAX_INFO_KEY];
        MPI_Info_get_nthkey(info, n, key);
        keys[n] = key[0];
    }
    return !strcmp(keys, wanted);
}

static void keys_and_values(void)
{
    MPI_Info info = info_with("c", "old"), copy;
    MPI_Info_set(info, "a", "");
    MPI_Info_set(info, "b", "2");
    MPI_Info_set(info, "c", "hearth");
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(info, "a");
    CHECK(has_keys(info, "cb") && has_keys(copy, "cab") && info_has(copy, "a", ""));

    char value[8] = "xxxxxxx";
    int length = 0, found;
    MPI_Info_get_string(info, "c", &length, NULL, &found);
    CHECK(found && length == 7);
    length = 3;
    MPI_Info_get_string(info, "c", &length, value, &found);
    CHECK(length == 7 && !memcmp(value, "he\0x", 4));
    MPI_Info_get(info, "c", 3, value, &found);
    CHECK(!memcmp(value, "hea\0x", 5));
    MPI_Info_get_valuelen(info, "c", &length, &found);
    CHECK_EQUAL(length, 6);
    MPI_Info_get_string(info, "a", &length, value, &found);
    CHECK(!found && length == 6);
    MPI_Info_free(&info);
    MPI_Info_free(&copy);
    CHECK(info == MPI_INFO_NULL);
}

static void environment(const char *program)
{
    MPI_Info info;
    MPI_Info_create_env(3, (char *[]){"solver", "-n", "4", NULL}, &info);
    CHECK(info_has(info, "command", "solver") && info_has(info, "argv", "-n 4"));
    MPI_Info_free(&info);
    char size[16];
    snprintf(size, sizeof size, "%d", world_size);
    CHECK(info_has(MPI_INFO_ENV, "command", program));
    CHECK(info_has(MPI_INFO_ENV, "maxprocs", size));
    CHECK(info_has(MPI_INFO_ENV, "thread_level", "MPI_THREAD_SINGLE"));
}

static void bad_arguments(void)
{
    char text[MPI_MAX_INFO_VAL + 2] = "";
    memset(text, 'x', sizeof text - 1);
    MPI_Info info = info_with("a", "1"), predefined = MPI_INFO_ENV;
    CHECK_ERROR(MPI_Info_set(info, "", "1"), MPI_ERR_INFO_KEY);
    CHECK_ERROR(MPI_Info_set(info, text, "1"), MPI_ERR_INFO_KEY);
    CHECK_ERROR(MPI_Info_set(info, "a", text), MPI_ERR_INFO_VALUE);
    CHECK_ERROR(MPI_Info_delete(info, "b"), MPI_ERR_INFO_NOKEY);
    CHECK_ERROR(MPI_Info_get_nthkey(info, 1, text), MPI_ERR_ARG);
    CHECK_ERROR(MPI_Info_free(&predefined), MPI_ERR_INFO);
    MPI_Info_free(&info);
}

int main(int argc, char **argv)
{
    (void)argc;
    keys_and_values();
    test_start();
    test_return_errors();
    environment(argv[0]);
    bad_arguments();
    test_finish();
    keys_and_values();
    return 0;
}
