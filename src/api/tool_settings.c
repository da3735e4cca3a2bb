/* Control variables, which are the settings, and the enumerations of their choices.
 * The handle of either is the setting's position in the table, plus 1. */
#include "api/tool.h"
#include "base/fork.h"
#include "base/settings.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { CVAR_TEXT_BYTES = 4096, WORD_BYTES = 80 };

FORK_SAFE_MUTEX(value_lock);

static void *handle_at(int index)
{
    return (void *)((uintptr_t)index + 1);
}

static int find_setting(const void *handle, const struct setting **setting)
{
    TRY(tool_check_open());
    uintptr_t index = (uintptr_t)handle - 1;
    if (index >= (uintptr_t)setting_count)
        return MPI_T_ERR_INVALID_HANDLE;
    *setting = &setting_table[index];
    return MPI_SUCCESS;
}

static int find_enumeration(MPI_T_enum handle, const struct setting **setting)
{
    TRY(find_setting(handle, setting));
    return (*setting)->choices ? MPI_SUCCESS : MPI_T_ERR_INVALID_HANDLE;
}

static int count_choices(const struct setting *setting)
{
    int count = 1;
    for (const char *letter = setting->choices; *letter; letter++)
        count += *letter == '|';
    return count;
}

static int api_t_enum_get_info(MPI_T_enum enumtype, int *num, char *name, int *name_len)
{
    const struct setting *setting;
    TRY(find_enumeration(enumtype, &setting));
    TOOL_TELL(num, count_choices(setting));
    tool_tell_string(name, name_len, setting->name);
    return MPI_SUCCESS;
}

static int api_t_enum_get_item(MPI_T_enum enumtype, int index, int *value, char *name,
                               int *name_len)
{
    const struct setting *setting;
    TRY(find_enumeration(enumtype, &setting));
    TRY(tool_check_index(index, count_choices(setting)));
    char word[WORD_BYTES];
    setting_format(setting, index, word, sizeof word);
    TOOL_TELL(value, index);
    tool_tell_string(name, name_len, word);
    return MPI_SUCCESS;
}

static int api_t_cvar_get_num(int *num_cvar)
{
    return tool_answer(num_cvar, setting_count);
}

static int api_t_cvar_get_index(const char *name, int *cvar_index)
{
    TRY(tool_check_open());
    if (!name)
        return MPI_T_ERR_INVALID;
    for (int i = 0; i < setting_count; i++)
        if (strcmp(setting_table[i].name, name) == 0)
            return tool_answer(cvar_index, i);
    return MPI_T_ERR_INVALID_NAME;
}

static MPI_Datatype datatype_of(const struct setting *setting)
{
    if (setting->kind == SETTING_IS_TEXT)
        return MPI_CHAR;
    return setting->choices ? MPI_INT : MPI_COUNT;
}

static int api_t_cvar_get_info(int cvar_index, char *name, int *name_len, int *verbosity,
                               MPI_Datatype *datatype, MPI_T_enum *enumtype, char *desc,
                               int *desc_len, int *bind, int *scope)
{
    TRY(tool_check_index(cvar_index, setting_count));
    const struct setting *setting = &setting_table[cvar_index];
    tool_tell_string(name, name_len, setting->name);
    tool_tell_string(desc, desc_len, setting->help);
    TOOL_TELL(verbosity, MPI_T_VERBOSITY_USER_BASIC);
    TOOL_TELL(datatype, datatype_of(setting));
    TOOL_TELL(enumtype, setting->choices ? handle_at(cvar_index) : MPI_T_ENUM_NULL);
    TOOL_TELL(bind, MPI_T_BIND_NO_OBJECT);
    TOOL_TELL(scope, tool_came_early() ? MPI_T_SCOPE_ALL_EQ : MPI_T_SCOPE_READONLY);
    return MPI_SUCCESS;
}

static int api_t_cvar_handle_alloc(int cvar_index, void *obj_handle, MPI_T_cvar_handle *handle,
                                   int *count)
{
    (void)obj_handle;
    TRY(tool_check_index(cvar_index, setting_count));
    if (!handle)
        return MPI_T_ERR_INVALID;
    *handle = handle_at(cvar_index);
    TOOL_TELL(count, setting_table[cvar_index].kind == SETTING_IS_TEXT ? CVAR_TEXT_BYTES : 1);
    return MPI_SUCCESS;
}

static int api_t_cvar_handle_free(MPI_T_cvar_handle *handle)
{
    const struct setting *setting;
    TRY(find_setting(handle ? *handle : NULL, &setting));
    *handle = MPI_T_CVAR_HANDLE_NULL;
    return MPI_SUCCESS;
}

static void read_value(const struct setting *setting, void *buf)
{
    if (setting->kind == SETTING_IS_TEXT) {
        const char *text = *(const char **)setting->value;
        tool_tell_string(buf, &(int){CVAR_TEXT_BYTES}, text ? text : "");
    } else if (setting->choices) {
        *(int *)buf = (int)*(int64_t *)setting->value;
    } else {
        *(MPI_Count *)buf = *(int64_t *)setting->value;
    }
}

static int api_t_cvar_read(MPI_T_cvar_handle handle, void *buf)
{
    const struct setting *setting;
    TRY(find_setting(handle, &setting));
    if (!buf)
        return MPI_T_ERR_INVALID;
    pthread_mutex_lock(&value_lock);
    read_value(setting, buf);
    pthread_mutex_unlock(&value_lock);
    return MPI_SUCCESS;
}

/* The value as a user would type it, or NULL if it cannot be one. */
static const char *spell_value(const struct setting *setting, const void *buf,
                               char word[WORD_BYTES])
{
    if (setting->kind == SETTING_IS_TEXT)
        return strnlen(buf, CVAR_TEXT_BYTES) < CVAR_TEXT_BYTES ? buf : NULL;
    int64_t value = setting->choices ? *(const int *)buf : *(const MPI_Count *)buf;
    if (setting->choices && (value < 0 || value >= count_choices(setting)))
        return NULL;
    setting_format(setting, value, word, WORD_BYTES);
    return word;
}

static int write_value(const struct setting *setting, const char *text)
{
    if (!text || setting_parse(setting, text) != MPI_SUCCESS)
        return MPI_T_ERR_INVALID;
    if (!*text) { /* as in the environment, an empty text is an unset one */
        free(*(char **)setting->value);
        *(char **)setting->value = NULL;
    }
    /* MPI_Init reads the environment again, and must not bring the old value back. */
    if (getenv(setting->name) && setenv(setting->name, text, true) != 0)
        return MPI_T_ERR_MEMORY;
    return MPI_SUCCESS;
}

static int api_t_cvar_write(MPI_T_cvar_handle handle, const void *buf)
{
    const struct setting *setting;
    TRY(find_setting(handle, &setting));
    if (!tool_can_change_settings())
        return MPI_T_ERR_CVAR_SET_NEVER;
    char word[WORD_BYTES];
    pthread_mutex_lock(&value_lock);
    int error = write_value(setting, buf ? spell_value(setting, buf, word) : NULL);
    pthread_mutex_unlock(&value_lock);
    return error;
}

#include "entries/tool_settings.inc"
