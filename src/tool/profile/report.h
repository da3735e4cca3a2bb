/* A profile as people read it. */
#ifndef HEARTH_TOOL_PROFILE_REPORT_H
#define HEARTH_TOOL_PROFILE_REPORT_H

#include "base/compiler.h"
#include "tool/profile/document.h"

/* In the format that `path` names; "-" is the summary on stdout. Returns an error class. */
int report_write(json_t *profile, const char *path);

void report_summary(const json_t *profile, FILE *out);

/* `names` are those of the two files. */
void report_comparison(json_t *const profiles[2], char *const names[2], FILE *out);

/* Adds the newline. Nothing in the line can drive a terminal, or pass for another line. */
PRINTF_LIKE(2) void report_line(FILE *out, const char *format, ...);

#endif
