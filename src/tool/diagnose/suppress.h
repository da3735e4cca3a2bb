/* Holding a finding against the user's suppressions. */
#ifndef HEARTH_TOOL_DIAGNOSE_SUPPRESS_H
#define HEARTH_TOOL_DIAGNOSE_SUPPRESS_H

#include "launch/suppressions.h"

/* Whether one of them has the finding's rule, and matches the stack of any of its calls. */
bool suppress_matches(const struct suppression *suppressions, int count, struct job *job,
                      const struct posted_finding *posted);

/* Names the finding's rule, and gives a line of a suppression file that matches it. */
void suppress_print_hint(struct job *job, const struct posted_finding *posted);

#endif
