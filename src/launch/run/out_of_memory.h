/* The kernel's out-of-memory killer uses a plain SIGKILL, but counts its victims. */
#ifndef HEARTH_LAUNCH_RUN_OUT_OF_MEMORY_H
#define HEARTH_LAUNCH_RUN_OUT_OF_MEMORY_H

#include <stdbool.h>

/* Reads the count. Call it before any rank starts, since one may be killed at once. */
void out_of_memory_watch(void);
/* Whether it has risen since. */
bool out_of_memory_has_struck(void);

#endif
