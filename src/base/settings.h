/* Settings are HEARTH_* environment variables, all listed in settings.def. */
#ifndef HEARTH_BASE_SETTINGS_H
#define HEARTH_BASE_SETTINGS_H

#include "base/compiler.h"

struct settings {
#define SETTING_NUMBER(field, ...) int64_t field;
#define SETTING_CHOICE(field, ...) int64_t field;
#define SETTING_SWITCH(field, ...) int64_t field;
#define SETTING_TEXT(field, ...) const char *field;
#include "base/settings.def"
#undef SETTING_NUMBER
#undef SETTING_CHOICE
#undef SETTING_SWITCH
#undef SETTING_TEXT
};

/* Holds the defaults until settings_load. */
extern struct settings settings HIDDEN;

enum { CHECKING_OFF, CHECKING_ON, CHECKING_CONTINUES }; /* the values of `check` */

enum setting_kind {
    SETTING_IS_NUMBER,
    SETTING_IS_CHOICE,
    SETTING_IS_SWITCH,
    SETTING_IS_TEXT,
};

struct setting {
    const char *name; /* with HEARTH_ */
    enum setting_kind kind;
    void *value; /* the field of `settings` */
    int64_t initial, least, most;
    const char *choices; /* separated by '|' */
    const char *help;
};

extern const struct setting setting_table[];
extern const int setting_count;

/* Reads the environment. A bad value is an error; a name that is not in the table gets a warning
 * if `warn_of_unknown_names`. Returns an error class. */
int settings_load(bool warn_of_unknown_names);

/* For another process's environment; they leave `settings` alone. The first fails and warns as
 * settings_load does. The second gives the value that a field of `settings` would have there. */
int settings_check(char *const environment[]);
int64_t setting_in(char *const environment[], const int64_t *field);

/* Sets one setting as the environment would. Returns an error class. */
int setting_parse(const struct setting *setting, const char *text);

/* Writes a number, choice or switch as a user would type it. */
void setting_format(const struct setting *setting, int64_t value, char *text, size_t room);

#endif
