/* A figure that the program prints. */
#ifndef HEARTH_TOOL_SWEEP_METRIC_H
#define HEARTH_TOOL_SWEEP_METRIC_H

#include <regex.h>
#include <stdbool.h>

struct metric {
    const char *pattern; /* NULL if runs are ranked by their time */
    regex_t compiled;
    bool higher_is_better;
};

/* Takes an extended regular expression, in which \d may stand for a digit. Returns an error class.
 */
int metric_compile(struct metric *metric, const char *pattern);
void metric_free(struct metric *metric);

enum reading { READ_NOTHING, READ_FIGURE, READ_COMMA, READ_NOT_FINITE };

/* From the last line of the file that matches: the first number in the first group, or with no
 * group the last number in the match, or else the first after it. */
enum reading metric_find(const struct metric *metric, int fd, double *figure);
/* Why a run with any reading but READ_FIGURE has failed. */
const char *metric_fault(enum reading reading);

#endif
