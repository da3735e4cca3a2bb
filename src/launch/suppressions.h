/* Suppression files, which list the findings of --check to skip: see docs/checking.md. A line is
 *
 *     RULE [library PATTERN | function PATTERN] [# comment] */
#ifndef HEARTH_LAUNCH_SUPPRESSIONS_H
#define HEARTH_LAUNCH_SUPPRESSIONS_H

#include "launch/text.h"
#include "observe/finding.h"

enum { EVERY_RULE = RULE_COUNT, MOST_SUPPRESSIONS = 4096, LONGEST_SUPPRESSION = 300 };

struct suppression {
    int rule; /* an enum rule, or EVERY_RULE */
    enum { SUPPRESS_ANYWHERE, SUPPRESS_IN_LIBRARY, SUPPRESS_IN_FUNCTION } scope;
    char *pattern;
};

/* Takes a line that is neither blank nor a comment. It changes the line, and the pattern points
 * into it. Returns an error class. */
int suppression_parse(char *line, struct suppression *suppression);

/* Appends the file's lines, once they are known to parse, to a list that owns them. Returns an
 * error class. */
int suppressions_read(const char *path, struct strings *lines);

#endif
