#include "base/settings.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/suggest.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "HEARTH_"

READ_MOSTLY struct settings settings = {
#define SETTING_NUMBER(field, name, initial, ...) .field = (initial),
#define SETTING_CHOICE SETTING_NUMBER
#define SETTING_SWITCH SETTING_NUMBER
#define SETTING_TEXT(field, ...) .field = NULL,
#include "base/settings.def"
#undef SETTING_NUMBER
#undef SETTING_CHOICE
#undef SETTING_SWITCH
#undef SETTING_TEXT
};

const struct setting setting_table[] = {
#define SETTING_NUMBER(field, name, initial, least, most, help)                                    \
    {PREFIX name, SETTING_IS_NUMBER, &settings.field, initial, least, most, NULL, help},
#define SETTING_CHOICE(field, name, initial, choices, help)                                        \
    {PREFIX name, SETTING_IS_CHOICE, &settings.field, initial, 0, 0, choices, help},
#define SETTING_SWITCH(field, name, initial, help)                                                 \
    {PREFIX name, SETTING_IS_SWITCH, &settings.field, initial, 0, 1, "off|on", help},
#define SETTING_TEXT(field, name, help)                                                            \
    {PREFIX name, SETTING_IS_TEXT, &settings.field, 0, 0, 0, NULL, help},
#include "base/settings.def"
};

const int setting_count = LENGTH_OF(setting_table);

static const char SUFFIXES[] = "KMG";

/* The position of `word` among choices separated by '|', or -1. */
static int64_t find_choice(const char *choices, const char *word)
{
    for (int64_t position = 0; *choices; position++) {
        size_t length = strcspn(choices, "|");
        if (strlen(word) == length && strncasecmp(choices, word, length) == 0)
            return position;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

static int parse_word(const struct setting *setting, const char *text, int64_t *value)
{
    int64_t position = find_choice(setting->choices, text);
    if (position < 0 && find_choice(setting->choices, "on") == 1)
        position = find_choice("0|1|no|yes|false|true", text) % 2;
    if (position < 0)
        return fail(MPI_ERR_ARG, "%s is '%.80s'; set it to one of %s", setting->name, text,
                    setting->choices);
    *value = position;
    return MPI_SUCCESS;
}

static int parse_number(const struct setting *setting, const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    bool valid = errno == 0 && end != text;
    const char *suffix = *end ? strchr(SUFFIXES, toupper((unsigned char)*end)) : NULL;
    if (suffix) {
        valid &=
            !__builtin_mul_overflow(number, INT64_C(1) << 10 * (suffix - SUFFIXES + 1), &number);
        end++;
    }
    if (!valid || *end || number < setting->least || number > setting->most)
        return fail(MPI_ERR_ARG,
                    "%s is '%.80s'; set it to a whole number from %" PRId64 " to %" PRId64,
                    setting->name, text, setting->least, setting->most);
    *value = number;
    return MPI_SUCCESS;
}

static int parse_value(const struct setting *setting, const char *text, int64_t *value)
{
    return setting->kind == SETTING_IS_NUMBER ? parse_number(setting, text, value)
                                              : parse_word(setting, text, value);
}

int setting_parse(const struct setting *setting, const char *text)
{
    if (setting->kind != SETTING_IS_TEXT)
        return parse_value(setting, text, setting->value);
    char **field = setting->value, *copy = memory_copy_string(text);
    free(*field);
    *field = copy;
    return MPI_SUCCESS;
}

void setting_format(const struct setting *setting, int64_t value, char *text, size_t room)
{
    if (setting->choices) {
        const char *word = setting->choices;
        while (value-- > 0 && strchr(word, '|'))
            word = strchr(word, '|') + 1;
        snprintf(text, room, "%.*s", (int)strcspn(word, "|"), word);
        return;
    }
    int scale = 0;
    for (; value && value % KIB == 0 && SUFFIXES[scale]; value /= KIB)
        scale++;
    snprintf(text, room, "%" PRId64 "%.*s", value, scale > 0, SUFFIXES + (scale ? scale - 1 : 0));
}

static void warn_of_unknown_name(const char *variable)
{
    char name[80];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(variable, "="), variable);
    struct suggestion suggestion = {.typed = name};
    for (int i = 0; i < setting_count; i++)
        suggestion_offer(&suggestion, setting_table[i].name);
    warn("%s is not a setting and has no effect; did you mean %s?", name, suggestion.nearest);
}

/* The setting to which NAME=VALUE gives a value, or NULL. An empty value counts as none. */
static const struct setting *setting_given(const char *variable, bool warn_of_unknown_names,
                                           const char **text)
{
    if (strncmp(variable, PREFIX, strlen(PREFIX)) != 0)
        return NULL;
    size_t length = strcspn(variable, "=");
    *text = variable + length + (variable[length] == '=');
    for (const struct setting *setting = setting_table; setting < setting_table + setting_count;
         setting++)
        if (strncmp(variable, setting->name, length) == 0 && !setting->name[length])
            return **text ? setting : NULL;
    if (warn_of_unknown_names)
        warn_of_unknown_name(variable);
    return NULL;
}

int settings_load(bool warn_of_unknown_names)
{
    for (char **variable = environ; variable && *variable; variable++) {
        const char *text;
        const struct setting *setting = setting_given(*variable, warn_of_unknown_names, &text);
        if (setting)
            TRY(setting_parse(setting, text));
    }
    return MPI_SUCCESS;
}

int settings_check(char *const environment[])
{
    for (; environment && *environment; environment++) {
        const char *text;
        const struct setting *setting = setting_given(*environment, true, &text);
        if (setting && setting->kind != SETTING_IS_TEXT)
            TRY(parse_value(setting, text, &(int64_t){0}));
    }
    return MPI_SUCCESS;
}

int64_t setting_in(char *const environment[], const int64_t *field)
{
    const struct setting *wanted = setting_table;
    while (wanted->value != field)
        wanted++;
    int64_t value = wanted->initial;
    for (const char *text; environment && *environment; environment++)
        if (setting_given(*environment, false, &text) == wanted)
            parse_value(wanted, text, &value);
    return value;
}
