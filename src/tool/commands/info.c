#include "tool/commands/commands.h"

#include "base/settings.h"
#include "base/version.h"
#include "launch/place/show.h"
#include "launch/status.h"
#include "launch/text.h"
#include "tool/commands/copy_plan.h"
#include "tool/commands/kernel_features.h"
#include "topo/limits.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void show_limits(void)
{
    printf("\nLimits\n  %-30s %d\n  %-30s %.1f GiB\n  %-30s %d\n", "CPUs, after mask and quota",
           limits_usable_cpus(), "free memory, within the cgroup",
           (double)limits_free_memory() / MIB / KIB, "ranks in a job", MAX_RANKS);
}

static void show_features(void)
{
    puts("\nKernel features");
    for (int i = 0; i < kernel_feature_count; i++) {
        const struct kernel_feature *feature = &kernel_features[i];
        int failure = feature->try();
        if (failure)
            printf("  %-30s no (%s): %s\n", feature->name, strerror(failure), feature->without_it);
        else
            printf("  %-30s yes\n", feature->name);
    }
}

static void show_setting(const struct setting *setting)
{
    char value[KIB], initial[80] = "";
    if (setting->kind == SETTING_IS_TEXT) {
        const char *text = *(char **)setting->value;
        snprintf(value, sizeof value, "%s", text ? text : "(unset)");
        text_make_printable(value);
    } else {
        setting_format(setting, *(int64_t *)setting->value, value, sizeof value);
        if (*(int64_t *)setting->value != setting->initial)
            setting_format(setting, setting->initial, initial, sizeof initial);
    }
    printf("  %-30s %s%s%s%s\n", setting->name, value, *initial ? " (default: " : "", initial,
           *initial ? ")" : "");
}

int hearth_info(char **words)
{
    if (*words)
        return hearth_refuse("info", *words);
    struct plan empty = {0};
    int error = hearth_read_machine(&empty.machine);
    if (error)
        return status_after_error(error);
    printf("Hearth MPI " HEARTH_VERSION ", for MPI %d.%d and its standard ABI %d.%d\n\n",
           MPI_VERSION, MPI_SUBVERSION, MPI_ABI_VERSION, MPI_ABI_SUBVERSION);
    plan_draw(&empty, stdout);
    plan_free(&empty);
    show_limits();
    show_features();
    show_copy_plan();
    puts("\nSettings (docs/settings.md explains them)");
    for (int i = 0; i < setting_count; i++)
        show_setting(&setting_table[i]);
    return status_after_printing();
}
