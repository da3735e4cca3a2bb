/* Prints docs/settings.md from the settings table. */
#include "base/settings.h"

#include <stdio.h>

/* A bar would end the table's cell. */
static void print_with_bars_as(const char *text, const char *bar)
{
    for (; *text; text++)
        if (*text == '|')
            fputs(bar, stdout);
        else
            putchar(*text);
}

static void print_value(const struct setting *setting, int64_t value)
{
    char text[64];
    setting_format(setting, value, text, sizeof text);
    printf("`%s`", text);
}

static void print_row(const struct setting *setting)
{
    printf("| `%s` | ", setting->name);
    if (setting->kind == SETTING_IS_TEXT) {
        printf("text | unset");
    } else {
        if (setting->choices) {
            putchar('`');
            print_with_bars_as(setting->choices, "`, `");
            putchar('`');
        } else {
            print_value(setting, setting->least);
            printf(" to ");
            print_value(setting, setting->most);
        }
        printf(" | ");
        print_value(setting, setting->initial);
    }
    printf(" | ");
    print_with_bars_as(setting->help, "\\|");
    printf(" |\n");
}

int main(void)
{
    puts("# Settings\n\n"
         "Settings are environment variables. Give every rank of a job the same ones, as `mpiexec` "
         "does.\n"
         "A bad value stops the job, and a misspelt name gets a warning. Numbers take the suffixes "
         "`K`, `M` and `G`\n"
         "(powers of 1024). `1`, `yes` and `true` stand for `on`, and `0`, `no` and `false` for "
         "`off`. `hearth info` shows\n"
         "the values in force; `make docs` writes this page from the table in "
         "`src/base/settings.def`.\n\n"
         "| Variable | Values | Default | Meaning |\n|---|---|---|---|");
    for (int i = 0; i < setting_count; i++)
        print_row(&setting_table[i]);
    return 0;
}
