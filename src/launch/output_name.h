/* The files that results are written to. A name's ending chooses the format. */
#ifndef HEARTH_LAUNCH_OUTPUT_NAME_H
#define HEARTH_LAUNCH_OUTPUT_NAME_H

#include <stdbool.h>

enum output_format { OUTPUT_JSON, OUTPUT_HTML, OUTPUT_CSV, OUTPUT_UNKNOWN };

enum output_format output_format_of(const char *path);

/* Finds out before a long run whether its results can be kept. Returns an error class. */
int output_name_check(const char *path, bool may_be_csv);

#endif
