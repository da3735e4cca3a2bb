/* A program that hangs only when it is checked needs to be told why. */
#ifndef HEARTH_CHECK_REMARKS_H
#define HEARTH_CHECK_REMARKS_H

#include <stdbool.h>

/* Whether no member could leave this collective before all have come, also unchecked. */
bool remarks_always_synchronises(const char *call);

/* From now on, hang reports say which waits checking may have caused. Where no deadlock can be
 * proved, and so no report will come, the job's first long such wait is noted on stderr. */
void remarks_start(void);

#endif
