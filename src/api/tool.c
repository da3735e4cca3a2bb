/* Opening the tool interface, its categories, and MPI_Pcontrol. */
#include "api/tool.h"

#include "base/settings.h"

/* The standard gives only these two levels a meaning that suits --profile and --trace. */
static int api_pcontrol(int level)
{
    if (level == 0 || level == 1)
        profile_set_paused(level == 0);
    return MPI_SUCCESS;
}

static int api_t_init_thread(int required, int *provided)
{
    if (!provided || (required != MPI_THREAD_SINGLE && required != MPI_THREAD_FUNNELED &&
                      required != MPI_THREAD_SERIALIZED && required != MPI_THREAD_MULTIPLE))
        return MPI_T_ERR_INVALID;
    *provided = required;
    return tool_open();
}

static int api_t_finalize(void)
{
    return tool_close();
}

/* Lists the first `room` items of a category, and returns how many it has. */
static int list_items(const struct tool_item *items, int count, int category, int room,
                      int indices[])
{
    int found = 0;
    for (int i = 0; i < count; i++)
        if ((int)items[i].category == category && found++ < room)
            indices[found - 1] = i;
    return found;
}

static int count_settings(int category)
{
    return category == CATEGORY_SETTINGS ? setting_count : 0;
}

static int check_listing(int category, int room, const int indices[])
{
    TRY(tool_check_index(category, CATEGORIES));
    return room < 0 || (room > 0 && !indices) ? MPI_T_ERR_INVALID : MPI_SUCCESS;
}

static int api_t_category_get_num(int *num_cat)
{
    return tool_answer(num_cat, CATEGORIES);
}

/* The catalogue is complete from the start. */
static int api_t_category_changed(int *update_number)
{
    return tool_answer(update_number, 0);
}

static int api_t_category_get_index(const char *name, int *cat_index)
{
    return tool_find(tool_categories, CATEGORIES, name, cat_index);
}

static int api_t_category_get_info(int cat_index, char *name, int *name_len, char *desc,
                                   int *desc_len, int *num_cvars, int *num_pvars,
                                   int *num_categories)
{
    TRY(tool_check_index(cat_index, CATEGORIES));
    tool_tell_string(name, name_len, tool_categories[cat_index].name);
    tool_tell_string(desc, desc_len, tool_categories[cat_index].description);
    TOOL_TELL(num_cvars, count_settings(cat_index));
    TOOL_TELL(num_pvars, list_items(tool_counters, STATISTICS, cat_index, 0, NULL));
    TOOL_TELL(num_categories, list_items(tool_categories, CATEGORIES, cat_index, 0, NULL));
    return MPI_SUCCESS;
}

static int api_t_category_get_num_events(int cat_index, int *num_events)
{
    TRY(tool_check_index(cat_index, CATEGORIES));
    return tool_answer(num_events, list_items(tool_events, EVENT_KINDS, cat_index, 0, NULL));
}

static int api_t_category_get_cvars(int cat_index, int len, int indices[])
{
    TRY(check_listing(cat_index, len, indices));
    for (int i = 0; i < len && i < count_settings(cat_index); i++)
        indices[i] = i;
    return MPI_SUCCESS;
}

static int api_t_category_get_pvars(int cat_index, int len, int indices[])
{
    TRY(check_listing(cat_index, len, indices));
    list_items(tool_counters, STATISTICS, cat_index, len, indices);
    return MPI_SUCCESS;
}

static int api_t_category_get_events(int cat_index, int len, int indices[])
{
    TRY(check_listing(cat_index, len, indices));
    list_items(tool_events, EVENT_KINDS, cat_index, len, indices);
    return MPI_SUCCESS;
}

static int api_t_category_get_categories(int cat_index, int len, int indices[])
{
    TRY(check_listing(cat_index, len, indices));
    list_items(tool_categories, CATEGORIES, cat_index, len, indices);
    return MPI_SUCCESS;
}

#include "entries/tool.inc"
