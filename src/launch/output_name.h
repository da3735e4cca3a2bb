/* The files that results are written to. A name's ending chooses the format. */
#ifndef HEARTH_LAUNCH_OUTPUT_NAME_H
#define HEARTH_LAUNCH_OUTPUT_NAME_H

#include <stdbool.h>
#include <string.h>

enum output_format { OUTPUT_JSON, OUTPUT_HTML, OUTPUT_CSV, OUTPUT_TEXT, OUTPUT_UNKNOWN };

/* That is OUTPUT_TEXT. */
static inline bool output_is_stdout(const char *path)
{
    return strcmp(path, "-") == 0;
}

enum output_format output_format_of(const char *path);

/* These find out before a long run whether its results can be kept, and return an error class. The
 * first takes JSON, HTML and one `other` format. */
int output_name_check(const char *path, enum output_format other);
int output_check_writable(const char *path);

#endif
