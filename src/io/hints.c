#include "io/hints.h"

#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ROMIO's keys take enable, disable or automatic. */
static bool is_allowed(const struct info *info, const char *key, bool otherwise)
{
    const char *value = info_get(info, key);
    if (value && !strcasecmp(value, "disable"))
        return false;
    return otherwise ||
           (value && (!strcasecmp(value, "enable") || !strcasecmp(value, "automatic")));
}

static int advice_for(const char *access_style)
{
    if (strstr(access_style, "random"))
        return POSIX_FADV_RANDOM;
    if (strstr(access_style, "sequential") && !strstr(access_style, "reverse"))
        return POSIX_FADV_SEQUENTIAL;
    return POSIX_FADV_NORMAL;
}

void file_hints_update(struct file_hints *hints, const struct info *info)
{
    const char *both = "collective_buffering", *style = info_get(info, "access_style");
    hints->aggregates_reads =
        is_allowed(info, "romio_cb_read", info_get_bool(info, both, hints->aggregates_reads));
    hints->aggregates_writes =
        is_allowed(info, "romio_cb_write", info_get_bool(info, both, hints->aggregates_writes));
    hints->sieves_reads = is_allowed(info, "romio_ds_read", hints->sieves_reads);
    if (style)
        hints->advice = advice_for(style);
}

static mode_t permissions_in(const char *text, mode_t otherwise)
{
    if (!text || !*text)
        return otherwise;
    char *end;
    unsigned long value = strtoul(text, &end, 8);
    return *end || value > 0777 ? otherwise : (mode_t)value;
}

struct file_hints file_hints_for_opening(const struct info *info)
{
    struct file_hints hints = {.permissions = permissions_in(info_get(info, "file_perm"), 0666),
                               .aggregates_reads = true,
                               .aggregates_writes = true,
                               .sieves_reads = true,
                               .advice = POSIX_FADV_NORMAL};
    file_hints_update(&hints, info);
    return hints;
}

struct info *file_hints_describe(const struct file_hints *hints, const char *file_name)
{
    struct info *info = info_create();
    char permissions[16];
    snprintf(permissions, sizeof permissions, "%04o", (unsigned)hints->permissions);
    if (strlen(file_name) < MPI_MAX_INFO_VAL)
        info_set(info, "filename", file_name);
    info_set(info, "file_perm", permissions);
    info_set(info, "collective_buffering",
             hints->aggregates_reads || hints->aggregates_writes ? "true" : "false");
    info_set(info, "romio_cb_read", hints->aggregates_reads ? "automatic" : "disable");
    info_set(info, "romio_cb_write", hints->aggregates_writes ? "automatic" : "disable");
    info_set(info, "romio_ds_read", hints->sieves_reads ? "automatic" : "disable");
    if (hints->advice != POSIX_FADV_NORMAL)
        info_set(info, "access_style",
                 hints->advice == POSIX_FADV_RANDOM ? "random" : "sequential");
    info_set(info, "mpi_memory_alloc_kinds", INFO_MEMORY_KINDS);
    return info;
}
