/* The environment, a variable to a line. Every value stays in its range, and reads back as it is
 * shown. */
/* words: src/base/settings.c src/base/settings.def src/base/settings/[a-z]*.def */
#include "harness.h"

#include "base/settings.h"

#include <unistd.h>

static void check_and_reset(const struct setting *setting)
{
    int64_t *field = setting->value, value = *field;
    char shown[80];
    if (value == setting->initial)
        return;
    assert(setting->kind == SETTING_IS_CHOICE ||
           (value >= setting->least && value <= setting->most));
    setting_format(setting, value, shown, sizeof shown);
    assert(!setting_parse(setting, shown) && *field == value);
    *field = setting->initial;
}

int fuzz(char *text)
{
    char **own = environ;
    environ = lines_of(text);
    int error = settings_load(true);
    environ = own;
    for (int i = 0; i < setting_count; i++)
        if (setting_table[i].kind != SETTING_IS_TEXT)
            check_and_reset(&setting_table[i]);
    return error;
}
