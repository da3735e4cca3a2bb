/* Control variables, enumerations and categories. */
/* ranks: 0 2 */
#include "tool_check.h"

static int index_of(const char *name)
{
    int index;
    OK(MPI_T_cvar_get_index(name, &index));
    return index;
}

static MPI_T_cvar_handle handle_of(const char *name)
{
    MPI_T_cvar_handle handle;
    int count;
    OK(MPI_T_cvar_handle_alloc(index_of(name), NULL, &handle, &count));
    return handle;
}

static int scope_of(const char *name)
{
    int scope;
    OK(MPI_T_cvar_get_info(index_of(name), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, &scope));
    return scope;
}

static void test_choice(void)
{
    char name[12];
    int length = sizeof name, description_length = 0, count, value;
    MPI_Datatype type;
    MPI_T_enum choices;
    OK(MPI_T_cvar_get_info(index_of("HEARTH_LARGE_PATH"), name, &length, NULL, &type, &choices,
                           NULL, &description_length, NULL, NULL));
    CHECK(strcmp(name, "HEARTH_LARG") == 0 && length == 12 && description_length > 20 &&
          type == MPI_INT);
    OK(MPI_T_enum_get_info(choices, &count, NULL, &length));
    CHECK(count == 4 && length == sizeof "HEARTH_LARGE_PATH");
    length = sizeof name;
    OK(MPI_T_enum_get_item(choices, 3, &value, name, &length));
    CHECK(strcmp(name, "pipeline") == 0 && length == 9);
    CHECK_EQUAL(MPI_T_enum_get_item(choices, 4, &value, name, &length), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQUAL(MPI_T_enum_get_info(MPI_T_ENUM_NULL, &count, NULL, NULL), MPI_T_ERR_INVALID_HANDLE);

    MPI_T_cvar_handle handle = handle_of("HEARTH_LARGE_PATH");
    OK(MPI_T_cvar_write(handle, &value));
    CHECK_EQUAL(MPI_T_cvar_write(handle, &count), MPI_T_ERR_INVALID);
    OK(MPI_T_cvar_read(handle, &count));
    CHECK_EQUAL(count, value);
    OK(MPI_T_cvar_handle_free(&handle));
    CHECK_EQUAL(MPI_T_cvar_read(handle, &count), MPI_T_ERR_INVALID_HANDLE);
}

static void test_text(void)
{
    char text[4096];
    MPI_T_cvar_handle handle = handle_of("HEARTH_CC");
    OK(MPI_T_cvar_write(handle, "some-cc"));
    OK(MPI_T_cvar_read(handle, text));
    CHECK(strcmp(text, "some-cc") == 0);
    OK(MPI_T_cvar_write(handle, ""));
    OK(MPI_T_cvar_read(handle, text));
    CHECK(text[0] == '\0');
    CHECK_EQUAL(MPI_T_cvar_write(handle, memset(text, 'x', sizeof text)), MPI_T_ERR_INVALID);
}

/* Adds up what a category and those in it hold. */
static void count_members(int category, int totals[4])
{
    char name[40];
    int length = sizeof name, counts[4], index, indices[256];
    OK(MPI_T_category_get_info(category, name, &length, NULL, NULL, &counts[0], &counts[1],
                               &counts[2]));
    OK(MPI_T_category_get_num_events(category, &counts[3]));
    OK(MPI_T_category_get_index(name, &index));
    CHECK_EQUAL(index, category);
    int (*const list[])(int, int, int[]) = {MPI_T_category_get_cvars, MPI_T_category_get_pvars,
                                            MPI_T_category_get_categories,
                                            MPI_T_category_get_events};
    for (int kind = 0; kind < 4; kind++) {
        memset(indices, -1, sizeof indices);
        OK(list[kind](category, 1, indices));
        CHECK(indices[1] == -1 && (indices[0] >= 0) == (counts[kind] > 0));
        OK(list[kind](category, LENGTH_OF(indices), indices));
        CHECK_EQUAL(indices[counts[kind]], -1);
        totals[kind] += counts[kind];
        for (int i = 0; kind == 2 && i < counts[kind]; i++)
            count_members(indices[i], totals);
    }
}

static void test_categories_hold_everything_once(void)
{
    int root, totals[4] = {0}, wanted[4], stamps[2];
    OK(MPI_T_category_changed(&stamps[0]));
    OK(MPI_T_category_get_index("hearth", &root));
    count_members(root, totals);
    OK(MPI_T_cvar_get_num(&wanted[0]));
    OK(MPI_T_pvar_get_num(&wanted[1]));
    OK(MPI_T_category_get_num(&wanted[2]));
    OK(MPI_T_event_get_num(&wanted[3]));
    totals[2]++;
    CHECK(memcmp(totals, wanted, sizeof totals) == 0);
    OK(MPI_T_category_changed(&stamps[1]));
    CHECK_EQUAL(stamps[0], stamps[1]);
    CHECK_EQUAL(MPI_T_category_get_num_events(wanted[2], &root), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQUAL(MPI_T_category_get_index("none", &root), MPI_T_ERR_INVALID_NAME);
}

int main(void)
{
    int count;
    MPI_Count limit;
    CHECK_EQUAL(MPI_T_cvar_get_num(&count), MPI_T_ERR_NOT_INITIALIZED);
    setenv("HEARTH_EAGER_LIMIT", "2K", true);
    tool_start();
    test_choice();
    test_text();
    test_categories_hold_everything_once();

    /* A value written before MPI_Init wins over the environment's, and is then fixed. */
    MPI_T_cvar_handle handle = handle_of("HEARTH_EAGER_LIMIT");
    OK(MPI_T_cvar_read(handle, &limit));
    CHECK(limit == 2048 && scope_of("HEARTH_EAGER_LIMIT") == MPI_T_SCOPE_ALL_EQ);
    CHECK_EQUAL(MPI_T_cvar_write(handle, &(MPI_Count){-1}), MPI_T_ERR_INVALID);
    OK(MPI_T_cvar_write(handle, &(MPI_Count){1000}));
    test_start();
    CHECK_EQUAL(MPI_T_cvar_write(handle, &limit), MPI_T_ERR_CVAR_SET_NEVER);
    OK(MPI_T_cvar_read(handle, &limit));
    CHECK_EQUAL(limit, 1000);

    tool_start();
    OK(MPI_T_finalize());
    OK(MPI_T_finalize());
    CHECK_EQUAL(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
    tool_start();
    CHECK_EQUAL(scope_of("HEARTH_EAGER_LIMIT"), MPI_T_SCOPE_READONLY);
    test_finish();
    OK(MPI_T_finalize());
    return 0;
}
