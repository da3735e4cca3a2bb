/* The info keys that change how a file is handled. Other keys, and bad values, are ignored. */
#ifndef HEARTH_IO_HINTS_H
#define HEARTH_IO_HINTS_H

#include "object/info.h"

#include <sys/types.h>

struct file_hints {
    mode_t permissions;
    bool aggregates_reads, aggregates_writes, sieves_reads;
    int advice; /* for posix_fadvise */
};

/* The defaults, overridden by `info`. */
struct file_hints file_hints_for_opening(const struct info *info);

/* Takes the keys that may change while the file is open. */
void file_hints_update(struct file_hints *hints, const struct info *info);

/* A new info object with the hints in effect. */
struct info *file_hints_describe(const struct file_hints *hints, const char *file_name);

#endif
